"""Derived datatypes at the origin, the target and the result."""

import pytest
from launch import ONE_NODE, TWO_NODES, each_case, on

pytestmark = pytest.mark.core


@on(ONE_NODE, TWO_NODES)
@each_case("datatypes")
def test_datatypes(served, layout, case):
    served(layout, "datatypes", case)
