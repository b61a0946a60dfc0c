"""Made-up systems with lone pairs: the small system with one of each kind, and a liquid."""

import itertools

import numpy as np
import small_system
from md_files import structure_files

# The lone pair and its hosts, and the PSF's three numbers.
SITES = [
    ((12, 5, 4), (1.2, 0.1, 0)),
    ((13, 4, 3, 2), (0.6, 110, 70)),
    ((14, 8, 9, 10), (-0.3, 50, 80)),
    ((15, 1, 2), (0.7, 0, 0)),
]
SITE_CHARGES = [0.15, -0.3, -0.2, 0.25]


def unit(vector):
    return vector / np.linalg.norm(vector)


def place(hosts, numbers):
    """The site is `distance` from its first host, at `angle` and `dihedral` to the others."""
    distance, angle, dihedral = numbers
    if len(hosts) == 2:
        return hosts[0] + distance * unit(hosts[0] - hosts[1]) + angle * (hosts[0] - hosts[1])
    second = hosts[1] if distance > 0 else (hosts[1] + hosts[2]) / 2
    along = unit(second - hosts[0])
    across = unit(hosts[2] - second - along * (along @ (hosts[2] - second)))
    angle, dihedral = np.radians([angle, dihedral])
    sideways = np.cos(dihedral) * across + np.sin(dihedral) * np.cross(across, along)
    return hosts[0] + abs(distance) * (np.cos(angle) * along + np.sin(angle) * sideways)


def placed(positions):
    sites = [place(positions[np.array(members[1:]) - 1], numbers) for members, numbers in SITES]
    return np.vstack([positions[:11], sites])


def small_files(sites=SITES):
    """The PDB file has the lone pairs nowhere near their places."""
    atoms = [atom[1:4] for atom in small_system.ATOMS] + [("LP", q, 0.0) for q in SITE_CHARGES]
    terms = {
        "NBOND": [*small_system.BONDS, (5, 12)],
        "NTHETA": small_system.ANGLES,
        "NPHI": small_system.DIHEDRALS,
        "NIMPHI": small_system.IMPROPERS,
    }
    positions = [*small_system.POSITIONS, *[(9, 9, 9)] * len(SITE_CHARGES)]
    parameters = small_system.CHARMM + "NONBONDED\nLP 0 0 0\n"
    return {**structure_files(atoms, positions, terms, sites), "small.prm": parameters}


LIQUID_PARAMETERS = """\
BONDS
OT HT 450 0.9572
OT OM 0 0.15
CB CL 250 1.75
CB HA 330 1.09
ANGLES
HT OT HT 55 104.52
HA CB CL 40 109
NONBONDED
OT 0 -0.155 1.77
HT 0 0 0
OM 0 0 0
LP 0 0 0
CB 0 -0.08 2.0
HA 0 -0.02 1.3
CL 0 -0.3 1.9
"""
LIQUID = """\
cellBasisVector1 25.6 0 0; cellBasisVector2 0 25.6 0; cellBasisVector3 0 0 25.6
cutoff 5.5; switchdist 4.5; PME on; PMEGridSpacing 1.1; rigidBonds all; timestep 2; seed 1
stepspercycle 10
"""


def liquid_files(lone_pairs=True, listed=False):
    """496 waters and 8 halides. With lone pairs the water is TIP4P, whose sites may be `listed`."""
    atoms, positions, sites, terms = [], [], [], {"NBOND": [], "NTHETA": []}
    random = np.random.default_rng(1)
    for cell in itertools.product(range(8), repeat=3):
        n, corner = len(atoms) + 1, 3.2 * np.array(cell)
        if cell[0] % 4 == 1 and cell[1] % 4 == cell[2] % 4 == 0:
            continue
        if not any(np.array(cell) % 4):
            atoms += [("CB", 0.05, 12.011), ("CL", -0.2 + 0.05 * (not lone_pairs), 35.45)]
            atoms += [("HA", 0.1, 1.008), ("LP", 0.05, 0.0)][: 1 + lone_pairs]
            shape = [(0.7, 0, 0), (2.45, 0, 0), (0.35, 0.73, 0.73), (0, 0, 0)]
            sites += [((n + 3, n + 1, n), (1.64, 0, 0))] * lone_pairs
            terms["NTHETA"].append((n + 2, n, n + 1))
        else:
            q = 0.52
            atoms += [("OT", 0 if lone_pairs else -2 * q, 15.9994), *[("HT", q, 1.008)] * 2]
            atoms += [("OM", -2 * q, 0.0)] * lone_pairs
            shape = [(0, 0, 0), (0.757, 0.586, 0), (-0.757, 0.586, 0), (0, 0, 0)]
            shape = shape @ np.linalg.qr(random.normal(size=(3, 3)))[0]
            sites += [((n + 3, n, n + 1, n + 2), (-0.15, 0, 0))] * listed
            terms["NBOND"] += [(n, n + 3)] * lone_pairs
            terms["NTHETA"].append((n + 1, n, n + 2))
        terms["NBOND"] += [(n, n + 1), (n, n + 2)]
        positions += [*(corner + shape)][: 3 + lone_pairs]
    return {**structure_files(atoms, positions, terms, sites), "small.prm": LIQUID_PARAMETERS}
