"""With no ghosts, a window that spans nodes passes through to the MPI library."""

import pytest
from launch import MPI, Layout, Routes

pytestmark = pytest.mark.core

GHOSTLESS = Layout("ghostless", nodes=2, ranks=2, ghosts=0)


@pytest.mark.parametrize("case", ["allocated", "created", "created_over_alloc_mem", "dynamic"])
def test_every_call_and_epoch(mpirun, case):
    job = mpirun(GHOSTLESS, "flavours", case)
    operations = sum(map(sum, job.tally["operations"]))
    assert job.report["windows"] == {"served": 0, "passed_through": 1}
    assert job.report["operations"] == Routes(passed=operations)


def test_beside_served_windows(mpirun):
    report = mpirun(GHOSTLESS, "flavours", "served_beside_passed_through").report
    assert report["windows"] == {"served": 4, "passed_through": 2}
    assert report["operations"] == Routes(near=4, passed=4)


@pytest.mark.skipif(
    MPI.release >= ((5,) if MPI.is_open_mpi else (4, 1)), reason=f"{MPI} allocates for itself"
)
def test_a_shortage_is_explained(mpirun):
    job = mpirun(GHOSTLESS, "errors", "out_of_memory_is_fatal_by_default", check=False, timeout=30)
    assert job.returncode != 0
    assert "cannot allocate 256.0 TiB" in job.stderr
