"""Wrong calls of wraith.h: the class, the handler, and memory and counters left as they were."""

import pytest
from launch import MIXED, ONE_NODE, Layout, all_cases, on

APART = ["memory_that_is_not_there", "window_is_not_served", "fatal_by_default"]


@on(ONE_NODE, MIXED)
def test_errors(served, layout):
    job = served(layout, "extension_errors", all_cases("extension_errors", besides=APART))
    assert job.stderr == ""


def test_memory_that_is_not_there(served):
    env = {"TEST_FLAVOUR": "dynamic"}
    served(MIXED, "extension_errors", "memory_that_is_not_there", env=env)


@pytest.mark.core
@pytest.mark.parametrize("nodes, ranks, disable", [(2, 1, 0), (1, 2, 1)])
def test_a_window_that_is_not_served(mpirun, nodes, ranks, disable):
    layout = Layout("ghostless", nodes, ranks, ghosts=0)
    env = {"WRAITH_DISABLE": disable}
    assert mpirun(layout, "extension_errors", "window_is_not_served", env=env).tally["checks"] > 0


def test_the_default_handler_ends_the_job(mpirun):
    job = mpirun(ONE_NODE, "extension_errors", "fatal_by_default", check=False, timeout=30)
    assert job.returncode != 0
    assert "wraith: wraith_put_counted on rank 0: " in job.stderr
    assert "77" in job.stderr
    assert "tally" not in job.stdout
