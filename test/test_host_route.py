"""Contiguous puts and gets by the host's RMA, aimed at the ghost's mapping."""

import pytest
from launch import MIXED, ONE_NODE, TWO_GHOSTS, TWO_NODES

FORCED = {"WRAITH_HOST_ROUTE": 1}


def between_nodes(job):
    """The routes that operations took between nodes."""
    return {route for route in ("ghost", "host") if job.report["operations"][route]}


@pytest.mark.parametrize(
    "flavour, layout, route",
    [
        pytest.param("allocate", TWO_NODES, "host", marks=pytest.mark.core),
        ("alloc_mem", TWO_GHOSTS, "host"),
        ("malloc", TWO_NODES, "ghost"),
        ("dynamic", TWO_NODES, "ghost"),
    ],
    ids=str,
)
def test_contiguous_transfers(served, flavour, layout, route):
    env = {**FORCED, "TEST_FLAVOUR": flavour}
    job = served(layout, "host_route", "contiguous_transfers", env=env)
    assert job.report["host_route"] is True
    assert between_nodes(job) == {route}
    assert sum(ghost["bytes"] for ghost in job.report["per_ghost"]) == job.report["bytes"]["ghost"]


def test_everything_else_is_left_to_the_ghosts(served):
    job = served(TWO_NODES, "host_route", "everything_else", env=FORCED)
    assert between_nodes(job) == {"ghost"}


@pytest.mark.parametrize(
    "layout, name, case",
    [
        (TWO_NODES, "host_route", "ranges_are_still_checked"),
        (TWO_NODES, "transfers", "units_differ_by_rank,zero_sizes,between_windows"),
        (TWO_NODES, "requests", "every_completion_call"),
        (TWO_NODES, "progress", "every_operation"),
        (TWO_NODES, "threads", "one_epoch_for_all"),
        (MIXED, "progress", "lock_changes_hands"),
        (TWO_NODES, "passive", "unlock_follows_the_data"),
    ],
    ids=str,
)
def test_programs_mean_the_same(served, layout, name, case):
    assert "host" in between_nodes(served(layout, name, case, env=FORCED))


def test_one_machine_leaves_it_off(served):
    job = served(TWO_NODES, "ring", env={"WRAITH_HOST_ROUTE": "auto"})
    assert job.report["host_route"] is False


def test_operations_follow_the_probe(served):
    job = served(TWO_NODES, "ring", env={"WRAITH_HOST_ROUTE": "probe"})
    assert job.report["operations"]["host"] == (2 if job.report["host_route"] else 0)


def test_one_node_has_no_use_for_it(served):
    assert not between_nodes(served(ONE_NODE, "ring", env=FORCED))


def test_windows_that_lie_side_by_side(served):
    assert between_nodes(served(TWO_NODES, "scale", "many_windows", 0, env=FORCED)) == {"host"}
