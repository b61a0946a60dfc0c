"""Created, dynamic and shared windows are served like allocated ones."""

import pytest
from launch import MIXED, ONE_NODE, TWO_NODES, all_cases, on


@pytest.mark.core
@on(ONE_NODE, TWO_NODES)
def test_every_call_and_epoch(served, layout):
    served(
        layout,
        "flavours",
        all_cases("flavours", besides=["shared", "served_beside_passed_through"]),
    )


@pytest.mark.core
def test_shared(served):
    served(ONE_NODE, "flavours", "shared")


@pytest.mark.core
@on(ONE_NODE, TWO_NODES)
def test_user_memory(served, layout):
    served(layout, "user_memory", all_cases("user_memory"))


@on(ONE_NODE, TWO_NODES)
@pytest.mark.parametrize(
    "name, case",
    [
        ("operators", "named_types"),
        ("transfers", "around_every_boundary"),
        ("datatypes", "every_pair,around_the_block_limit,pairs_with_holes"),
        ("progress", "every_operation"),
    ],
)
def test_memory_that_others_cannot_map(served, layout, name, case):
    served(layout, name, case, env={"TEST_FLAVOUR": "malloc"})


@pytest.mark.parametrize("case", ["bulk_and_single_updates_mix", "wide_elements_never_tear"])
def test_atomicity_without_a_mapping(served, case):
    served(MIXED, "atomics", case, env={"TEST_FLAVOUR": "malloc"})


@pytest.mark.parametrize(
    "flavour, layout", [("malloc", MIXED), ("alloc_mem", MIXED), ("shared", ONE_NODE)], ids=str
)
def test_random_program(served, flavour, layout):
    served(layout, "model", "random_program", 1, env={"TEST_FLAVOUR": flavour})


def test_random_program_on_a_dynamic_window(served):
    served(MIXED, "model", "on_a_dynamic_window", 2)
