"""Counted writes, counters, multicasts and channels."""

import pytest
from launch import MIXED, ONE_NODE, TWO_GHOSTS, TWO_NODES, Layout, each_case, flavoured, on

THREE_NODES = Layout("three_nodes", nodes=3, ranks=2, ghosts=2, by_node_size=True)
COUNTING_MESSAGES = ["ten_from_one_rank", "a_thousand_channels_at_once"]


@on(ONE_NODE, TWO_NODES)
@each_case("counted")
def test_counted_writes(served, layout, case):
    served(layout, "counted", case)


@pytest.mark.core
@pytest.mark.parametrize(
    "case", ["writes_keep_their_order", "arrival_needs_no_call", "many_origins_on_one_counter"]
)
def test_both_routes_at_once(served, case):
    served(TWO_GHOSTS, "counted", case)


@on(MIXED)
@each_case("counters")
def test_counters(served, layout, case):
    served(layout, "counters", case)


@on(ONE_NODE, TWO_NODES)
@each_case("counted_threads")
def test_threads(served, layout, case):
    served(layout, "counted_threads", case)


@each_case("multicast", besides=COUNTING_MESSAGES)
def test_multicasts_and_channels(served, case):
    served(TWO_GHOSTS, "multicast", case)


@flavoured
@pytest.mark.parametrize(
    "name, case",
    [
        ("counted", "every_length"),
        ("multicast", "derived_datatypes"),
        ("multicast", "channels_repeat"),
    ],
)
def test_other_flavours(served, flavour, layout, name, case):
    served(layout, name, case, env={"TEST_FLAVOUR": flavour})


@pytest.mark.parametrize("longs", [pytest.param(1, marks=pytest.mark.core), 20000])
def test_a_multicast_sends_one_message_to_each_node(served, longs):
    report = served(THREE_NODES, "multicast", "ten_from_one_rank", longs).report
    assert [rank["messages"] for rank in report["per_rank"]] == [10 * 2, 0, 0, 0, 0, 0]


def test_channels_that_start_together_share_messages(served):
    report = served(TWO_NODES, "multicast", "a_thousand_channels_at_once").report
    assert all(0 < rank["messages"] <= 1000 / 50 for rank in report["per_rank"])
