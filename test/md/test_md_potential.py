"""The forms of the potential that the keywords choose, against sums over all pairs."""

import pytest
from small_system import pair_energies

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
    scaled, plain = (small(commands, "--exclude", rule).energies[0] for rule in ["scaled1-4", "1-3"])
    check(scaled, {"ELECT": plain["ELECT"]})


@pytest.mark.parametrize(
    "edges, grid", [((25, 43, 49.5), "28 44 54"), ((65, 89, 145), "72 96 160")]
)
def test_grid_spacing_gives_the_sizes_of_namd(small, edges, grid):
    log = small(CELL.format(*edges) + "PME on; PMEGridSpacing 1", "--check").stdout
    assert f"PME GRID DIMENSIONS    {grid}\n" in log
