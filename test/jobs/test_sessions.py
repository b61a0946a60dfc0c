"""The sessions model, alone and mixed with MPI_Init."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from launch import MPI, MPIFC, ONE_NODE, PROGRAMS, REPO, TWO_NODES, on, run
from stand_ins import stand_in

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
@pytest.mark.parametrize(
    "layout, settings, ranks",
    [
        (ONE_NODE, {}, 2),
        (TWO_NODES, {}, 2),
        (ONE_NODE, {"WRAITH_GHOSTS": 0}, 3),
        (replace(ONE_NODE, ranks=3), {"WRAITH_NODE_SIZE": 2}, 2),
    ],
    ids=["one_node", "two_nodes", "no_ghosts", "two_nodes_on_a_host"],
)
def test_a_process_is_slow_to_end_mpi(mpirun, layout, settings, ranks, program, compile_once):
    slow = compile_once(REPO / "test/tools/late_unlink.c", "-shared", "-fPIC")
    behind = ["sh", "-c", 'LD_PRELOAD=$LD_PRELOAD:$0 exec "$@"', slow, program("sessions")]
    job = mpirun(layout, Path("env"), *behind, ranks, *RESTART, env=settings)
    assert job.stdout == "done\n" * ranks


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


needs_f08 = pytest.mark.skipif(
    not shutil.which(MPIFC) or not shutil.which("gfortran"), reason=f"needs {MPIFC} and gfortran"
)


@needs_f08
def test_mpi_f08(mpirun, tmp_path):
    run([MPIFC, PROGRAMS / "sessions.f90", "-o", tmp_path / "sessions"])
    assert mpirun(ONE_NODE, tmp_path / "sessions").stdout == "2\n2\n"


@pytest.mark.parametrize("options", [[], ["--plain"]], ids=str)
@pytest.mark.parametrize("language", ["c", pytest.param("f08", marks=needs_f08)])
def test_wraith_run_starts_one_job_or_none(prefix, program, tmp_path, options, language):
    """The stand-in launcher tells MPI nothing."""
    executable = program("session_size") if language == "c" else tmp_path / "sessions"
    if language == "f08":
        run([MPIFC, PROGRAMS / "sessions.f90", "-o", executable])
    start = [prefix / "bin/wraith-run", "-n2", *options]
    assert run([*start, executable]).stdout.split() == ["2", "2"]
    launcher = stand_in(tmp_path, "mpiexec", 'while [ "$1" != /bin/sh ]; do shift; done; exec "$@"')
    done = run([*start, f"--launcher={launcher}", executable], check=False)
    assert (done.returncode != 0, done.stdout) == (True, "")
    assert "started 2 processes, but MPI sees a job of 1" in done.stderr
