"""A target that waits in MPI serves its windows, itself or by the MPI library, and may leave."""

import os

import pytest
from launch import (
    MIXED,
    MPI,
    NO_THREAD,
    NOTHING_EAGER,
    ONE_NODE,
    ONLY_GHOSTS,
    TWO_NODES,
    Layout,
    on,
)

pytestmark = pytest.mark.skipif(
    len(os.sched_getaffinity(0)) < 2, reason="an origin and its target must run at the same time"
)

# For a longer search: TEST_SEEDS=100 pytest test/progress/test_waiting_target.py
SEEDS = range(int(os.environ.get("TEST_SEEDS", 1)))
WAITS = ["barrier", "recv", "wait", "test", "probe", "mprobe", "iprobe", "send", "ssend"]
MALLOC = {"TEST_FLAVOUR": "malloc"}
DYNAMIC = {"TEST_FLAVOUR": "dynamic"}
THREADS = {"TEST_THREADS": 1}


def by_target(job):
    return job.report["operations"]["target"]


def recalls(job):
    return job.report["per_rank"][0]["recalls"]


@pytest.fixture
def until(served):
    """until(condition, ...) repeats a job, whose answers must be right every time. Who serves an
    operation depends on whether other work leaves the two ranks their cores."""

    def repeat(condition, layout, *args, **options):
        for _ in range(20):
            job = served(layout, "waiting_target", *args, **options)
            if condition(job):
                return job
        pytest.fail(f"never, and at last: {job.report}")

    return repeat


@pytest.mark.parametrize("wait", WAITS)
def test_it_serves_other_nodes_from_each_wait(until, wait):
    job = until(by_target, TWO_NODES, "in_each_wait", wait)
    assert job.report["per_rank"][1]["served"] >= by_target(job)


@pytest.mark.core
@pytest.mark.parametrize("env", [MALLOC, {**DYNAMIC, **THREADS}], ids=["malloc", "dynamic"])
def test_it_serves_its_private_memory_for_a_neighbour(until, env):
    until(by_target, ONE_NODE, "in_each_wait", "barrier", env=env)


def test_its_thread_serves_many_pieces(until):
    until(by_target, ONE_NODE, "many_pieces_while_it_is_away", env=MALLOC)


@pytest.mark.parametrize(
    "layout, env",
    [(TWO_NODES, ONLY_GHOSTS), (TWO_NODES, NO_THREAD), (ONE_NODE, {**ONLY_GHOSTS, **MALLOC})],
    ids=["declined", "no_thread", "declined_on_one_node"],
)
def test_when_it_does_not(served, layout, env):
    assert not by_target(served(layout, "waiting_target", "in_each_wait", "barrier", env=env))


@pytest.mark.core
@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    "env",
    [{}, {**MALLOC, **THREADS}, DYNAMIC, NOTHING_EAGER],
    ids=["allocate", "malloc", "dynamic", "nothing_eager"],
)
def test_each_operation_is_applied_once_and_in_order(until, env, seed):
    until(
        lambda job: by_target(job) and recalls(job), TWO_NODES, "it_comes_and_goes", seed, env=env
    )


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("env", [MALLOC, DYNAMIC], ids=["malloc", "dynamic"])
def test_also_through_the_mailbox(until, env, seed):
    job = until(by_target, ONE_NODE, "it_comes_and_goes", seed, env=env)
    assert job.report["operations"]["direct"] > 0


@pytest.mark.core
@pytest.mark.parametrize("env", [{}, NOTHING_EAGER], ids=["eager", "nothing_eager"])
def test_offers_are_recalled_whatever_the_origin_does_next(until, env):
    until(recalls, TWO_NODES, "it_leaves_for_good", "recv", env=env)


def test_an_unlock_is_recalled_before_it_returns(until):
    until(recalls, TWO_NODES, "an_unlock_needs_no_later_call", "recv")


@pytest.mark.core
@pytest.mark.parametrize("env", [{}, THREADS], ids=["single", "multiple"])
def test_blocking_calls_are_as_they_were(served, env):
    served(MIXED, "waiting_target", "a_receive_is_as_it_was,barriers_match", env=env)


@on(ONE_NODE, TWO_NODES)
def test_a_bad_address_is_the_origins_error(until, layout):
    until(by_target, layout, "memory_that_it_may_not_touch", "barrier", env=DYNAMIC)


@pytest.mark.parametrize("env", [{}, ONLY_GHOSTS], ids=["any", "ghost"])
def test_an_unlock_overtakes_nothing(served, env):
    served(TWO_NODES, "waiting_target", "an_unlock_overtakes_nothing", env=env)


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
    assert not by_host(served(TWO_NODES, "waiting_target", "puts_and_gets", "barrier", env=env))


@pytest.mark.skipif(MPI.is_open_mpi, reason="within one host, Open MPI's puts need no target")
def test_the_ghost_wakes_the_thread_of_a_target_that_has_left(until):
    def rings(job):
        return job.report["progress_thread"]["rings"]

    until(lambda job: by_host(job) and rings(job), TWO_NODES, "it_leaves_the_host_route", "recv")


@pytest.mark.core
@pytest.mark.skipif(not MPI.is_open_mpi, reason="within one host, MPICH's puts need their target")
def test_a_network_that_needs_no_target_gets_them_all(until):
    env = {"WRAITH_VERBOSE": 1, **MALLOC}

    def is_unaided(job):
        return "need no help from their target" in job.stderr

    job = until(is_unaided, TWO_NODES, "more_windows_than_get_the_host_route", env=env)
    routes = [window["operations"]["host"] for window in job.report["per_window"]]
    assert all(routes[:128]) and not any(routes[128:])


def test_no_operation_is_left_to_a_paused_thread(until):
    until(by_host, TWO_NODES, "it_leaves_with_its_thread_paused", "recv")


@pytest.mark.core
def test_a_barrier_waits_for_no_other_communicator(served):
    env = {"OMPI_MCA_osc": "pt2pt,sm"} if MPI.is_open_mpi and MPI.release < (5,) else {}
    served(TWO_NODES, "waiting_target", "one_rank_is_duplicating_the_world", env=env)


@pytest.mark.core
def test_two_threads_make_windows_at_once(served):
    layout = Layout("four_nodes", nodes=4, ranks=1)
    served(layout, "waiting_target", "two_threads_make_windows", env=THREADS)
