"""Where the kernel keeps processes out of one another's memory: containers and Yama."""

from pathlib import Path

import pytest
from launch import (
    LIBRARY,
    MIXED,
    MPI_IN_A_CONTAINER,
    MPI_WITH_OWN_USERS,
    ONE_NODE,
    SANITIZER,
    TWO_NODES,
    Routes,
    on,
    run,
)

WHY = (
    "wraith: created and dynamic windows pass to the MPI library, because the kernel refuses "
    "process_vm_readv (Operation not permitted)."
)


def check_passed_through(job):
    assert job.report["windows"] == {"served": 0, "passed_through": 1}
    operations = sum(map(sum, job.tally["operations"]))
    assert job.report["operations"] == Routes(passed=operations)
    assert job.stderr.count(WHY) == 1


# Process 1 is a rank, and the last process is a ghost.
each_refusal = pytest.mark.parametrize(
    "layout, who", [(ONE_NODE, "all"), (ONE_NODE, 1), (TWO_NODES, "all"), (TWO_NODES, 3)], ids=str
)


@each_refusal
@pytest.mark.parametrize("case", ["created", "dynamic"])
def test_refusal_passes_windows_through(mpirun, program, layout, who, case):
    command = program("confined"), who, program("flavours"), case
    check_passed_through(mpirun(layout, *command, env=MPI_IN_A_CONTAINER))


@pytest.mark.parametrize(
    "layout, case",
    [(ONE_NODE, "allocated"), (TWO_NODES, "allocated"), (ONE_NODE, "shared")],
    ids=str,
)
def test_refusal_leaves_other_windows_served(served, program, layout, case):
    command = program("confined"), "all", program("flavours"), case
    assert "wraith:" not in served(layout, *command, env=MPI_IN_A_CONTAINER).stderr


@pytest.fixture
def under_yama(program):
    """The command for a created window. A shell stands between each process and the launcher."""
    preload = f"{program('yama', '-shared', '-fPIC')}:{LIBRARY}"
    script = 'LD_PRELOAD="$0" "$@"; exit'
    return Path("/bin/sh"), "-c", script, preload, program("flavours"), "created"


def records(folder):
    """For each process, in the launcher's order: its ancestors, and the ptracers that it named."""
    found = {}
    for path in folder.glob("*.ancestors"):
        process, *ancestors = map(int, path.read_text().split())
        named = path.with_suffix(".ptracer")
        found[process] = (
            ancestors,
            list(map(int, named.read_text().split() if named.exists() else [])),
        )
    return [found[process] for process in sorted(found)]


@on(ONE_NODE, TWO_NODES)
def test_yama_admits_only_the_closest_common_ancestor(served, under_yama, tmp_path, layout):
    served(layout, *under_yama, env={"YAMA_SCOPE": 1}, preload=False)
    processes, per_node = records(tmp_path), layout.ranks + layout.ghosts
    assert len(processes) == layout.nodes * per_node
    for first in range(0, len(processes), per_node):
        lines, named = zip(*processes[first : first + per_node])
        closest = next(pid for pid in lines[0] if all(pid in line for line in lines))
        assert closest not in (1, lines[0][0])
        assert list(named) == [[closest]] * layout.ranks + [[]] * layout.ghosts


def test_without_yama_nobody_is_admitted(served, under_yama, tmp_path):
    served(ONE_NODE, *under_yama, env={"YAMA_SCOPE": 0}, preload=False)
    assert [named for _, named in records(tmp_path)] == [[], [], []]


def test_strict_yama_passes_windows_through(mpirun, under_yama, tmp_path):
    check_passed_through(mpirun(ONE_NODE, *under_yama, env={"YAMA_SCOPE": 2}, preload=False))
    for ancestors, named in records(tmp_path):
        assert set(named) <= set(ancestors) - {1}


OWN_USERS = Path("/usr/bin/unshare"), "--user", "--map-current-user"


@pytest.fixture
def with_own_users(program):
    """The command and options that give each process a user namespace, as Apptainer does."""
    if not OWN_USERS[0].exists() or run([*OWN_USERS, "true"], check=False).returncode != 0:
        pytest.skip("no user namespace can be made")

    def prepare(case, uninvited=""):
        preload = filter(None, [SANITIZER, program("uninvited", "-shared", "-fPIC"), LIBRARY])
        env = {**MPI_WITH_OWN_USERS, "UNINVITED": uninvited}
        loader = "env", f"LD_PRELOAD={':'.join(map(str, preload))}"
        return (*OWN_USERS, *loader, program("flavours"), case), {"env": env, "preload": False}

    return prepare


@pytest.mark.parametrize("layout, case", [(ONE_NODE, "shared"), (MIXED, "allocated")], ids=str)
def test_memory_is_handed_across_user_namespaces(served, with_own_users, layout, case):
    command, options = with_own_users(case)
    assert "wraith:" not in served(layout, *command, **options).stderr


def test_the_summary_comes_from_another_user_namespace(prefix, with_own_users):
    (*_, flavours, case), options = with_own_users("allocated")
    start = [prefix / "bin/wraith-run", "-n2", "--report", *OWN_USERS]
    said = run([*start, flavours, case], env=options["env"]).stderr
    assert "cannot write" not in said and "1 served, 0 passed through" in said


def test_memory_is_handed_only_to_the_job(served, with_own_users, tmp_path):
    command, options = with_own_users("allocated", "caller")
    served(ONE_NODE, *command, **options)
    assert (tmp_path / "uninvited").read_text() == "0\n"


def test_a_failed_hand_over_passes_windows_through(mpirun, with_own_users):
    command, options = with_own_users("allocated", "refused")
    job = mpirun(ONE_NODE, *command, **options)
    assert job.report["windows"] == {"served": 0, "passed_through": 1}
    assert job.stderr.count("cannot open one another's /proc/PID/fd") == 1
