"""Info keys, the layouts of shared windows, and MPI_Alloc_mem."""

import pytest
from launch import MIXED, TWO_NODES, Layout, all_cases, cases

SHARED = [case for case in cases("hints") if case.startswith("shared_")]
FOUR_RANKS = Layout("four_ranks", nodes=1, ranks=4)


@pytest.mark.core
def test_hints(served):
    served(TWO_NODES, "hints", all_cases("hints", besides=[*SHARED, "first_part_of_the_node"]))


def test_shared_window(served):
    served(FOUR_RANKS, "hints", ",".join(SHARED))


def test_each_node_finds_its_own_first_part(served):
    served(MIXED, "hints", "first_part_of_the_node")
