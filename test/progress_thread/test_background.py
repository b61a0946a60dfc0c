"""What a rank has started advances while it stays out of MPI. A failure shows as a timeout."""

import json
import shutil

import pytest
from launch import (
    MPI,
    MPIFC,
    NO_THREAD,
    NOTHING_EAGER,
    ONE_NODE,
    PROGRAMS,
    TWO_NODES,
    Layout,
    Routes,
    all_cases,
    on,
    run,
)

pytestmark = pytest.mark.core

NO_GHOSTS = Layout("no_ghosts", nodes=2, ranks=1, ghosts=0)
APART = ["own_operations", "target_of_a_window", "after_silences", "buffered", "freed", "stalls"]
TWO_SIDED = all_cases("background", besides=APART)
ONE_FILE = all_cases("file_queue", besides=["beside_a_blocked_thread"])
BUSY = 1

each_level = pytest.mark.parametrize(
    "env", [NOTHING_EAGER, {**NOTHING_EAGER, "TEST_THREADS": 1}], ids=["single", "multiple"]
)


def thread_of_busy_rank(job):
    thread = job.report["per_rank"][BUSY]["progress_thread"]
    assert thread["off_because"] is None
    assert thread["wakeups"] > 0
    return thread


@each_level
@on(ONE_NODE, NO_GHOSTS)
def test_two_sided(served, layout, env):
    thread = thread_of_busy_rank(served(layout, "background", TWO_SIDED, env=env))
    assert 0 < thread["moves"] <= thread["wakeups"]
    assert thread["moving_seconds"] > 0
    assert thread["cpu_seconds"] > 0


@pytest.mark.parametrize(
    "case, how",
    [
        ("buffered", "blocking"),
        ("buffered", "immediate"),
        ("buffered", "persistent"),
        ("freed", "immediate"),
        ("freed", "persistent"),
    ],
)
def test_a_message_that_outlasts_its_request(served, case, how):
    """Each has a job of its own, since the first such message keeps the thread looking."""
    thread_of_busy_rank(served(NO_GHOSTS, "background", case, how, env=NOTHING_EAGER))


@pytest.mark.skipif(MPI.is_open_mpi, reason="this MPI advances its file I/O in any poll")
@pytest.mark.parametrize(
    "cases, env",
    [
        (ONE_FILE, {}),
        (ONE_FILE, NO_THREAD),
        ("beside_a_blocked_thread", {"TEST_THREADS": 1}),
    ],
    ids=["single", "no_thread", "multiple"],
)
def test_collectives_on_one_file_take_turns(served, cases, env):
    served(NO_GHOSTS, "file_queue", cases, env=env)


@pytest.mark.skipif(MPI.is_intel, reason="within a host, this MPI delivers it unaided")
def test_without_the_thread_a_message_stalls(served):
    job = served(
        NO_GHOSTS, "background", "stalls", env={**NOTHING_EAGER, "WRAITH_PROGRESS_THREAD": "off"}
    )
    assert set(job.report["progress_thread"].values()) == {0}
    causes = [rank["progress_thread"]["off_because"] for rank in job.report["per_rank"]]
    assert causes == ["WRAITH_PROGRESS_THREAD is 0"] * 2


@each_level
@pytest.mark.only_ghosts
def test_held_and_queued_operations(served, env):
    job = served(TWO_NODES, "background", "own_operations", env=env)
    assert thread_of_busy_rank(job)["messages"] > 0


@each_level
@pytest.mark.parametrize("flavour", ["allocate", "malloc"])
def test_a_window_that_passes_through(mpirun, env, flavour):
    # Open MPI needs its single copy for windows, unless they go by messages.
    env = {name: value for name, value in env.items() if not name.startswith("OMPI")}
    if MPI.is_open_mpi and MPI.release < (5,) and "TEST_THREADS" not in env:
        env["OMPI_MCA_osc"] = "pt2pt"
    job = mpirun(
        NO_GHOSTS, "background", "target_of_a_window", env={**env, "TEST_FLAVOUR": flavour}
    )
    assert job.report["ghosts"] == 0
    assert job.report["windows"] == {"served": 0, "passed_through": 1}
    assert job.report["operations"] == Routes(passed=9)
    thread_of_busy_rank(job)


@pytest.mark.skipif(MPI.is_open_mpi, reason="on one host this MPI needs nothing of a target")
@pytest.mark.parametrize("doorbell", [1, 0])
def test_an_origin_that_has_stalled_rings_its_target(mpirun, tmp_path, doorbell):
    trace = tmp_path / "trace.json"
    env = {"WRAITH_TRACE": trace, "WRAITH_DOORBELL": doorbell}
    job = mpirun(NO_GHOSTS, "background", "after_silences", env=env)
    names = {event["name"] for event in json.loads(trace.read_text())["traceEvents"]}
    assert ("progress when rung" in names) == doorbell
    assert (job.report["per_rank"][0]["progress_thread"]["rings"] > 0) == doorbell


def test_where_the_kernel_refuses_membarrier(served, program):
    arguments = ["all", program("background"), "messages,after_the_thread_has_gone_to_sleep"]
    thread_of_busy_rank(served(NO_GHOSTS, "confined", *arguments, env=NOTHING_EAGER))


def test_the_trace_and_the_summary(served, tmp_path):
    trace, summary = tmp_path / "trace.json", tmp_path / "summary"
    env = {**NOTHING_EAGER, "WRAITH_TRACE": trace, "WRAITH_SUMMARY": summary}
    job = served(TWO_NODES, "background", "messages,own_operations", env=env)
    thread, total = thread_of_busy_rank(job), job.report["progress_thread"]
    pid = job.report["per_rank"][BUSY]["process"] + 1
    events = [
        event for event in json.loads(trace.read_text())["traceEvents"] if event["pid"] == pid
    ]
    turns = [event for event in events if event.get("cat") == "progress"]
    (track,) = (event["tid"] for event in events if event["name"] == "thread_name")
    assert [turn["tid"] for turn in turns] == [track] * thread["moves"]
    assert track not in {event["tid"] for event in events if event.get("cat") == "ghost"}
    assert sum(turn["args"]["messages"] for turn in turns) == thread["messages"]
    assert 0 < turns[-1]["args"]["cpu_us"] <= 1e6 * thread["cpu_seconds"]
    assert f"threads moved data for {total['moving_seconds']:.3f} s" in summary.read_text()
    assert f"{total['cpu_seconds']:.3f} s for {total['wakeups']} wake-ups" in summary.read_text()


@pytest.mark.skipif(not shutil.which(MPIFC), reason=f"needs {MPIFC}")
@pytest.mark.parametrize("binding", ["USE_MPI", "USE_MPI_F08"])
def test_fortran(mpirun, tmp_path, binding):
    options = ["-w", "-fallow-argument-mismatch", f"-D{binding}"]
    run([MPIFC, *options, PROGRAMS / "background.F90", "-o", "background"], cwd=tmp_path)
    thread_of_busy_rank(mpirun(NO_GHOSTS, tmp_path / "background", env=NOTHING_EAGER))
