"""The ghosts' reduction and all-to-all."""

import math

import pytest
from launch import Layout, all_cases, flavoured, on

GHOSTLESS = Layout("ghostless", nodes=1, ranks=5, ghosts=0)
UNEVEN = Layout("uneven", nodes=3, ranks=2, by_node_size=True, short_by=1)
WIDE = Layout("wide", nodes=2, ranks=3, ghosts=2)
COUNTING_MESSAGES = ["ten_sums", "ten_exchanges"]


def single_ranks(nodes):
    return Layout(f"{nodes}_nodes", nodes=nodes, ranks=1, by_node_size=True)


def messages_between_ghosts(job):
    return [ghost["parcels"] for ghost in job.report["per_ghost"]]


@on(GHOSTLESS, UNEVEN)
def test_collectives(served, layout):
    served(layout, "collectives", all_cases("collectives", besides=COUNTING_MESSAGES))


@pytest.mark.core
def test_nodes_that_cut_across_the_tree(served):
    served(WIDE, "collectives", "any_order_of_arrival_and_no_call,shuffled_subcommunicators")


@flavoured
def test_other_flavours(served, flavour, layout):
    served(layout, "collectives", "in_place", env={"TEST_FLAVOUR": flavour})


@on(single_ranks(6))
def test_a_reduction_sends_two_messages_for_each_node_but_one(served, layout):
    sent = messages_between_ghosts(served(layout, "collectives", "ten_sums"))
    # An eleventh closes the window.
    assert sum(sent) == 11 * 2 * (layout.nodes - 1)


@on(*map(single_ranks, [5, 7, 10]))
def test_an_all_to_all_follows_the_mesh(served, layout):
    sent = messages_between_ghosts(served(layout, "collectives", "ten_exchanges"))
    assert min(sent) > 0
    closing = math.ceil(math.log2(layout.nodes))
    assert max(sent) <= 10 * min(2 * math.sqrt(layout.nodes), layout.nodes - 1) + closing


@on(GHOSTLESS, UNEVEN)
def test_ranks_that_disagree(served, layout):
    job = served(layout, "disagreements", all_cases("disagreements"))
    # Three of the four windows that are left at the end have had surplus calls.
    assert job.stdout.count("raised ARG") == job.stdout.count("raised") == 3 * layout.world_size


@on(single_ranks(7))
def test_nodes_that_disagree_on_the_algorithm(served, layout):
    served(layout, "disagreements", "reduction_against_all_to_all")
