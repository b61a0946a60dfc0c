"""wraith-run. Jobs start on this host only; other hosts get dry runs."""

import json
import re
import shlex
import sys

import pytest
from launch import LIBRARY, MPI, REPO, Routes, run
from stand_ins import stand_in

from job import Job

OUTSIDE_BATCH_JOB = {"SLURM_JOB_NODELIST": "", "PBS_NODEFILE": "", "LSB_DJOB_HOSTFILE": ""}
AWKWARD_WORDS = ["", "a b", "it's", '"', "$HOME", "`id`", "*", ":", "-n", "a\nb", "\\", "é;&", "~"]
PRINT_ARGUMENTS = [sys.executable, "-c", "import json, sys; print(json.dumps(sys.argv[1:]))"]


@pytest.fixture
def script(prefix):
    return prefix / "bin/wraith-run"


@pytest.fixture
def wraith_run(script, tmp_path):
    def call(*args, env=None, using=script, **options):
        return run([using, *args], env=OUTSIDE_BATCH_JOB | (env or {}), cwd=tmp_path, **options)

    return call


@pytest.fixture
def variant(script, tmp_path):
    """variant(name=value) is the script as another configuration would have made it."""

    def fill_in(**values):
        text = script.read_text()
        for name, value in {"bindir": tmp_path, **values}.items():
            text, count = re.subn(f"(?m)^{name}='.*'$", f"{name}='{value}'", text)
            assert count == 1
        copy = tmp_path / "wraith-run"
        copy.write_text(text)
        copy.chmod(0o755)
        return copy

    return fill_in


@pytest.fixture
def plan(wraith_run):
    """plan(options) is the launcher's command, as words."""

    def dry_run(options, **keywords):
        return shlex.split(wraith_run("--dry-run", *options.split(), "true", **keywords).stdout)

    return dry_run


def after(words, option):
    return words[words.index(option) + 1]


@pytest.mark.core
@pytest.mark.parametrize(
    "options, env, node_of_rank",
    [
        ("-n 1", {}, [0]),
        ("-n 2", {}, [0, 0]),
        ("-n 2 --ghosts 0", {}, [0, 0]),
        ("-n 1 --ghosts 2", {}, [0]),
        ("-n 2", {"WRAITH_GHOSTS": "2\r"}, [0, 0]),
        ("-n 2 --simulate-nodes 2", {}, [0, 1]),
        ("-n 3 --simulate-nodes 2", {}, [0, 0, 1]),
        ("-n 3 --simulate-nodes 3", {"WRAITH_NODE_SIZE": 5}, [0, 1, 2]),
        ("-n 3", {"WRAITH_NODE_SIZE": 3}, [0, 0, 1]),
        ("-n 2 --ghosts 3", {"WRAITH_NODE_SIZE": 2}, [0, 1]),
    ],
    ids=str,
)
def test_program_sees_the_ranks_and_nodes_asked_for(
    wraith_run, program, tmp_path, options, env, node_of_rank
):
    report = tmp_path / "report.json"
    done = wraith_run(*options.split(), program("ring"), env={"WRAITH_REPORT": report, **env})
    operations = Job(0, done.stdout, done.stderr, None).tally["operations"]
    assert len(operations) == len(node_of_rank)
    routes = {"near": 0, "far": 0}
    for origin, row in zip(node_of_rank, operations):
        for target, count in zip(node_of_rank, row):
            routes["near" if origin == target else "far"] += count
    assert json.loads(report.read_text())["operations"] == Routes(**routes)


@pytest.mark.parametrize("options, env", [(["--plain"], {}), ([], {"WRAITH_DISABLE": "Yes"})])
def test_no_ghosts_are_added_without_wraith(wraith_run, program, tmp_path, options, env):
    report = tmp_path / "report.json"
    done = wraith_run("-n", 2, *options, program("ring"), env={"WRAITH_REPORT": report, **env})
    assert len(Job(0, done.stdout, done.stderr, None).tally["operations"]) == 2
    assert not report.exists()


@pytest.mark.core
@pytest.mark.parametrize("options", [[], ["--simulate-nodes=1"]])
def test_arguments_arrive_as_text(wraith_run, options):
    done = wraith_run("-n1", "--ghosts=0", *options, *PRINT_ARGUMENTS, *AWKWARD_WORDS)
    assert json.loads(done.stdout) == AWKWARD_WORDS


def test_dry_run_starts_nothing_and_prints_a_command_that_works(wraith_run, tmp_path):
    app = stand_in(tmp_path, "my app", 'touch ran; exec "$@"')
    done = wraith_run("--dry-run", "-n1", "--ghosts=0", app, *PRINT_ARGUMENTS, *AWKWARD_WORDS)
    assert not (tmp_path / "ran").exists()
    assert json.loads(run(["sh", "-c", done.stdout], cwd=tmp_path).stdout) == AWKWARD_WORDS


def test_input_and_exit_status_pass_through(wraith_run):
    command = ["sh", "-c", "cat; exit 7"]
    done = wraith_run("-n1", "--ghosts=0", "--", *command, stdin="one line\n", check=False)
    assert done.stdout.startswith("one line\n")
    assert done.returncode == 7


def test_program_in_the_current_folder_needs_no_slash(wraith_run, tmp_path):
    stand_in(tmp_path, "local-app", "echo found")
    assert wraith_run("-n1", "--ghosts=0", "local-app").stdout == "found\n"


def test_wraith_goes_behind_other_preloads(wraith_run):
    done = wraith_run(
        "-n1", "--ghosts=0", "printenv", "LD_PRELOAD", env={"LD_PRELOAD": "libm.so.6"}
    )
    assert done.stdout == f"libm.so.6:{LIBRARY}\n"


