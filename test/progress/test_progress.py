"""Operations complete against a target that stays out of MPI. A failure shows as a timeout."""

import pytest
from launch import MIXED, ONE_NODE, TWO_NODES, each_case, on

pytestmark = pytest.mark.core


@on(ONE_NODE, TWO_NODES, MIXED)
@each_case("progress")
def test_progress(served, layout, case):
    served(layout, "progress", case)


@pytest.mark.parametrize("longs", [1, 2048], ids=["held", "queued"])
def test_puts_arrive_while_their_origin_is_blocked(served, longs):
    served(TWO_NODES, "blocked_origin", "every_kind_of_call", longs, timeout=20)


def test_a_ghost_sleeps_and_is_woken(served):
    activity = served(TWO_NODES, "progress", "after_silences").report["ghost_activity"]
    assert activity["wakeups"] > 0


@each_case("progress", besides=["every_operation", "lock_changes_hands"])
def test_the_doorbell_is_only_a_speed_up(served, case):
    served(TWO_NODES, "progress", case, env={"WRAITH_DOORBELL": 0})
