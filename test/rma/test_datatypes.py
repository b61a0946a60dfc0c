"""Derived datatypes at the origin, the target and the result."""

import pytest
from launch import MPI, ONE_NODE, TWO_NODES, all_cases, on

pytestmark = pytest.mark.core


@on(ONE_NODE, TWO_NODES)
def test_datatypes(served, layout):
    besides = ["struct_of_a_long_vector"]
    if MPI.is_intel:  # it takes over 12 GB to commit those types
        besides.append("memory_follows_the_description")
    served(layout, "datatypes", all_cases("datatypes", besides=besides), timeout=300)


@on(ONE_NODE, TWO_NODES)
@pytest.mark.only_ghosts
def test_a_long_regular_part_takes_few_messages(served, layout):
    job = served(layout, "datatypes", "struct_of_a_long_vector")
    # Each rank's two operations take 8 chunks each, or 2000 as lists of pieces.
    assert max(rank["messages"] for rank in job.report["per_rank"]) <= 30


@on(TWO_NODES)
def test_nested_types_on_private_memory(served, layout):
    served(layout, "datatypes", "random_nesting", "14", env={"TEST_FLAVOUR": "malloc"})