def test_launcher_arguments_reach_the_launcher(wraith_run):
    words = ["-L", "-genv", "--launcher-arg=GREETING", "--launcher-arg", "good day"]
    if MPI.is_open_mpi:
        words = ["-L", "-x", "--launcher-arg=GREETING=good day"]
    assert wraith_run("-n1", "--ghosts=0", *words, "printenv", "GREETING").stdout == "good day\n"


@pytest.mark.parametrize(
    "options, slots, processes",
    [
        ("-n 4", "localhost:4", 4),
        ("-np 010", "localhost:10", 10),
        ("-n 5 --hosts a,b", "a:4,b:3", 7),
        ("-n 4 --hosts a,b --ghosts 2", "a:4,b:4", 8),
        ("-n 2 --hosts a,b,c", "a:2,b:2", 4),
        ("-n 4 --hosts a,b --plain", "a:2,b:2", 4),
    ],
)
def test_each_host_gets_its_ranks_and_ghosts(plan, options, slots, processes):
    words = plan(options)
    if MPI.is_intel:
        hosts = ",".join(words[words.index("9<<END") + 1 : -1])
    else:
        hosts = after(words, "--host" if MPI.is_open_mpi else "-hosts")
    assert (hosts, int(after(words, "-n"))) == (slots, processes)


def test_a_preloaded_wraith_is_not_loaded_twice_nor_in_a_plain_run(wraith_run):
    env = {"LD_PRELOAD": f"{LIBRARY} libm.so.6", "WRAITH_KEEP_RANKS": 1}
    assert wraith_run("-n1", "printenv", "LD_PRELOAD", env=env).stdout == f"libm.so.6:{LIBRARY}\n"
    assert "libwraith.so" not in wraith_run("-n1", "--plain", "env", env=env).stdout


@pytest.mark.core
@pytest.mark.parametrize("options", [[], ["--plain"]], ids=str)
def test_a_launcher_that_does_not_fit_the_mpi_is_found_out(wraith_run, program, tmp_path, options):
    """Like srun --mpi=none, this one tells MPI nothing, and each process is then on its own."""
    srun = stand_in(tmp_path, "srun", 'shift $(($# - 3)); SLURM_PROCID=0 exec "$@"')
    done = wraith_run(
        "-n2", f"--launcher={srun} --mpi=none", *options, program("ring"), check=False
    )
    assert done.returncode != 0 and "tally" not in done.stdout
    assert "started 2 processes, but MPI sees a job of 1" in done.stderr


@pytest.mark.parametrize(
    "arguments, env, status, message",
    [
        ("", {}, 2, "name a program"),
        ("true", {}, 2, "-n N"),
        ("-n", {}, 2, "-n needs a value"),
        ("-n 2", {}, 2, "name a program"),
        ("-n 0 true", {}, 2, "not '0'"),
        ("-n two true", {}, 2, "not 'two'"),
        ("-n 1+1 true", {}, 2, "not '1+1'"),
        ("-n 18446744073709551618 true", {}, 2, "not '18446744073709551618'"),
        ("-n 2 --ghosts -1 true", {}, 2, "not '-1'"),
        ("-n 2 --ghost 1 true", {}, 2, "unknown option '--ghost'"),
        ("-n 2 --plain=1 true", {}, 2, "--plain takes no value"),
        ("-n 2 --simulate-nodes 3 true", {}, 2, "3 nodes need"),
        ("-n 2 --simulate-nodes 2 --hosts a true", {}, 2, "not both"),
        ("-n 2 --hosts a,,b true", {}, 2, "not 'a,,b'"),
        ("--check true", {}, 2, "--check takes no program"),
        ("-n 2 --launcher= true", {}, 2, "--launcher needs a command"),
        ("-n 2 --hosts a,a true", {}, 2, "'a' is named twice"),
        ("-n 2 true", {"WRAITH_GHOSTS": "many"}, 2, "WRAITH_GHOSTS"),
        ("-n 2 true", {"WRAITH_DISABLE": "maybe"}, 2, "WRAITH_DISABLE"),
        ("-n 2 true", {"WRAITH_NODE_SIZE": "-2"}, 2, "WRAITH_NODE_SIZE"),
        ("-n 2 true", {"PBS_NODEFILE": "absent"}, 2, "'absent'"),
        ("-n 2 ./absent", {}, 127, "cannot find the program './absent'"),
        ("-n 2 notes.txt", {}, 126, "'notes.txt' is not an executable"),
        ("-n 2 ./", {}, 126, "'./' is not an executable"),
    ],
)
def test_mistakes_are_explained(wraith_run, tmp_path, arguments, env, status, message):
    (tmp_path / "notes.txt").touch()
    done = wraith_run("--dry-run", *arguments.split(), env=env, check=False)
    assert (done.returncode, done.stdout) == (status, "")
    assert message in done.stderr


@pytest.mark.parametrize("part", ["library", "helpers", "mpiexec"])
def test_broken_installation_is_explained(wraith_run, variant, tmp_path, part):
    absent = tmp_path / "absent"
    done = wraith_run("-n2", "true", using=variant(**{part: absent}), check=False)
    assert done.returncode == 127
    assert str(absent) in done.stderr


def test_manual_has_every_option(wraith_run):
    options = set(re.findall(r"--[a-z-]+", wraith_run("--help").stdout))
    assert {"--ghosts", "--simulate-nodes", "--dry-run"} <= options
    manual = (REPO / "docs/reference/wraith-run.md").read_text()
    assert options <= set(re.findall(r"--[a-z-]+", manual))
