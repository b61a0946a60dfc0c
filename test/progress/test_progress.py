"""Operations complete against a target that stays out of MPI. A failure shows as a timeout."""

import json
from collections import Counter

import pytest
from launch import MIXED, NO_THREAD, ONE_NODE, TWO_NODES, all_cases, on

pytestmark = pytest.mark.core

FIRST_GHOST = 2  # in the trace, which counts processes from 1


@on(ONE_NODE, TWO_NODES, MIXED)
def test_progress(served, layout):
    served(layout, "progress", all_cases("progress"))


@pytest.mark.parametrize("longs", [1, 2048], ids=["held", "queued"])
@pytest.mark.only_ghosts
def test_puts_arrive_while_their_origin_is_blocked(served, longs):
    served(TWO_NODES, "blocked_origin", "every_kind_of_call", longs, env=NO_THREAD, timeout=20)


@pytest.mark.parametrize("env", [{}, {"TEST_THREADS": 1}], ids=["single", "multiple"])
@pytest.mark.only_ghosts
def test_a_callback_calls_mpi_from_inside_our_progress(served, env):
    served(TWO_NODES, "blocked_origin", "an_operator_calls_mpi", env=env, timeout=20)


@pytest.mark.parametrize("doorbell", [1, 0])
@pytest.mark.only_ghosts
def test_a_ghost_sleeps_and_is_woken(served, tmp_path, doorbell):
    """Its timer would wake it too, so the trace must show the rings that end the silences."""
    trace = tmp_path / "trace.json"
    env = {"WRAITH_TRACE": trace, "WRAITH_DOORBELL": doorbell}
    served(TWO_NODES, "progress", "after_silences", env=env)
    events = json.loads(trace.read_text())["traceEvents"]
    # The first ghost is the one that serves the program's operations.
    names = Counter(event["name"] for event in events if event["pid"] == FIRST_GHOST)
    assert names["asleep"] > 0
    assert names["asleep until rung"] >= 2 if doorbell else "asleep until rung" not in names


@pytest.mark.only_ghosts
def test_the_doorbell_is_only_a_speed_up(served):
    served(
        TWO_NODES,
        "progress",
        all_cases("progress", besides=["every_operation", "lock_changes_hands"]),
        env={"WRAITH_DOORBELL": 0},
    )
