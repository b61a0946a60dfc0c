"""MPI_THREAD_MULTIPLE."""

import pytest
from launch import ONE_NODE, TWO_NODES, each_case, on

pytestmark = pytest.mark.core


@on(ONE_NODE, TWO_NODES)
@each_case("threads")
def test_threads(served, layout, case):
    served(layout, "threads", case)
