"""Atomicity and ordering, with the direct and the ghost route on the same words."""

from launch import MIXED, ONE_NODE, each_case, on


@on(ONE_NODE, MIXED)
@each_case("atomics")
def test_atomics(served, layout, case):
    served(layout, "atomics", case)
