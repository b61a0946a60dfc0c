"""A target that waits in MPI serves its windows, and may leave at any time."""

import os
import platform
import re

import pytest
from launch import (
    DYNAMIC,
    MALLOC,
    MIXED,
    MPI,
    NO_THREAD,
    NOTHING_EAGER,
    ONE_NODE,
    ONLY_GHOSTS,
    THREADS,
    TWO_NODES,
    needs_two_cores,
    on,
)

pytestmark = needs_two_cores

# For a longer search: TEST_SEEDS=100 pytest test/progress/test_waiting_target.py
SEEDS = range(int(os.environ.get("TEST_SEEDS", 1)))
WAITS = "barrier recv wait test probe mprobe iprobe send ssend sendrecv".split()


@pytest.fixture
def until(repeated):
    return repeated("waiting_target")


def by_target(job):
    return job.report["operations"]["target"]


def recalls(job):
    return job.report["per_rank"][0]["recalls"]


@pytest.mark.parametrize("wait", WAITS)
def test_it_serves_other_nodes_from_each_wait(until, wait):
    job = until(by_target, TWO_NODES, "in_each_wait", wait)
    assert job.report["per_rank"][1]["served"] >= by_target(job)


@pytest.mark.core
@pytest.mark.parametrize("env", [MALLOC, {**DYNAMIC, **THREADS}], ids=["malloc", "dynamic"])
def test_it_serves_its_private_memory_for_a_neighbour(until, env):
    until(by_target, ONE_NODE, "in_each_wait", "barrier", env=env)


@pytest.mark.parametrize("collective", ["allreduce", "reduce", "bcast"])
@pytest.mark.parametrize("layout, env", [(TWO_NODES, {}), (ONE_NODE, MALLOC)], ids=["two", "one"])
def test_it_comes_to_serve_before_its_collectives(until, layout, env, collective):
    until(by_target, layout, "in_collectives", collective, env=env)


def messages_per_operation(job):
    origin = job.report["per_rank"][0]
    return origin["messages"] / sum(origin["operations"].values())


def test_a_short_burst_that_a_flush_follows_is_one_message(until):
    until(lambda job: messages_per_operation(job) < 0.8, TWO_NODES, "short_bursts", "recv")


def test_a_medium_operation_is_pipelined(until):
    until(lambda job: messages_per_operation(job) > 1.4, TWO_NODES, "medium_operations", "recv")


def test_it_copies_long_pieces_for_a_neighbour(until):
    until(by_target, ONE_NODE, "medium_operations", "recv", env=MALLOC)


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
    cases = "a_receive_is_as_it_was,barriers_match,in_collectives"
    if not (MPI.is_intel and env):  # where the callback comes late, with or without Wraith
        cases += ",a_barrier_in_a_delete_callback"
    collective = "allreduce" if env else "reduce"
    if not MPI.is_open_mpi and MPI.release >= (5,):  # it can lose a receive from any source
        env = {**env, "TEST_NAME_SOURCE": 1}
    served(MIXED, "waiting_target", cases, collective, env=env)


@on(ONE_NODE, TWO_NODES)
def test_a_bad_address_is_the_origins_error(until, layout):
    until(by_target, layout, "memory_that_it_may_not_touch", "barrier", env=DYNAMIC)


@on(ONE_NODE, TWO_NODES)
@pytest.mark.parametrize("env", [{}, DYNAMIC], ids=["created", "attached"])
def test_so_is_memory_that_has_left_its_window(until, layout, env):
    linux = tuple(map(int, re.findall(r"\d+", platform.release())[:2]))
    if linux >= (6, 11):
        env = {**env, "TEST_PROTECTED": 1}
    # The MPI library would get this window at once.
    if MPI.puts_may_need_no_target:
        env = {**env, "WRAITH_HOST_RMA": 0}
    until(by_target, layout, "memory_that_goes_missing", "recv", env=env)


@pytest.mark.parametrize("env", [{}, ONLY_GHOSTS], ids=["any", "ghost"])
def test_an_unlock_overtakes_nothing(served, env):
    served(TWO_NODES, "waiting_target", "an_unlock_overtakes_nothing", env=env)
