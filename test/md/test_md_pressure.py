"""The logged pressure, against the change of the energy when the cell is strained."""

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
POSITIONS = small_system.POSITIONS + np.array([[0, 0, 0]] * 7 + [[1, 0, -1]] * 3 + [[0, 2, 0]]) @ CELL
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


def test_rigid_water_has_the_same_pressure_by_atoms_as_by_molecules(md):
    """A rigid body's moment of inertia is constant, so its inner motion and forces cancel."""
    line = md("--demo", 1536, "--steps", 20).energies[-1]
    assert line["PRESSURE"] == pytest.approx(line["GPRESSURE"], abs=20)
    assert abs(line["PRESSURE"]) > 200
