"""The forms of the potential that the keywords choose, against sums over all pairs."""

import itertools

import numpy as np
import pytest
from small_system import POSITIONS, distance, energies, pair_energies, pdb

CELL = "cellBasisVector1 {} 0 0; cellBasisVector2 0 {} 0; cellBasisVector3 0 0 {}\n"


def check(line, expected):
    assert {term: line[term] for term in expected} == pytest.approx(expected, abs=3e-4)


@pytest.mark.parametrize("kernel", ["auto", "reference"])
@pytest.mark.parametrize(
    "commands, cutoff, shifted",
    [("switching off", 12, False), ("switching off", 3.6, False), ("switchdist 12", 12, True)],
    ids=["truncated", "through_1-4_pairs", "shifted"],
)
def test_coulomb_is_shifted_only_with_switching(small, kernel, commands, cutoff, shifted):
    line = small(commands, "--cutoff", cutoff, "--kernel", kernel).energies[0]
    check(line, pair_energies(cutoff=cutoff, shifted=shifted))


def test_pair_beyond_the_cutoff_has_only_the_mesh_whether_1_4_or_not(small):
    """The nearest 1-4 pair is 2.5 A apart."""
    commands = CELL.format(20, 20, 20) + "PME on; PMEGridSpacing 1; switching off; cutoff 2.4\n"
    scaled, plain = (
        small(commands, "--exclude", rule).energies[0] for rule in ["scaled1-4", "1-3"]
    )
    check(scaled, {"ELECT": plain["ELECT"]})


@pytest.mark.parametrize(
    "edges, grid", [((25, 43, 49.5), "28 44 54"), ((65, 89, 145), "72 96 160")]
)
def test_grid_spacing_gives_the_sizes_of_namd(small, edges, grid):
    log = small(CELL.format(*edges) + "PME on; PMEGridSpacing 1", "--check").stdout
    assert f"PME GRID DIMENSIONS    {grid}\n" in log


def test_grid_may_have_fewer_points_than_twice_the_order(small):
    commands = CELL.format(20, 40, 40) + "PME on; PMEGridSpacing 2; PMEInterpOrder 8"
    assert "PME GRID DIMENSIONS    12 20 20\n" in small(commands).stdout


# The chain less its first hydrogen, and the water.
FIXED = [1, 2, 3, 4, 5, 7, 8, 9, 10]
MARKS = np.isin(np.arange(len(POSITIONS)) + 1, FIXED)
WITHOUT_FIXED = {
    **dict.fromkeys(["ANGLE", "DIHED", "IMPRP"], 0),
    "BOND": 320 * (distance(1, 6) - 1.11) ** 2,
    **pair_energies(excluded=list(itertools.combinations(FIXED, 2))),
}


@pytest.mark.parametrize("kernel", ["auto", "portable", "reference"])
def test_terms_among_fixed_atoms_count_only_if_asked_for(small, kernel):
    commands = "fixedAtoms on; run 0; fixedAtomsForces on; run 0; fixedAtomsForces off; run 0\n"
    files = {"small.pdb": pdb(occupancy=MARKS)}
    lines = small(commands + "fixedAtoms off; run 0", "--kernel", kernel, files=files).energies
    assert len(lines) == 4
    for line, expected in zip(lines, [WITHOUT_FIXED, energies()] * 2):
        check(line, expected)


def test_fixed_atoms_may_lie_on_top_of_each_other(small):
    positions = POSITIONS.copy()
    positions[9] = positions[4]
    done = small("fixedAtoms on; run 20", files={"small.pdb": pdb(positions, occupancy=MARKS)})
    assert np.array_equal(done.binary("out.coor")[MARKS], positions[MARKS])


def test_forces_on_fixed_atoms_are_written_only_if_asked_for(small):
    commands = "fixedAtoms on; output onlyforces default; fixedAtomsForces on\n"
    commands += "fixedAtomsForceOutput on; output onlyforces asked\n"
    commands += "fixedAtoms off; output onlyforces free"
    done = small(commands, files={"small.pdb": pdb(occupancy=MARKS)})
    free = done.binary("free.force")
    assert done.binary("asked.force") == pytest.approx(free, abs=1e-4)
    assert done.binary("default.force") == pytest.approx(free * ~MARKS[:, None], abs=1e-4)
