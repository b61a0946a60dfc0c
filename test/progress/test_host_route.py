"""Contiguous puts and gets go by the MPI library's own RMA, and still need no call by a target."""

import os

import pytest
from launch import DYNAMIC, MALLOC, MPI, NO_THREAD, THREADS, TWO_NODES, Layout, needs_two_cores

pytestmark = needs_two_cores
needs_the_target = pytest.mark.skipif(
    MPI.puts_may_need_no_target, reason="within one host, this MPI's puts need no target"
)

FIRST_CPU = str(min(os.sched_getaffinity(0)))


@pytest.fixture
def until(repeated):
    return repeated("host_route")


def by_host(job):
    return job.report["operations"]["host"]


@pytest.mark.core
@pytest.mark.parametrize(
    "wait, env",
    [("barrier", {}), ("allreduce", MALLOC), ("recv", {"TEST_FENCE": 1})],
    ids=["barrier", "allreduce", "after_fences"],
)
def test_puts_and_gets_go_by_the_mpi_library(until, wait, env):
    until(by_host, TWO_NODES, "puts_and_gets", wait, env=env)


@pytest.mark.parametrize(
    "env",
    [{"WRAITH_HOST_RMA": 0}, NO_THREAD, DYNAMIC],
    ids=["declined", "no_thread", "dynamic"],
)
def test_when_they_do_not(served, env):
    assert not by_host(served(TWO_NODES, "host_route", "puts_and_gets", "barrier", env=env))


@needs_the_target
def test_a_window_is_expected_to_be_used_like_the_last(until):
    def routes(job):
        return [bool(window["operations"]["host"]) for window in job.report["per_window"]]

    job = until(lambda job: routes(job)[1], TWO_NODES, "windows_busy_and_idle", "recv")
    assert not routes(job)[0] and not routes(job)[3]


@pytest.mark.parametrize("env, route", [({}, "host"), (DYNAMIC, "target")], ids=["host", "target"])
def test_a_flood_changes_to_a_cheaper_agent(until, env, route):
    def has_many(job):
        return job.report["operations"][route] > 1000

    until(has_many, TWO_NODES, "it_comes_during_a_flood", "recv", env=env)


@needs_the_target
def test_the_ghost_wakes_the_thread_of_a_target_that_has_left(until):
    def rings(job):
        return job.report["progress_thread"]["rings"]

    until(lambda job: by_host(job) and rings(job), TWO_NODES, "it_leaves_the_host_route", "recv")


@pytest.mark.core
@pytest.mark.skipif(
    not MPI.is_open_mpi or MPI.release >= (5,),
    reason="within one host, this MPI's puts need their target, or may",
)
def test_a_network_that_needs_no_target_gets_them_all(until):
    env = {"WRAITH_VERBOSE": 1, **MALLOC}

    def is_unaided(job):
        return "need no help from their target" in job.stderr

    job = until(is_unaided, TWO_NODES, "more_windows_than_get_the_host_route", env=env)
    routes = [window["operations"]["host"] for window in job.report["per_window"]]
    assert all(routes[:128]) and not any(routes[128:])


def test_no_operation_is_left_to_a_paused_thread(until):
    until(by_host, TWO_NODES, "it_leaves_with_its_thread_paused")


@pytest.mark.parametrize("origin", ["stopped", "paused", "blocked"])
def test_a_thread_pauses_only_once_the_operations_on_it_are_over(until, origin):
    until(by_host, TWO_NODES, "it_pauses_while_a_put_is_under_way", origin, timeout=20)


@pytest.mark.core
def test_a_barrier_waits_for_no_other_communicator(served):
    env = {"OMPI_MCA_osc": "pt2pt,sm"} if MPI.is_open_mpi and MPI.release < (5,) else {}
    served(TWO_NODES, "host_route", "one_rank_is_duplicating_the_world", env=env)


@pytest.mark.core
def test_two_threads_make_windows_at_once(served):
    layout = Layout("four_nodes", nodes=4, ranks=1)
    served(layout, "host_route", "two_threads_make_windows", env=THREADS)


@needs_the_target
def test_ranks_that_share_cores_make_no_native_window(served):
    layout = Layout("crowded", nodes=2, ranks=1, wrapper=("taskset", "--cpu-list", FIRST_CPU))
    assert not by_host(served(layout, "host_route", "windows_busy_and_idle", "recv"))
