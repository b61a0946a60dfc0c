"""MPI_THREAD_MULTIPLE."""

import pytest
from launch import ONE_NODE, TWO_NODES, all_cases, on

pytestmark = pytest.mark.core


@on(ONE_NODE, TWO_NODES)
def test_threads(served, layout):
    served(layout, "threads", all_cases("threads"))


def test_threads_make_and_free_windows_at_full_speed(served):
    served(ONE_NODE, "threaded_windows", "at_full_speed", 40_000)


def test_callbacks_of_freed_windows_may_wait_for_each_other(served):
    served(ONE_NODE, "threaded_windows", "callbacks_wait_for_each_other")
