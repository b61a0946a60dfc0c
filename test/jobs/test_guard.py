"""A program that wraith-run's preload does not reach never gets the ghosts for ranks."""

import os
import re
import signal

import pytest
from launch import LAUNCHER, LEAVE_THE_JOB, MPI, MPIEXEC, run
from stand_ins import stand_in

pytestmark = pytest.mark.core

with_pmix = pytest.mark.skipif(not MPI.is_open_mpi, reason="this launcher does not use PMIx")

REFUSAL = "the program has started MPI without Wraith"

# What a container does that lets only the launcher's variables in. `kept` names further ones.
CLEANING = """for name in $(env | cut -d= -f1); do
    case $name in PMI* | OMPI_* | I_MPI_* | HWLOC_* | ASAN_*) ;;
    HOME | PATH | LD_LIBRARY_PATH | {kept}) ;;
    *) command unset "$name" 2>/dev/null ;; esac
done; exec "$@" """

LOSSES = {
    "unset": 'exec env -u LD_PRELOAD "$@"',
    "overwritten": 'LD_PRELOAD=libm.so.6 "$@"; exit',
    "in_a_session_of_its_own": 'env -u LD_PRELOAD setsid "$@"; sleep 1',
    "out_of_sight": 'LD_PRELOAD=/nowhere/libwraith.so exec "$@"',
    "in_one": '[ "${PMI_RANK:-$PMIX_RANK}" != 0 ] || unset LD_PRELOAD; exec "$@"',
    "cleaned": CLEANING.format(kept="USER"),
}


@pytest.fixture
def behind(prefix, program, tmp_path):
    """behind(script, *options) runs two ranks that a script starts, and returns their numbers."""

    def launch(script, *options):
        wrapper = stand_in(tmp_path, "wrapper", script)
        start = [prefix / "bin/wraith-run", "-n2", *options]
        done = run([*start, wrapper, program("whereabouts")], check=False)
        return done, sorted(re.findall(r"^rank (\d)", done.stdout, re.MULTILINE))

    return launch


@pytest.mark.parametrize("loss", LOSSES)
def test_the_job_ends_before_the_program_has_a_rank(behind, loss):
    done, ranks = behind(LOSSES[loss], "--simulate-nodes=2")
    assert (done.returncode != 0, ranks) == (True, [])
    assert REFUSAL in done.stderr


@pytest.mark.parametrize(
    "script, right", [('exec "$@"', ["0", "1"]), (LOSSES["unset"], [])], ids=["kept", "lost"]
)
@pytest.mark.skipif(MPI.is_open_mpi or MPI.is_intel, reason="this is an option of MPICH's launcher")
def test_a_launcher_that_listens_on_a_port(behind, script, right):
    done, ranks = behind(script, "--ghosts=1", f"--launcher={MPIEXEC} -pmi-port")
    assert (ranks, done.returncode == 0, REFUSAL in done.stderr) == (right, bool(right), not right)


def test_a_script_may_run_the_launcher_in_every_process(behind):
    done, ranks = behind(
        f'"$@" && {LEAVE_THE_JOB} && {" ".join(LAUNCHER)} -n 1 true </dev/null', "--ghosts=1"
    )
    assert (done.returncode, ranks) == (0, ["0", "1"]), done.stderr


@with_pmix
def test_a_program_that_outlives_its_script_gets_no_rank(behind):
    """The launcher waits for the output to close, so the statuses are in it."""
    done, ranks = behind('(sleep 0.3; env -u LD_PRELOAD "$@"; echo "ended $?") &', "--ghosts=1")
    statuses = re.findall(r"^ended (\d+)", done.stdout, re.MULTILINE)
    assert (ranks, len(statuses), "0" in statuses) == ([], 3, False), done.stderr


@with_pmix
def test_a_daemon_does_not_keep_the_job_alive(behind, tmp_path):
    daemon = f"setsid sleep 100 </dev/null >/dev/null 2>&1 & echo $! >>{tmp_path}/daemons"
    done, ranks = behind(f'"$@"; {daemon}', "--ghosts=1")
    for pid in (tmp_path / "daemons").read_text().split():
        os.kill(int(pid), signal.SIGKILL)
    assert (done.returncode, ranks) == (0, ["0", "1"])


def test_a_script_may_pass_variables_on_unquoted(behind):
    done, ranks = behind('exec env $(env | grep -E "^PMIX?_") "$@"', "--ghosts=1")
    assert (done.returncode, ranks) == (0, ["0", "1"])


def test_without_ghosts_the_program_runs(behind):
    done, ranks = behind(LOSSES["cleaned"], "--simulate-nodes=2", "--ghosts=0")
    assert (done.returncode, ranks) == (0, ["0", "1"])


def test_the_preload_alone_passes_the_guard(behind):
    done, ranks = behind(CLEANING.format(kept="LD_PRELOAD"), "--ghosts=1")
    assert (done.returncode, ranks) == (0, ["0", "1"])


def test_a_script_may_run_other_programs_without_wraith_first(behind):
    done, ranks = behind('env -u LD_PRELOAD ldd "$1" >/dev/null; "$@"; exit', "--ghosts=1")
    assert (done.returncode, ranks, done.stderr) == (0, ["0", "1"], "")


def test_a_program_without_mpi_gains_no_child(prefix):
    script = 'read -r children </proc/$$/task/$$/children; echo "[$children]"; exit 0'
    done = run([prefix / "bin/wraith-run", "-n1", "--ghosts=1", "sh", "-c", script])
    assert (done.stdout.split(), done.stderr) == (["[]", "[]"], "")


CALLER = """exec 3<>"/dev/tcp/127.0.0.1/${PMIX_SERVER_URI4##*:}"; echo hello >&3; cat <&3"""


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to be another user")
@pytest.mark.parametrize("user, status", [(0, -signal.SIGKILL), (65534, 0)])
def test_only_the_jobs_user_can_end_it_through_the_pmix_decoy(prefix, user, status):
    script = f'setpriv --reuid={user} bash -c "$0" >/dev/null; sleep 0.2'
    guard = [prefix / "libexec/wraith/wraith-guard", "", "sh", "-c", script, CALLER]
    done = run(guard, env={"PMIX_SERVER_URI4": "server.0;tcp4://127.0.0.1:0"}, check=False)
    assert (done.returncode, REFUSAL in done.stderr) == (status, status != 0)
