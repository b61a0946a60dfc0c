"""Request-based operations, and the calls that complete them."""

import pytest
from launch import ONE_NODE, TWO_NODES, all_cases, on

pytestmark = pytest.mark.core


@on(ONE_NODE, TWO_NODES)
def test_requests(served, layout):
    served(layout, "requests", all_cases("requests"))
