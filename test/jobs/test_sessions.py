"""The sessions model, alone and mixed with MPI_Init."""

import shutil
from pathlib import Path

import pytest
from launch import MPI, MPIFC, ONE_NODE, PROGRAMS, REPO, TWO_NODES, on, run

# Open MPI 5 has sessions, though it claims only MPI-3.1.
pytestmark = pytest.mark.skipif(
    MPI.standard < (4, 0) and not (MPI.is_open_mpi and MPI.release >= (5,)),
    reason=f"{MPI} has no sessions",
)

STORIES = {
    "alone": "open use close",
    "several": "open open open use close use close use close",
    "repeated": "open use close open use close",
    "within_the_world": "init open use world close finalize",
    "before_the_world": "open use close init world finalize",
    "around_the_world": "open use init world finalize use close",
    "outlasting_the_world": "init open world finalize use open close use close",
    "finalize_callback": "open init world_at_finalize finalize use close",
}


@on(ONE_NODE, TWO_NODES)
@pytest.mark.parametrize("story", STORIES)
def test_story(mpirun, layout, story):
    steps = STORIES[story].split()
    job = mpirun(layout, "sessions", layout.world_size, *steps)
    assert job.stdout == "done\n" * layout.world_size
    windows = sum(step.startswith(("use", "world")) for step in steps)
    assert job.report["windows"] == {"served": windows, "passed_through": 0}
    assert job.report["operations"] == layout.routes([[0, 2 * windows], [2 * windows, 0]])


CAN_RESTART = not MPI.is_open_mpi and MPI.release >= (5,)
cannot_restart = pytest.mark.skipif(CAN_RESTART, reason="this MPI can start again")
can_restart = pytest.mark.skipif(not CAN_RESTART, reason="this MPI itself crashes")
RESTART = "init world finalize open use close open use close".split()


@can_restart
@on(ONE_NODE, TWO_NODES)
def test_after_finalize(mpirun, layout):
    assert mpirun(layout, "sessions", 2, *RESTART).stdout == "done\n" * 2


@can_restart
@on(ONE_NODE, TWO_NODES)
def test_a_process_is_slow_to_leave_the_first_start(mpirun, layout, program, compile_once):
    slow = compile_once(REPO / "test/tools/late_unlink.c", "-shared", "-fPIC")
    behind = ["sh", "-c", 'LD_PRELOAD=$LD_PRELOAD:$0 exec "$@"', slow, program("sessions")]
    assert mpirun(layout, Path("env"), *behind, 2, *RESTART).stdout == "done\n" * 2


@can_restart
def test_after_finalize_with_signals_blocked(mpirun, program):
    job = mpirun(ONE_NODE, Path("env"), "--block-signal", program("sessions"), 2, *RESTART)
    assert job.stdout == "done\n" * 2


@pytest.mark.skipif(not MPI.is_open_mpi, reason="MPICH itself never runs the callback")
def test_a_finalize_callback_closes_the_last_session(mpirun):
    job = mpirun(ONE_NODE, "sessions", 2, "init", "open", "close_at_finalize", "finalize")
    assert (job.stdout, job.report["ranks"]) == ("done\n" * 2, 2)


@cannot_restart
def test_after_finalize_the_error_is_returned(mpirun):
    job = mpirun(ONE_NODE, "sessions", 2, "init", "finalize", "fail_to_open")
    assert job.stdout == "done\n" * 2
    assert "MPI_Session_init: the ghosts ended with MPI_Finalize" in job.stderr


@cannot_restart
def test_after_finalize_the_error_is_fatal(mpirun):
    job = mpirun(ONE_NODE, "sessions", 2, "init", "finalize", "open_or_die", check=False)
    assert job.returncode != 0 and "done" not in job.stdout
    assert "MPI_Session_init: the ghosts ended with MPI_Finalize" in job.stderr


@pytest.mark.skipif(MPI.is_intel, reason="this MPI says that a session has called MPI_Init")
def test_disabled(mpirun):
    job = mpirun(ONE_NODE, "sessions", 3, "open", "use", "close", env={"WRAITH_DISABLE": 1})
    assert job.stdout == "done\n" * 3
    assert job.report is None


@pytest.mark.skipif(
    not shutil.which(MPIFC) or not shutil.which("gfortran"), reason=f"needs {MPIFC} and gfortran"
)
def test_mpi_f08(mpirun, tmp_path):
    run([MPIFC, PROGRAMS / "sessions.f90", "-o", tmp_path / "sessions"])
    assert mpirun(ONE_NODE, tmp_path / "sessions").stdout == "2\n2\n"
