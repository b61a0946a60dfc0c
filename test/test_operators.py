"""Every operation with every predefined operator and type."""

import pytest
from launch import ONE_NODE, TWO_NODES, each_case, on

pytestmark = pytest.mark.core


@on(ONE_NODE, TWO_NODES)
@each_case("operators")
def test_operators(served, layout, case):
    served(layout, "operators", case)
