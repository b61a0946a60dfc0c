"""Every operation with every predefined operator and type."""

from launch import ONE_NODE, TWO_NODES, each_case, on


@on(ONE_NODE, TWO_NODES)
@each_case("operators")
def test_operators(served, layout, case):
    served(layout, "operators", case)
