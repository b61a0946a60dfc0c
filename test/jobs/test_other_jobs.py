"""Intercommunicators work. Spawn and connect work, or fail as they do on plain MPI."""

import pytest
from launch import LIBRARY, MIXED, NODE_SIZE, ONE_NODE, Layout, Routes, on

PLAIN = Layout("plain", nodes=1, ranks=2, ghosts=0)
LOOPBACK = {"OMPI_MCA_btl_tcp_if_include": "lo", "UCX_NET_DEVICES": "lo", "FI_TCP_IFACE": "lo"}
LOOPBACK["I_MPI_FABRICS"] = "shm:ofi"  # Intel MPI reaches other jobs only over a network


@pytest.fixture
def like_plain_mpi(mpirun):
    """Runs a case under Wraith. Returns None if that and plain MPI both refuse it."""

    def launch_job(layout, case, *args):
        options = {"env": LOOPBACK, "timeout": 30}
        plain = mpirun(PLAIN, "other_jobs", case, preload=False, check=False, **options)
        refused = "refused: " in plain.stdout
        job = mpirun(layout, "other_jobs", case, *args, check=not refused, **options)
        if not refused:
            return job
        assert job.returncode != 0 and "refused: " in job.stdout
        return None

    return launch_job


@on(ONE_NODE, MIXED)
def test_intercommunicator(served, layout):
    served(layout, "other_jobs", "halves")


def test_connect(like_plain_mpi):
    job = like_plain_mpi(ONE_NODE, "connected_halves")
    if job:
        assert job.report["windows"] == {"served": 1, "passed_through": 0}
        assert job.report["operations"] == ONE_NODE.routes(job.tally["operations"])


@pytest.mark.core
@pytest.mark.parametrize("preload", ["", LIBRARY], ids=["plain_children", "children_under_wraith"])
def test_spawn(like_plain_mpi, preload):
    job = like_plain_mpi(NODE_SIZE, "spawn", preload)
    if job:
        assert job.report["windows"] == {"served": 1, "passed_through": 1}
        assert job.report["operations"] == Routes(far=2, passed=2)
