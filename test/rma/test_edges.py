"""Unusual but real uses: polling, awkward addresses and late callbacks."""

import pytest
from launch import ONE_NODE, TWO_NODES, Layout, Routes, all_cases, on


@on(ONE_NODE, TWO_NODES)
def test_polling(served, layout):
    served(
        layout,
        "polling",
        all_cases("polling", besides=["every_wait_sends_what_is_held", "a_put_lands_once"]),
    )


def test_a_put_lands_once(served):
    served(ONE_NODE, "polling", "a_put_lands_once")


def test_every_wait_sends_what_is_held(mpirun):
    job = mpirun(TWO_NODES, "polling", "every_wait_sends_what_is_held", timeout=30)
    assert job.report["operations"] == TWO_NODES.routes(job.tally["operations"])
    assert job.report["windows"] == {"served": 3, "passed_through": 1}


@on(ONE_NODE, TWO_NODES)
def test_addressing(served, layout):
    served(layout, "addressing", all_cases("addressing"))


@on(ONE_NODE, TWO_NODES)
@pytest.mark.parametrize("case", ["every_distance_within_a_page", "scatter_add_with_repeats"])
def test_addressing_private_memory(served, layout, case):
    served(layout, "addressing", case, env={"TEST_FLAVOUR": "malloc"})


def test_unaligned_bases_that_pass_through(mpirun):
    job = mpirun(Layout("ghostless", nodes=2, ranks=2, ghosts=0), "addressing", "unaligned_bases")
    assert job.report["operations"] == Routes(passed=8)


@on(TWO_NODES, Layout("ghostless", nodes=1, ranks=2, ghosts=0))
def test_a_callback_of_the_world_can_use_a_window(mpirun, layout):
    job = mpirun(layout, "world_callback")
    assert job.stdout == "sum 2\n"
    assert job.report["operations"] == layout.routes([[1, 0], [1, 0]])


def test_operations_complete_without_a_doorbell(served):
    served(TWO_NODES, "addressing", "every_distance_within_a_page", env={"WRAITH_DOORBELL": 0})
