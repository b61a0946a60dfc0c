"""Floods of operations between two synchronisations."""

from launch import MIXED, TWO_NODES, all_cases, on


@on(TWO_NODES, MIXED)
def test_floods(served, layout):
    served(layout, "floods", all_cases("floods"))
