"""A made-up system of eleven atoms in each of NAMD's formats, with its energies worked out here.

It has a chain of five heavy atoms with two hydrogens, a water and an ion.
"""

import itertools

import numpy as np

# name, type, charge, mass, position
ATOMS = [
    ("C1", "CA", -0.2, 12.011, (0.0, 0.0, 0.0)),
    ("C2", "CB", 0.1, 12.011, (1.52, 0.1, -0.05)),
    ("C3", "CB", 0.3, 12.011, (2.1, 1.5, 0.2)),
    ("N4", "NX", -0.5, 14.007, (3.5, 1.6, -0.357)),
    ("C5", "CA", 0.1, 12.011, (4.2, 2.85, 0.1)),
    ("H1", "HA", 0.1, 1.008, (-0.4, -1.0, 0.15)),
    ("H3", "HA", 0.1, 1.008, (2.0, 1.8, 1.25)),
    ("OH2", "OT", -0.834, 15.9994, (1.0, 4.5, -2.0)),
    ("H1", "HT", 0.417, 1.008, (1.95, 4.55, -2.1)),
    ("H2", "HT", 0.417, 1.008, (0.75, 5.4, -1.8)),
    ("NA", "SOD", 1.0, 22.99, (0.0, 3.0, -3.5)),
]
RESIDUES = [("CHN", 1)] * 7 + [("TIP3", 2)] * 3 + [("SOD", 3)]
POSITIONS = np.array([atom[4] for atom in ATOMS])
MASSES = np.array([atom[3] for atom in ATOMS])
BONDS = [(1, 2), (2, 3), (3, 4), (4, 5), (1, 6), (3, 7), (8, 9), (8, 10)]
ANGLES = [(1, 2, 3), (2, 3, 4), (9, 8, 10)]
DIHEDRALS = [(1, 2, 3, 4), (2, 3, 4, 5)]
IMPROPERS = [(3, 2, 4, 7)]

CHARMM = """\
* Parameters that belong to no real force field
*

ATOMS
MASS 11 CA 12.011
MASS 12 CB 12.011
MASS 13 NX 14.007
MASS 14 HA 1.008
MASS 15 OT 15.9994
MASS 16 HT 1.008
MASS 17 SOD 22.99

BONDS
CA CB 220.0 1.53 ! a comment
CB CB 230.0 1.50
NX CB 300.0 1.45
NX CA 310.0 1.46
HA CA 320.0 1.11
HA CB 330.0 1.09
OT HT 450.0 0.9572

ANGLES
CA CB CB 58.0 113.0 11.0 2.56
NX CB CB 70.0 110.0
HT OT HT 55.0 104.52

DIHEDRALS
X  CB CB X  9.00 3 0.0
CA CB CB NX 0.60 1 30.0
CA CB CB NX 0.25 3 0.0
X  NX CB X  0.40 2 180.0

IMPROPER
CB X X HA 20.0 0 30.0

NONBONDED nbxmod 5 atom cdiel -
cutnb 14.0 ctofnb 12.0
CA  0.0 -0.08   2.05 0.0 -0.01 1.9
CB  0.0 -0.05   2.15 0.0 -0.01 1.9
NX  0.0 -0.20   1.85
HA  0.0 -0.02   1.30
OT  0.0 -0.1521 1.7682
HT  0.0 -0.046  0.2245
SOD 0.0 -0.0469 1.41

NBFIX
SOD OT  -0.09 3.1
SOD CLA -0.08 3.7

END
"""

WELLS = {  # epsilon and Rmin/2, then the same for 1-4 pairs
    "CA": (0.08, 2.05, 0.01, 1.9),
    "CB": (0.05, 2.15, 0.01, 1.9),
    "NX": (0.2, 1.85) * 2,
    "HA": (0.02, 1.3) * 2,
    "OT": (0.1521, 1.7682) * 2,
    "HT": (0.046, 0.2245) * 2,
    "SOD": (0.0469, 1.41) * 2,
}
SIGMA = 2 / 2 ** (1 / 6)

XPLOR = """\
remarks The same parameters, with { in a remark
set echo=false end
{ a comment
  of two lines }
bond CA CB 220.0 1.53 ! a comment
BOND CB CB 230.0 1.50
bond NX CB 300.0 {in between} 1.45
bond NX CA 310.0 1.46
bond HA CA 320.0 1.11
bond HA CB 330.0 1.09
bond OT HT 450.0 0.9572
angle CA CB CB 58.0 113.0 UB 11.0 2.56
angl NX CB CB 70.0 110.0
angle HT OT HT 55.0 104.52
dihe X CB CB X 9.00 3 0.0
dihedral CA CB CB NX multiple= 2 0.60 1 -30.0
                                 0.25 3 0.0
dihe X NX CB X 0.40 2 180.0
impr CB X X HA 20.0 0 30.0
nbonds
  cutnb=13.0
end
"""
XPLOR += "".join(
    f"nonb {name} {e} {r * SIGMA:.12f} {e14} {r14 * SIGMA:.12f}\n"
    for name, (e, r, e14, r14) in WELLS.items()
)
XPLOR += "nbfix SOD OT" + f" {0.09 * 3.1**12:.8f} {2 * 0.09 * 3.1**6:.10f}" * 2 + "\n"

CONFIG = """\
structure small.psf
coordinates small.pdb
paraTypeCharmm on
parameters small.prm
exclude scaled1-4
1-4scaling 0.5
cutoff 12
switchdist 10
temperature 0
outputName out
"""


