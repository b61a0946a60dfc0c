"""A signal to wraith-run does what it does to the launcher, and the status tells the truth."""

import os
import signal

import pytest
from launch import MPI, PREFIX, await_file, process_tree, published_pids, run

with_and_without_report = pytest.mark.parametrize("options", [[], ["--report"]], ids=len)

# Open MPI's launcher takes SIGINT and SIGTERM as orders to end the job.
FORWARDED = signal.SIGUSR1 if MPI.is_open_mpi else signal.SIGINT


@pytest.fixture
def signalled(prefix, program, tmp_path):
    """Calls send(pid) when two ranks wait for a signal. SIGINT starts ignored, as after `&`."""

    def launch(options, send, number, status=0):
        def meanwhile(launcher):
            await_file(tmp_path / "ready", launcher)
            send(launcher.pid)

        (tmp_path / "ready").unlink(missing_ok=True)
        start = ["setsid", "env", "--ignore-signal=INT", "--default-signal=HUP"]
        start += [PREFIX / "bin/wraith-run", "-n2"]
        command = [*start, *options, program("signalled"), int(number), status]
        return run(command, cwd=tmp_path, check=False, meanwhile=meanwhile, timeout=20)

    return launch


@with_and_without_report
@pytest.mark.parametrize("kill", [os.kill, os.killpg], ids=["process", "group"])
def test_a_signal_arrives_once_and_the_status_is_kept(signalled, options, kill):
    job = signalled(options, lambda pid: kill(pid, FORWARDED), FORWARDED, 5)
    assert (job.stdout.count("caught 1\n"), job.returncode) == (2, 5)
    assert ("wraith summary" in job.stderr) == bool(options)


@pytest.mark.skipif(MPI.is_open_mpi, reason="the fault is in MPICH's launcher")
def test_a_process_that_closes_its_output_first_is_not_overlooked(prefix, tmp_path):
    """Every dying process does, but usually by too little to matter."""

    def interrupt(launcher):
        await_file(tmp_path / "ready", launcher)
        launcher.terminate()

    script = "trap 'exec >&- 2>&-; sleep 0.1; exit 5' TERM; : >ready; while :; do sleep 0.01; done"
    command = [prefix / "bin/wraith-run", "-n1", "--ghosts=0", "sh", "-c", script]
    assert run(command, cwd=tmp_path, check=False, meanwhile=interrupt).returncode == 5


def test_a_hangup_ends_wraith_run_as_it_ends_the_launcher(signalled):
    def hang_up(pid):
        os.kill(pid, signal.SIGHUP)

    statuses = [signalled(options, hang_up, 0).returncode for options in ([], ["--report"])]
    assert statuses[0] == statuses[1] != 0


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGRTMIN], ids=lambda each: each.name)
def test_a_signal_to_every_process_by_name_spares_the_ghosts(signalled, tmp_path, number):
    def pkill(launcher):
        for pid in set(published_pids(tmp_path)) & set(process_tree(launcher)):
            os.kill(pid, number)

    job = signalled(["--simulate-nodes=2"], pkill, number)
    assert (job.stdout.count("caught 1\n"), job.returncode) == (2, 0)
