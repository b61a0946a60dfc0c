"""Atomicity and ordering, with the direct and the ghost route on the same words."""

from launch import MIXED, ONE_NODE, all_cases, on


@on(ONE_NODE, MIXED)
def test_atomics(served, layout):
    served(layout, "atomics", all_cases("atomics"))


def test_atomics_on_memory_that_only_the_kernel_can_copy(served):
    cases = "tickets_are_unique,bulk_and_single_updates_mix"
    served(MIXED, "atomics", cases, env={"TEST_FLAVOUR": "malloc"})
