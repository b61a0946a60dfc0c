"""Atomicity and ordering, with the direct and the ghost route on the same words."""

from launch import MIXED, ONE_NODE, each_case, on


@on(ONE_NODE, MIXED)
@each_case("atomics")
def test_atomics(served, layout, case):
    served(layout, "atomics", case)


def test_atomics_on_memory_that_only_the_kernel_can_copy(served):
    served(MIXED, "atomics", "tickets_are_unique,bulk_and_single_updates_mix", env={"TEST_FLAVOUR": "malloc"})
