"""MPI_THREAD_MULTIPLE."""

import pytest
from launch import ONE_NODE, TWO_NODES, all_cases, on

pytestmark = pytest.mark.core


@on(ONE_NODE, TWO_NODES)
def test_threads(served, layout):
    served(layout, "threads", all_cases("threads"))
