"""Too little memory is MPI_ERR_NO_MEM on every rank, and never a signal."""

import contextlib
import dataclasses
import os
import re
import subprocess
import time
from pathlib import Path

import pytest
from launch import MIXED, MPI, ONE_NODE, REPO, TWO_NODES, Layout, run

MIB = 2**20
FOUR_RANKS = Layout("four_ranks", nodes=1, ranks=4)


def check_told(job, layout, size, remedy):
    lines = [line for line in job.stderr.splitlines() if size in line and remedy in line]
    told = {re.match(r"wraith: MPI_Win_allocate\w* on rank (\d+): ", line)[1] for line in lines}
    assert len(told) == layout.world_size, job.stderr


def within(layout, *command):
    """The layout, with its launcher started by this command."""
    return dataclasses.replace(layout, wrapper=command)


@pytest.mark.parametrize("layout, flavour", [(MIXED, "allocate"), (ONE_NODE, "shared")], ids=str)
@pytest.mark.parametrize("mib, size", [(2**24, "16.0 TiB"), (2**40, "1.0 EiB")])
def test_an_absurd_size_on_one_rank(served, layout, flavour, mib, size):
    env = {"TEST_FLAVOUR": flavour}
    job = served(layout, "shortage", "too_much_on_the_last_rank", mib, env=env)
    check_told(job, layout, size, "Use more nodes or smaller arrays")


@pytest.mark.parametrize(
    "limit, remedy", [("-f 1000000", "ulimit -f"), ("-v 3000000", "ulimit -v")]
)
def test_resource_limits(served, limit, remedy):
    if MPI.is_intel and remedy == "ulimit -f":
        pytest.skip("this MPI's own shared memory is over the limit")
    layout = within(TWO_NODES, "sh", "-c", f'ulimit {limit}; exec "$@"', "sh")
    job = served(layout, "shortage", "too_much_on_the_last_rank", 2100)
    check_told(job, layout, "GiB", remedy)


def test_a_small_dev_shm_is_no_limit(served):
    mount = 'mount -t tmpfs -o size=64m tmpfs /dev/shm && exec "$@"'
    user = [] if os.getuid() == 0 else ["--map-root-user"]
    command = ["unshare", "--mount", *user, "sh", "-c", mount, "sh"]
    trial = subprocess.run([*command, "true"], capture_output=True, text=True, timeout=10)
    if trial.returncode:
        pytest.skip(f"no mount namespace can be made: {trial.stderr}")
    served(within(TWO_NODES, *command), "shortage", "granted", 100)


@pytest.fixture
def limited():
    """A command that runs another in a new control group of 400 MiB, below our own."""
    groups = dict(line.split(":", 2)[1:] for line in Path("/proc/self/cgroup").read_text().split())
    if "memory" in groups:
        own, names = f"memory{groups['memory']}", ["memory.limit_in_bytes", "memory.oom_control"]
    else:
        own, names = groups.get("", "").lstrip("/"), ["memory.max", "memory.events"]
    folder = Path("/sys/fs/cgroup", own, f"wraith-test-{os.getpid()}")
    limit, events = (folder / name for name in names)
    try:
        folder.mkdir()
        with limit.open("r+") as file:
            file.write(str(400 * MIB))
    except OSError as error:
        with contextlib.suppress(OSError):
            folder.rmdir()
        pytest.skip(f"no control group with a memory limit can be made: {error}")
    yield "sh", "-c", 'echo $$ >"$0/cgroup.procs" && exec "$@"', folder
    kills = re.search(r"^oom_kill (\d+)", events.read_text(), re.MULTILINE)[1]
    end = time.monotonic() + 10
    while (folder / "cgroup.procs").read_text() and time.monotonic() < end:
        time.sleep(0.01)
    folder.rmdir()
    assert kills == "0"


@pytest.mark.parametrize("layout, flavour", [(MIXED, "allocate"), (FOUR_RANKS, "shared")], ids=str)
def test_ranks_fill_a_control_group_at_the_same_time(served, limited, layout, flavour):
    env = {"TEST_FLAVOUR": flavour}
    job = served(within(layout, *limited), "shortage", "to_the_brim", 200, env=env)
    check_told(job, layout, "cannot allocate 200.0 MiB", "Use more nodes")


