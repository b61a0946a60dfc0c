"""However a job ends, it does so at once, with a failing status, and leaves nothing behind."""

import contextlib
import os
import re
import signal
import time
from pathlib import Path

import pytest
from launch import (
    MPI,
    MPICC,
    NODE_SIZE,
    ONE_NODE,
    REPO,
    TWO_NODES,
    await_file,
    on,
    published_pids,
    run,
)

DEADLINE = 5  # seconds from the fault to the end of the last process
RANK, GHOST = 0, -1
each_stage = pytest.mark.parametrize("stage", ["start", "transfer"])
each_victim = pytest.mark.parametrize("victim", [RANK, GHOST], ids=["rank", "ghost"])


def is_alive(pid):
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


class Scene:
    """What programs/endings.c says of itself in its folder."""

    def __init__(self, folder):
        self.folder = folder
        self.pids, self.fault = [], None

    def await_readiness(self, launcher):
        await_file(self.folder / "ready", launcher)
        self.pids, self.fault = published_pids(self.folder), time.monotonic()

    def remains(self):
        maps = "".join(path.read_text() for path in self.folder.glob("maps.*"))
        assert "libwraith" in maps
        shared = re.findall(r"^\S+ .w.s \S+ \S+ (\d+) +(/\S+)", maps, re.MULTILINE)
        # MPICH 5 leaves these with or without Wraith.
        for _, name in shared:
            if MPI.release >= (5,) and name.startswith("/dev/shm/mpich_shm_"):
                Path(name).unlink(missing_ok=True)
        segments = {row.split()[1] for row in Path("/proc/sysvipc/shm").read_text().splitlines()}
        return {
            "processes": list(filter(is_alive, self.pids)),
            "files": [name for _, name in shared if Path(name).is_file()],
            "segments": [inode for inode, name in shared if "SYSV" in name and inode in segments],
        }

    def check_aftermath(self):
        while any(self.remains().values()) and time.monotonic() < self.fault + DEADLINE:
            time.sleep(0.01)
        remains = self.remains()
        for pid in remains["processes"]:
            os.kill(pid, signal.SIGKILL)
        assert not any(remains.values()), remains
        assert time.monotonic() < self.fault + DEADLINE


@pytest.fixture
def endings(program):
    return program("endings", "-rdynamic")


@pytest.fixture
def ended(mpirun, endings, tmp_path):
    """Runs the program, calls strike(scene, launcher) once it is ready, and checks the end."""

    def launch(layout, stage, ending, victim, strike=None, wrapper=(), **options):
        scene = Scene(tmp_path)

        def meanwhile(launcher):
            scene.await_readiness(launcher)
            if strike:
                strike(scene, launcher)

        who = victim if victim == "all" else victim % (layout.world_size + layout.nodes)
        command = [*wrapper, endings, stage, ending, who]
        job = mpirun(layout, *command, check=False, meanwhile=meanwhile, timeout=20, **options)
        scene.check_aftermath()
        return job

    return launch


@each_stage
@each_victim
def test_a_process_is_killed(ended, stage, victim):
    def kill(scene, _):
        os.kill(scene.pids[victim], signal.SIGKILL)

    waiter = victim if stage == "start" else RANK
    assert ended(TWO_NODES, stage, "none", waiter, kill).returncode != 0


@each_stage
def test_abort(ended, stage):
    assert ended(TWO_NODES, stage, "abort", RANK).returncode != 0


@on(ONE_NODE, TWO_NODES)
@pytest.mark.parametrize(
    "stage, victim", [("start", RANK), ("transfer", RANK), ("transfer", "all")]
)
def test_exit_without_finalize(ended, layout, stage, victim):
    job = ended(layout, stage, "exit", victim)
    assert job.returncode != 0
    # Open MPI 5's launcher joins an unfinished line to the next, on whichever stream that comes.
    assert "last words" in job.stdout + (job.stderr if MPI.is_open_mpi else "")
    assert "exits without MPI_Finalize" in job.stderr


@on(ONE_NODE, TWO_NODES)
def test_exit_with_a_failure(ended, layout):
    job = ended(layout, "transfer", "fail", RANK)
    assert job.returncode != 0
    assert "wraith:" not in job.stderr


def test_a_status_that_wraps_to_zero(ended):
    assert ended(ONE_NODE, "transfer", "exit_256", RANK).returncode != 0


@pytest.mark.parametrize("ending", ["threads_abort_self", "threads_exit_inside"])
def test_exit_while_holding_the_mpi_librarys_lock(ended, ending):
    job = ended(TWO_NODES, "transfer", ending, RANK)
    assert job.returncode != 0
    assert "Assertion" not in job.stderr


