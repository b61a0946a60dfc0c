"""Counted writes, counters, multicasts and channels."""

import pytest
from launch import MIXED, ONE_NODE, TWO_GHOSTS, TWO_NODES, Layout, all_cases, flavoured, on

THREE_NODES = Layout("three_nodes", nodes=3, ranks=2, ghosts=2, by_node_size=True)
COUNTING_MESSAGES = ["ten_from_one_rank", "a_thousand_channels_at_once"]


@on(ONE_NODE, TWO_NODES)
def test_counted_writes(served, layout):
    served(layout, "counted", all_cases("counted"))


@pytest.mark.core
def test_both_routes_at_once(served):
    served(TWO_GHOSTS, "counted", all_cases("counted", besides=["derived_datatypes"]))


@on(ONE_NODE, MIXED)
def test_counters(served, layout):
    served(layout, "counters", all_cases("counters"))


@on(ONE_NODE, TWO_NODES)
def test_threads(served, layout):
    served(layout, "counted_threads", all_cases("counted_threads"))


@pytest.mark.core
def test_multicasts_and_channels(served):
    served(TWO_GHOSTS, "multicast", all_cases("multicast", besides=COUNTING_MESSAGES))


@flavoured
@pytest.mark.parametrize(
    "name, case",
    [
        ("counted", "every_length,inside_each_epoch,without_memory"),
        ("multicast", "derived_datatypes,channels_repeat"),
    ],
    ids=["counted", "multicast"],
)
def test_other_flavours(served, flavour, layout, name, case):
    served(layout, name, case, env={"TEST_FLAVOUR": flavour})


@pytest.mark.parametrize("longs", [1, 20000])
@pytest.mark.only_ghosts
def test_a_multicast_sends_one_message_to_each_node(served, longs):
    report = served(THREE_NODES, "multicast", "ten_from_one_rank", longs).report
    assert [rank["messages"] for rank in report["per_rank"]] == [10 * 2, 0, 0, 0, 0, 0]


@pytest.mark.only_ghosts
def test_channels_that_start_together_share_messages(served):
    report = served(TWO_NODES, "multicast", "a_thousand_channels_at_once").report
    assert all(0 < rank["messages"] <= 1000 / 50 for rank in report["per_rank"])
