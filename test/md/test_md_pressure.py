"""The logged pressure against the energy of a strained cell, and the piston against a gas."""

import numpy as np
import pytest
import small_system
from md_files import write_binary

BAR = 6.95e4  # in one kcal/mol per cubic angstrom
CELL = np.array([[27.0, 0.0, 1.0], [3.0, 28.0, 0.0], [-2.0, 4.0, 29.0]])
ORIGIN = np.array([9.0, -6.0, 2.0])
DIRECTION = np.array([[1.0, 0.4, -0.7], [-0.2, 0.6, 0.5], [0.9, 0.3, -0.8]])
STEP = 2e-4

# The ion and the water are given in other images than the chain's.
POSITIONS = (
    small_system.POSITIONS + np.array([[0, 0, 0]] * 7 + [[1, 0, -1]] * 3 + [[0, 2, 0]]) @ CELL
)
PARENTS = np.array([0, 1, 2, 3, 4, 0, 2, 7, 7, 7, 10])
MARKED = np.isin(np.arange(len(PARENTS)), [2, 10])

PME = "PME on\nPMEGridSizeX 30\nPMEGridSizeY 30\nPMEGridSizeZ 30\n"
RESTRAINTS = "constraints on\nconsref marks.pdb\nconskfile marks.pdb\nconskcol B\n"
CASES = {
    "cutoff": "",
    "pme": PME,
    "restraints": PME + RESTRAINTS,
    "one_axis_restrained": RESTRAINTS + "selectConstraints on\nselectConstrY on\n",
    "fixed": PME + "fixedAtoms on\nfixedAtomsFile marks.pdb\nfixedAtomsCol B\n",
}


def levers(by_groups, fixed):
    """What the piston multiplies by the strain to move each atom."""
    together = np.equal.outer(PARENTS, PARENTS) if by_groups else np.eye(len(PARENTS))
    weights = together * small_system.MASSES
    centres = weights @ POSITIONS / weights.sum(axis=1, keepdims=True)
    held = together @ (MARKED & fixed) > 0
    return np.where(held[:, None], 0, centres - ORIGIN)


def read_tensor(log, title):
    words = next(line for line in log.splitlines() if line.startswith(f"{title}:")).split()
    return np.array(words[2:], float).reshape(3, 3)


@pytest.mark.parametrize("title", ["PRESSURE", "GPRESSURE"])
@pytest.mark.parametrize("case", CASES)
def test_pressure_is_the_energys_slope_under_strain(small, tmp_path, case, title):
    def strained(amount):
        strain = amount * DIRECTION
        moves = levers(title == "GPRESSURE", case == "fixed") @ strain
        write_binary(tmp_path / "strained.coor", POSITIONS + moves)
        vectors = {f"cellBasisVector{i + 1}": row for i, row in enumerate(CELL + CELL @ strain)}
        commands = "".join(
            f"{name} {x:.12f} {y:.12f} {z:.12f}\n"
            for name, (x, y, z) in {**vectors, "cellOrigin": ORIGIN}.items()
        )
        commands += "binCoordinates strained.coor\noutputPressure 1\noutputEnergiesPrecision 7\n"
        marks = small_system.pdb(small_system.POSITIONS + [0.5, -0.8, 0.3], beta=2.0 * MARKED)
        return small(f"{commands}{CASES[case]}run 0\n", files={"marks.pdb": marks})

    slope = (strained(STEP).energies[0]["POTENTIAL"] - strained(-STEP).energies[0]["POTENTIAL"]) / (
        2 * STEP
    )
    virial = read_tensor(strained(0).stdout, title) * np.linalg.det(CELL) / BAR
    assert abs(slope) > 20
    assert np.sum(virial * DIRECTION) == pytest.approx(-slope, abs=0.4)


@pytest.mark.parametrize(
    "keywords",
    ["", "useFlexibleCell yes\nuseConstantArea yes\n"],
    ids=["isotropic", "constant_area"],
)
def test_piston_gives_an_ideal_gas_its_exact_volumes(small, keywords):
    """Volumes of N atoms have the density V^N exp(-P V / k T), which is a gamma distribution."""
    atoms, bar, kelvin = len(PARENTS), 0.2, 300
    rows = [f"{i + 1:8} A {i + 1} AR AR AR 0.0 39.948 0" for i in range(atoms)]
    files = {
        "small.psf": "\n".join(["PSF", "", "0 !NTITLE", "", f"{atoms} !NATOM", *rows, ""])
        + "".join(f"\n0 !{section}\n" for section in ["NBOND", "NTHETA", "NPHI", "NIMPHI"]),
        "small.prm": "NONBONDED\nAR 0.0 0.0 1.0\nEND\n",
    }
    commands = "cellBasisVector1 100 0 0\ncellBasisVector2 0 100 0\ncellBasisVector3 0 0 230\n"
    commands += f"langevin on\nlangevinTemp {kelvin}\nlangevinDamping 5\nlangevinPiston on\n"
    commands += f"langevinPistonTarget {bar}\nlangevinPistonTemp {kelvin}\n"
    commands += "langevinPistonPeriod 800\nlangevinPistonDecay 800\nmargin 60\n"
    commands += f"{keywords}seed 1\ntimestep 2.5\noutputEnergies 400\nrun 200000"
    volumes = [line["VOLUME"] for line in small(commands, files=files).energies]
    unit = 0.001987191 * kelvin * BAR / bar
    assert np.mean(volumes) / unit == pytest.approx(atoms + 1, abs=0.6)
    assert np.var(volumes) / unit**2 == pytest.approx(atoms + 1, rel=0.3)
