"""Short operations travel with the unlock, the complete or the fence that ends their epoch."""

import pytest
from launch import (
    MALLOC,
    MIXED,
    NO_THREAD,
    NOTHING_EAGER,
    ONLY_GHOSTS,
    THREADS,
    TWO_NODES,
    Layout,
    all_cases,
)

each_epoch = pytest.mark.parametrize("epoch", ["fence", "pscw", "lock"])
ROUNDS = 200
APART = ["few_messages_between_ranks", "a_fetch_into_the_window"]


def test_an_epoch_takes_one_request_besides_its_lock(served):
    report = served(TWO_NODES, "carried", "only_short_writes", "lock", env=ONLY_GHOSTS).report
    # The progress thread sends the write of a rank that has lost its core.
    assert all(2 * ROUNDS <= rank["messages"] < 2.5 * ROUNDS for rank in report["per_rank"])


@pytest.mark.parametrize("epoch", ["fence", "pscw"])
def test_the_write_stands_in_for_a_message(served, epoch):
    served(TWO_NODES, "carried", "few_messages_between_ranks", epoch, env=ONLY_GHOSTS)


@pytest.mark.core
@each_epoch
@pytest.mark.parametrize("env", [NOTHING_EAGER, {**MALLOC, **THREADS}], ids=["allocate", "malloc"])
def test_nothing_else_changes(served, epoch, env):
    cases = all_cases("carried", besides=APART)
    served(TWO_NODES, "carried", cases, epoch, env=env)


@pytest.mark.parametrize("epoch", ["fence", "pscw"])
@pytest.mark.parametrize(
    "layout", [MIXED, Layout("three_nodes", nodes=3, ranks=1, ghosts=2)], ids=str
)
def test_among_more_ranks(served, layout, epoch):
    cases = all_cases("carried", besides=[*APART, "memory_is_missing"])
    served(layout, "carried", cases, epoch)


@each_epoch
def test_nothing_is_held_without_a_thread_to_send_it(served, epoch):
    served(TWO_NODES, "carried", "the_origin_computes_first", epoch, env=NO_THREAD)


def test_a_fetch_is_delivered_before_anyone_leaves_the_fence(served):
    served(TWO_NODES, "carried", "a_fetch_into_the_window", "fence")