@pytest.mark.skipif(MPI.signs_off_at_exit, reason="the MPI library itself then fails at times")
@pytest.mark.parametrize("how", ["atexit", "destructor"])
def test_finalize_on_the_way_out_is_no_fault(mpirun, program, how):
    library = program("late_finalize", "-shared", "-fPIC")
    preload = f"LD_PRELOAD={ONE_NODE.preload}:{library}"
    job = mpirun(ONE_NODE, Path("env"), preload, program("late_finalize"), how)
    assert (job.stderr, job.report["ranks"]) == ("", 2)


@pytest.mark.parametrize("read_after, unread", [(300, 0), (0, 10)], ids=["late", "never"])
def test_an_abort_waits_for_its_message_to_be_read(tmp_path, read_after, unread):
    drain = tmp_path / "drain"
    run([MPICC, f"-I{REPO}/src", REPO / "test/unit/drain.c", "-o", drain])
    assert int(run([drain, read_after]).stdout) == unread


@each_stage
@pytest.mark.parametrize("options", [[], ["--report"]], ids=len)
def test_ctrl_c(prefix, endings, tmp_path, stage, options):
    """A terminal signals the whole group of the command that it runs."""
    scene = Scene(tmp_path)

    def press(launcher):
        scene.await_readiness(launcher)
        os.killpg(launcher.pid, signal.SIGINT)

    command = [prefix / "bin/wraith-run", "-n2", "--simulate-nodes=2", *options, endings]
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    job = run(
        ["setsid", "env", "--default-signal=INT", *command, stage, "none", RANK],
        env={"TMPDIR": scratch},
        cwd=tmp_path,
        check=False,
        meanwhile=press,
        timeout=20,
    )
    scene.check_aftermath()
    assert job.returncode != 0
    assert not list(scratch.glob("tmp.*"))


def run_with_a_report(prefix, folder, *program, **options):
    """wraith-run then stays, as the launcher's parent."""
    command = [prefix / "bin/wraith-run", "-n2", "--simulate-nodes=2", "--report", *program]
    return run(command, env={"TMPDIR": folder}, cwd=folder, timeout=20, **options)


def test_killing_wraith_run_ends_the_job(prefix, endings, tmp_path):
    scene = Scene(tmp_path)

    def kill(launcher):
        scene.await_readiness(launcher)
        launcher.kill()
        scene.check_aftermath()

    run_with_a_report(prefix, tmp_path, endings, "transfer", "none", 0, check=False, meanwhile=kill)
    assert not list(tmp_path.glob("tmp.*"))


def test_wraith_run_passes_a_warning_on(prefix, program, tmp_path):
    def warn(launcher):
        await_file(tmp_path / "ready", launcher)
        launcher.send_signal(signal.SIGUSR1)

    command = [program("lasting"), "checkpoint_on_a_signal", int(signal.SIGUSR1)]
    assert "no summary" not in run_with_a_report(prefix, tmp_path, *command, meanwhile=warn).stderr


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGUSR2], ids=lambda number: number.name)
def test_a_signal_that_the_ranks_handle_spares_the_ghosts(served, program, number):
    """Each process gets it from its parent, as from a launcher's agent."""
    script = f'"$@" & until [ -e ready ]; do sleep 0.01; done; kill -{int(number)} $!; wait $!'
    command = [program("lasting"), "checkpoint_on_a_signal", int(number)]
    served(TWO_NODES, Path("/bin/sh"), "-c", script, "sh", *command)


def test_the_ghosts_follow_ranks_that_a_signal_ends(ended):
    def terminate(scene, _):
        for pid in reversed(scene.pids):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGTERM)

    assert ended(TWO_NODES, "transfer", "none", RANK, terminate).returncode != 0


# The launcher does not hear of the death, since the shell that it started lives on.
UNNOTICED = [Path("/bin/sh"), "-c", '"$@"; exec sleep 30', "sh"]


@pytest.mark.parametrize(
    "victim, message", [(RANK, "rank 0 (pid"), (GHOST, "a ghost (pid")], ids=["rank", "ghost"]
)
def test_a_launcher_that_does_not_notice(ended, victim, message):
    def kill(scene, _):
        os.kill(scene.pids[victim], signal.SIGKILL)

    job = ended(NODE_SIZE, "transfer", "none", RANK, kill, UNNOTICED)
    assert job.returncode != 0
    # Open MPI's launcher hears of it from its own connection to the process.
    # The MPI library may also fail first, if it was copying from the dead process.
    assert MPI.is_open_mpi or message in job.stderr or "Fatal error in" in job.stderr


@pytest.mark.skipif(MPI.is_open_mpi, reason="its launcher always notices")
def test_a_lone_ghost_dies_while_its_ranks_compute(mpirun, program, tmp_path):
    def kill(launcher):
        await_file(tmp_path / "ready", launcher)
        os.kill(published_pids(tmp_path)[GHOST], signal.SIGKILL)

    command = [*UNNOTICED, program("signalled"), 0, 0]
    job = mpirun(ONE_NODE, *command, check=False, meanwhile=kill, timeout=20)
    assert job.returncode != 0
    assert "a ghost (pid" in job.stderr
