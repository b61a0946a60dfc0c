"""Floods of operations between two synchronisations."""

from launch import MIXED, TWO_NODES, each_case, on


@on(TWO_NODES, MIXED)
@each_case("floods")
def test_floods(served, layout, case):
    served(layout, "floods", case)
