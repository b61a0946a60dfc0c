"""Request-based operations, and the calls that complete them."""

import pytest
from launch import ONE_NODE, TWO_NODES, each_case, on

pytestmark = pytest.mark.core


@on(ONE_NODE, TWO_NODES)
@each_case("requests")
def test_requests(served, layout, case):
    served(layout, "requests", case)
