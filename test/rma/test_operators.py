"""Every operation with every predefined operator and type."""

import pytest
from launch import ONE_NODE, TWO_NODES, all_cases, on

pytestmark = pytest.mark.core


@on(ONE_NODE, TWO_NODES)
def test_operators(served, layout):
    served(layout, "operators", all_cases("operators"))
