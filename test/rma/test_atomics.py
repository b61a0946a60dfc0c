"""Atomicity and ordering, with the direct and the ghost route on the same words."""

from launch import MIXED, ONE_NODE, all_cases, on


@on(ONE_NODE, MIXED)
def test_atomics(served, layout):
    served(layout, "atomics", all_cases("atomics"))