def psf(dihedrals=DIHEDRALS, types=None, exclusions=" 0 !NNB\n"):
    lines = ["PSF", "", "       1 !NTITLE", " REMARKS made up", "", f"{len(ATOMS):8} !NATOM"]
    for index, (name, kind, charge, mass, _) in enumerate(ATOMS):
        residue, number = RESIDUES[index]
        kind = types[kind] if types else kind
        lines += [
            f"{index + 1:8} A    {number:<4} {residue:4} {name:4} {kind:<4} {charge:10.6f} "
            f"{mass:13.4f}           0"
        ]
    sections = {"NBOND": BONDS, "NTHETA": ANGLES, "NPHI": dihedrals, "NIMPHI": IMPROPERS}
    for heading, terms in sections.items():
        lines += ["", f"{len(terms):8} !{heading}"]
        width = {"NBOND": 4, "NTHETA": 3}.get(heading, 2)
        for first in range(0, len(terms), width):
            lines += [
                "".join(f"{atom:8}" for term in terms[first : first + width] for atom in term)
            ]
    return "\n".join(lines) + "\n\n" + exclusions


def pdb(positions=POSITIONS, occupancy=0.0, beta=0.0):
    columns = np.broadcast_arrays(occupancy, beta, MASSES)
    lines = ["REMARK made up"]
    for index, (x, y, z) in enumerate(positions):
        residue, number = RESIDUES[index]
        lines += [
            f"ATOM  {index + 1:5} {ATOMS[index][0]:4} {residue:4}A{number:4}    "
            f"{x:8.3f}{y:8.3f}{z:8.3f}{columns[0][index]:6.2f}{columns[1][index]:6.2f}      A"
        ]
    return "\n".join(lines) + "\nEND\n"


FILES = {"small.psf": psf(), "small.pdb": pdb(), "small.prm": CHARMM, "run.namd": CONFIG}

# As many argon atoms that do not feel each other.
GAS = {
    "small.psf": "\n".join(
        ["PSF", f"{len(ATOMS)} !NATOM"]
        + [f"{n + 1} A {n + 1} AR AR AR 0.0 39.948 0" for n in range(len(ATOMS))]
        + [f"0 !{heading}" for heading in ["NBOND", "NTHETA", "NPHI", "NIMPHI"]]
    ),
    "small.prm": "NONBONDED\nAR 0.0 0.0 1.0\nEND\n",
}


def distance(i, j):
    return np.linalg.norm(POSITIONS[i - 1] - POSITIONS[j - 1])


def angle(i, j, k):
    a, b, c = distance(i, j), distance(j, k), distance(i, k)
    return np.arccos((a * a + b * b - c * c) / (2 * a * b))


def torsion(*atoms):
    a, b, c = np.diff(POSITIONS[np.array(atoms) - 1], axis=0)
    return np.arctan2(np.linalg.norm(b) * a @ np.cross(b, c), np.cross(a, b) @ np.cross(b, c))


def bonds_apart():
    apart = np.where(np.eye(len(ATOMS)), 0, 99)
    for i, j in BONDS:
        apart[i - 1, j - 1] = apart[j - 1, i - 1] = 1
    for middle in range(len(ATOMS)):
        apart = np.minimum(apart, apart[:, [middle]] + apart[[middle], :])
    return apart


def pair_energies(nearest=3, scaled=True, excluded=(), cutoff=12, shifted=True):
    """Lennard-Jones is not switched. Pairs under `nearest` bonds apart are left out."""
    apart, electrostatic, van_der_waals = bonds_apart(), 0, 0
    for i, j in itertools.combinations(range(len(ATOMS)), 2):
        r = distance(i + 1, j + 1)
        if apart[i, j] < nearest or (i + 1, j + 1) in excluded or r >= cutoff:
            continue
        one_four = scaled and apart[i, j] == 3
        p, q = (WELLS[ATOMS[n][1]][2 * one_four :] for n in (i, j))
        depth, minimum = np.sqrt(p[0] * q[0]), p[1] + q[1]
        if {ATOMS[i][1], ATOMS[j][1]} == {"SOD", "OT"}:
            depth, minimum = 0.09, 3.1
        van_der_waals += depth * ((minimum / r) ** 12 - 2 * (minimum / r) ** 6)
        coulomb = 332.0636 * ATOMS[i][2] * ATOMS[j][2] / r * (1 - shifted * (r / cutoff) ** 2) ** 2
        electrostatic += coulomb * (0.5 if one_four else 1)
    return {"ELECT": electrostatic, "VDW": van_der_waals}


def energies(nearest=3, scaled=True, excluded=(), second_term=True):
    springs = [(220, 1.53), (230, 1.5), (300, 1.45), (310, 1.46), (320, 1.11), (330, 1.09)]
    springs += [(450, 0.9572)] * 2
    bends = [(58, 113), (70, 110), (55, 104.52)]
    first, second = (torsion(*atoms) for atoms in DIHEDRALS)
    twist = (torsion(*IMPROPERS[0]) - np.radians(30) + np.pi) % (2 * np.pi) - np.pi
    return {
        "BOND": sum(k * (distance(*atoms) - r) ** 2 for atoms, (k, r) in zip(BONDS, springs)),
        "ANGLE": sum(
            k * (angle(*atoms) - np.radians(t)) ** 2 for atoms, (k, t) in zip(ANGLES, bends)
        )
        + 11 * (distance(1, 3) - 2.56) ** 2,
        "DIHED": 0.6 * (1 + np.cos(first - np.radians(30)))
        + second_term * 0.25 * (1 + np.cos(3 * first))
        + 0.4 * (1 - np.cos(2 * second)),
        "IMPRP": 20 * twist**2,
        **pair_energies(nearest, scaled, excluded),
    }
