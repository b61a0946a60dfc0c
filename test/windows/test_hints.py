"""Info keys, the layouts of shared windows, and MPI_Alloc_mem."""

import pytest
from launch import MIXED, TWO_NODES, Layout, cases, each_case

SHARED = [case for case in cases("hints") if case.startswith("shared_")]
FOUR_RANKS = Layout("four_ranks", nodes=1, ranks=4)


@pytest.mark.core
@each_case("hints", besides=[*SHARED, "first_part_of_the_node"])
def test_hints(served, case):
    served(TWO_NODES, "hints", case)


@pytest.mark.parametrize("case", SHARED)
def test_shared_window(served, case):
    served(FOUR_RANKS, "hints", case)


def test_each_node_finds_its_own_first_part(served):
    served(MIXED, "hints", "first_part_of_the_node")
