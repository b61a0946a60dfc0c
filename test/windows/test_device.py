"""A GPU's memory is left to the MPI library. programs/mock_gpu.h stands in for both."""

import pytest
from launch import ONE_NODE, TWO_NODES, Routes, all_cases, on

pytestmark = pytest.mark.core


@on(ONE_NODE, TWO_NODES)
@pytest.mark.parametrize("flavour", ["allocate", "malloc"])
def test_buffers_on_a_gpu(served, program, layout, flavour):
    cases = all_cases("device", besides=["windows_on_the_gpu"])
    served(layout, program("device", "-rdynamic"), cases, env={"TEST_FLAVOUR": flavour})


@on(ONE_NODE, TWO_NODES)
def test_windows_on_a_gpu_pass_through(mpirun, program, layout):
    job = mpirun(layout, program("device", "-rdynamic"), "windows_on_the_gpu")
    assert job.tally["checks"] > 0
    assert job.report["windows"] == {"served": 0, "passed_through": 2}
    assert job.report["operations"] == Routes(passed=4)