@pytest.mark.parametrize(
    "layout, flavour", [(TWO_NODES, "allocate"), (ONE_NODE, "shared")], ids=str
)
def test_sparse_windows_need_only_fit_the_node(mpirun, limited, layout, flavour):
    env = {"TEST_FLAVOUR": flavour}
    job = mpirun(within(layout, *limited), "shortage", "sparse", 400, env=env, check=False)
    assert "granted" in job.stdout, job.stderr
    assert job.returncode != 0
    assert re.search(r"allocate 300.0 MiB on \S+, where the window needs 600.0 MiB", job.stderr)


def test_a_rank_that_fills_its_memory_can_fork(served, limited):
    cases = "with_memory_full,with_memory_full_and_a_child_that_waits"
    job = served(within(ONE_NODE, *limited), "forks", cases, 130)
    # Only for each rank's last two children.
    assert job.stderr.count("has forked with no room for a copy of its 130.0 MiB") == 4, job.stderr


@pytest.fixture(scope="module")
def cgroup_reader(tmp_path_factory):
    executable = tmp_path_factory.mktemp("cgroup") / "cgroup"
    sources = [
        REPO / "test/unit/cgroup.c",
        REPO / "src/memory/cgroup.c",
        REPO / "src/util/procfile.c",
    ]
    run(["cc", "-std=c11", "-D_GNU_SOURCE", f"-I{REPO}/src", *sources, "-o", executable])
    return executable


def first_version(limit, used, inherited=None):
    cached = "active_file 1\ntotal_active_file 30\ntotal_inactive_file 20\n"
    return {
        "memory.limit_in_bytes": limit,
        "memory.usage_in_bytes": used,
        "memory.stat": f"hierarchical_memory_limit {inherited or limit}\n{cached}",
    }


def second_version(limit, used):
    stat = "inactive_file 20\nactive_file 30\n"
    return {"memory.max": limit, "memory.current": used, "memory.stat": stat}


NONE = 2**63 - 4096
UNIFIED = "/ {} rw shared:4 - cgroup2 cgroup2 rw"
MEMORY = "{} rw - cgroup cgroup rw,cpu,memory"
GROUPS = {
    "a batch job": (
        "0::/job/step/task",
        [UNIFIED],
        {
            "job": second_version(1000, 700),
            "job/step": second_version(900, 100),
            "job/step/task": second_version("max", 100),
        },
        "350 of 900",
    ),
    "a container with its own namespace": (
        "0::/",
        [UNIFIED],
        {"": second_version(500, 100)},
        "450 of 500",
    ),
    "no limit": ("0::/user", [UNIFIED], {"user": second_version("max", 100)}, "unlimited"),
    "both versions": (
        "0::/\n5:pids:/other\n4:cpu,memory:/job/task",
        [
            "/ /elsewhere rw - cgroup cgroup rw,pids",
            "/ /unified rw - cgroup2 none rw",
            f"/ {MEMORY}",
        ],
        {"job": first_version(1000, 700), "job/task": first_version(NONE, 100, 1000)},
        "350 of 1000",
    ),
    "a container under a limit that it cannot see": (
        "4:memory:/pod/box",
        ["/pod/b /other rw - cgroup cgroup rw,memory", f"/pod/box {MEMORY}"],
        {"": first_version(NONE, 100, 600)},
        "550 of 600",
    ),
    "nothing mounted": ("0::/job", [], {}, "unlimited"),
}


@pytest.mark.parametrize("groups, mounts, folders, expected", GROUPS.values(), ids=GROUPS)
def test_control_groups_are_read(cgroup_reader, tmp_path, groups, mounts, folders, expected):
    point = tmp_path / "control groups"
    for name, files in folders.items():
        (point / name).mkdir(parents=True, exist_ok=True)
        for file, text in files.items():
            (point / name / file).write_text(f"{text}\n")
    escaped = str(point).replace(" ", r"\040")
    (tmp_path / "self").mkdir()
    (tmp_path / "self/cgroup").write_text(f"{groups}\n")
    table = "".join(f"30 20 0:26 {mount.format(escaped)}\n" for mount in mounts)
    (tmp_path / "self/mountinfo").write_text(table)
    assert run([cgroup_reader, tmp_path]).stdout == f"{expected}\n"
