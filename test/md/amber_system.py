"""The small system as an Amber topology, with a CMAP and a four-site water."""

import itertools

import numpy as np
import small_system
from small_system import ATOMS, POSITIONS, WELLS, angle, distance, torsion

# Atoms, force constant, and length or angle.
BONDS = [(pair, 200 + 10 * n, 1 + 0.05 * n) for n, pair in enumerate(small_system.BONDS[:6])]
BONDS += [((8, 9), 553, 0.9572), ((8, 10), 553, 0.9572), ((9, 10), 553, 1.5136)]
ANGLES = [((1, 2, 3), 58, 1.9), ((2, 3, 4), 70, 2.0)]
# Atoms, k, periodicity, phase, SCEE and SCNB. A negative atom makes no 1-4 pair.
TORSIONS = [
    ((1, 2, 3, 4), 0.6, 1, 0.5, 1.2, 2.0),
    ((1, 2, -3, 4), 0.25, 3, 0.0, 1.2, 2.0),
    ((2, 3, 4, 5), 0.4, 2, np.pi, 1.0, 1.0),
    ((6, 1, 2, 3), 0.1, 3, 0.0, 1.2, 2.0),
    ((1, 2, 3, 7), 0.0, 2, 0.0, 1.2, 2.0),
    ((7, 3, 4, 5), 0.2, 3, 0.0, 1.0, 1.0),
    ((2, 4, -3, -7), 1.1, 2, np.pi, 0.0, 0.0),
]
SITE_LENGTH = 0.125

CONFIG = """\
amber on
parmfile small.parm7
ambercoor small.rst7
exclude scaled1-4
cutoff 12
switching off
temperature 0
outputName out
"""


def cmap(phi, psi):
    return np.cos(phi - 0.4) + 0.5 * np.sin(psi) + 0.3 * np.cos(phi + psi)


def well(s, t):
    depth, minimum = np.sqrt(WELLS[s][0] * WELLS[t][0]), WELLS[s][1] + WELLS[t][1]
    return depth * minimum**12, 2 * depth * minimum**6


def section(flag, values):
    layout, per_line, form = "5E16.8", 5, "{:16.8E}"
    if all(isinstance(value, str) for value in values):
        layout, per_line, form = "20a4", 20, "{:4}"
    if all(isinstance(value, int) for value in values):
        layout, per_line, form = "10I8", 10, "{:8}"
    if flag.startswith("CMAP_PARAMETER"):
        layout, per_line, form = "8(F9.5)", 8, "{:9.5f}"
    rows = [values[first : first + per_line] for first in range(0, len(values) or 1, per_line)]
    lines = ["".join(map(form.format, row)) for row in rows]
    return "\n".join([f"%FLAG {flag}", "%COMMENT made up", f"%FORMAT({layout})", *lines, ""])


def term_list(terms):
    numbers = []
    for entry, (atoms, *_) in enumerate(terms, 1):
        numbers += [3 * (atom - 1 if atom > 0 else atom + 1) for atom in atoms] + [entry]
    return numbers


