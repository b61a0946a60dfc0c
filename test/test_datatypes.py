"""Derived datatypes at the origin, the target and the result."""

from launch import ONE_NODE, TWO_NODES, each_case, on


@on(ONE_NODE, TWO_NODES)
@each_case("datatypes")
def test_datatypes(served, layout, case):
    served(layout, "datatypes", case)