def sections(site=False):
    """With `site`, the water's charge is on a twelfth atom."""
    atoms = [list(atom) for atom in ATOMS] + [["EPW", "HT", ATOMS[7][2], 0.0]] * site
    atoms[7][2] *= not site
    bonds = BONDS + [((8, 12), 553, SITE_LENGTH)] * site
    types, apart = list(WELLS), small_system.bonds_apart()
    excluded = [[j + 1 for j in range(i + 1, 11) if apart[i, j] <= 3] for i in range(11)]
    excluded = [own + [12] * (site and i in (7, 8, 9)) for i, own in enumerate(excluded)]
    excluded = [own or [0] for own in excluded + [[]] * site]
    pairs = [(s, t) for t in range(len(types)) for s in range(t + 1)]
    pointers = [len(atoms), len(types), 0, len(bonds), 0, len(ANGLES), len(TORSIONS), 0, 0, 0]
    pointers += [sum(map(len, excluded)), 3, 0, 0, 0, len(bonds), len(ANGLES), len(TORSIONS)]
    grid = np.radians(np.arange(-180, 180, 15))
    torsion_flags = ["DIHEDRAL_FORCE_CONSTANT", "DIHEDRAL_PERIODICITY", "DIHEDRAL_PHASE"]
    torsion_flags += ["SCEE_SCALE_FACTOR", "SCNB_SCALE_FACTOR"]
    return {
        "TITLE": ["made", " up"],
        "POINTERS": pointers + [0] * 13,
        "ATOM_NAME": [atom[0] for atom in atoms],
        "CHARGE": [atom[2] * 18.2223 for atom in atoms],
        "MASS": [atom[3] for atom in atoms],
        "ATOM_TYPE_INDEX": [types.index(atom[1]) + 1 for atom in atoms],
        "NUMBER_EXCLUDED_ATOMS": [len(own) for own in excluded],
        "NONBONDED_PARM_INDEX": [
            pairs.index((min(pair), max(pair))) + 1
            for pair in itertools.product(range(len(types)), repeat=2)
        ],
        "RESIDUE_LABEL": ["CHN", "WAT", "Na+"],
        "RESIDUE_POINTER": [1, 8, 11],
        "BOND_FORCE_CONSTANT": [float(term[1]) for term in bonds],
        "BOND_EQUIL_VALUE": [term[2] for term in bonds],
        "ANGLE_FORCE_CONSTANT": [float(term[1]) for term in ANGLES],
        "ANGLE_EQUIL_VALUE": [term[2] for term in ANGLES],
        **{flag: [float(t[n]) for t in TORSIONS] for n, flag in enumerate(torsion_flags, 1)},
        "LENNARD_JONES_ACOEF": [well(types[s], types[t])[0] for s, t in pairs],
        "LENNARD_JONES_BCOEF": [well(types[s], types[t])[1] for s, t in pairs],
        "BONDS_INC_HYDROGEN": [],
        "BONDS_WITHOUT_HYDROGEN": term_list(bonds),
        "ANGLES_INC_HYDROGEN": [],
        "ANGLES_WITHOUT_HYDROGEN": term_list(ANGLES),
        "DIHEDRALS_INC_HYDROGEN": term_list(TORSIONS),
        "DIHEDRALS_WITHOUT_HYDROGEN": [],
        "EXCLUDED_ATOMS_LIST": [atom for own in excluded for atom in own],
        "CMAP_COUNT": [1, 1],
        "CMAP_RESOLUTION": [len(grid)],
        "CMAP_PARAMETER_01": [cmap(phi, psi) for phi in grid for psi in grid],
        "CMAP_INDEX": [1, 2, 3, 4, 5, 1],
    }


def topology(site=False, **changes):
    """`changes` replace sections, or remove them with None."""
    chosen = {**sections(site), **changes}.items()
    return "%VERSION  made up\n" + "".join(section(*item) for item in chosen if item[1] is not None)


def coordinates(positions=POSITIONS):
    """Far enough from the origin for the fields to touch, and with a box after them."""
    fields = [f"{x:12.7f}" for x in np.ravel(positions) - 150]
    lines = ["".join(fields[first : first + 6]) for first in range(0, len(fields), 6)]
    return "\n".join(["", f"{len(positions):6}", *lines, "  30.0000000" * 6, ""])


FILES = {"run.namd": CONFIG, "small.parm7": topology(), "small.rst7": coordinates()}


def energies(scee=None, scnb=None):
    """The divisors are each torsion's own unless they are given."""
    divisors = {(t[0][0], t[0][3]): t[4:] for t in TORSIONS if min(t[0]) > 0}
    apart, electrostatic, van_der_waals = small_system.bonds_apart(), 0, 0
    for i, j in itertools.combinations(range(1, 12), 2):
        own = divisors.get((i, j), divisors.get((j, i)))
        if apart[i - 1, j - 1] > 3 or own:
            by = (scee or own[0], scnb or own[1]) if own else (1, 1)
            (a, b), r = well(ATOMS[i - 1][1], ATOMS[j - 1][1]), distance(i, j)
            electrostatic += 332.0636 * ATOMS[i - 1][2] * ATOMS[j - 1][2] / r / by[0]
            van_der_waals += (a / r**12 - b / r**6) / by[1]
    twists = [k * (1 + np.cos(n * torsion(*np.abs(on)) - at)) for on, k, n, at, _, _ in TORSIONS]
    return {
        "BOND": sum(k * (distance(*atoms) - r) ** 2 for atoms, k, r in BONDS),
        "ANGLE": sum(k * (angle(*atoms) - theta) ** 2 for atoms, k, theta in ANGLES),
        "DIHED": sum(twists) + cmap(torsion(1, 2, 3, 4), torsion(2, 3, 4, 5)),
        "IMPRP": 0,
        "ELECT": electrostatic,
        "VDW": van_der_waals,
    }
