"""How operations travel to the ghosts: combining, priority, flow control and a hot target."""

import pytest
from launch import MIXED, MPI, NO_THREAD, NOTHING_EAGER, SANITIZER, TWO_NODES, Layout, all_cases

pytestmark = pytest.mark.only_ghosts

THREE_NODES = Layout("three_nodes", nodes=3, ranks=1)
THREE_GHOSTS = Layout("three_ghosts", nodes=2, ranks=4, ghosts=3)
MIB = 1 << 20
UNAIDED = {**NOTHING_EAGER, **NO_THREAD}


@pytest.mark.core
def test_combining(served):
    apart = ["ten_thousand_of_each_call", "one_refusal_in_a_burst", "a_stream_of_local_flushes"]
    served(MIXED, "combining", all_cases("combining", besides=apart))


@pytest.mark.parametrize("combine, fewest, most", [(1, 6, 60000 // 50), (0, 60000, 60000)])
def test_short_operations_share_messages(served, combine, fewest, most):
    env = {"WRAITH_COMBINE": combine}
    job = served(TWO_NODES, "combining", "ten_thousand_of_each_call", env=env)
    assert fewest <= job.report["per_rank"][0]["messages"] <= most


def test_a_stream_of_local_flushes_is_combined_only_if_a_thread_will_send_its_end(served):
    job = served(TWO_NODES, "combining", "a_stream_of_local_flushes", env=NO_THREAD)
    assert job.report["per_rank"][0]["messages"] >= 20000
    jobs = (served(TWO_NODES, "combining", "a_stream_of_local_flushes") for _ in range(10))
    assert SANITIZER or any(job.report["per_rank"][0]["messages"] < 10000 for job in jobs)


@pytest.mark.parametrize("combine", [0, 1])
def test_one_refusal_in_a_burst(served, combine):
    env = {"TEST_FLAVOUR": "dynamic", "WRAITH_COMBINE": combine}
    served(MIXED, "combining", "one_refusal_in_a_burst", env=env)


def test_urgent_traffic_overtakes_bulk(served):
    served(TWO_NODES, "priority", all_cases("priority"))


@pytest.mark.parametrize(
    "layout, case",
    [
        (TWO_NODES, "long_operations_return_at_once"),
        (TWO_NODES, "every_completion_sends_what_waits"),
        pytest.param(THREE_NODES, "past_a_stopped_ghost", marks=pytest.mark.core),
        (MIXED, "past_an_origin_that_takes_no_answers"),
    ],
    ids=str,
)
def test_flow_control(served, layout, case):
    served(layout, "flow", case)


@pytest.mark.core
def test_a_half_sent_message_holds_up_no_other_origin(served):
    served(MIXED, "flow", "past_messages_that_need_their_sender", env=UNAIDED, timeout=30)


@pytest.mark.skipif(MPI.is_intel, reason="this MPI sends a chunk without its receiver's help")
def test_flow_control_bounds_what_a_ghost_starts(served):
    served(TWO_NODES, "flow", "an_origin_holds_four_of_a_ghosts_buffers", env=UNAIDED)


def test_a_flood_leaves_the_ghosts_memory_bounded(served):
    light, flooded = (served(MIXED, "flow", "flood", n).report["per_ghost"][1] for n in (1, 200))
    assert flooded["bytes"] > 500 * MIB
    assert light["peak_resident_bytes"] > 0
    assert flooded["peak_resident_bytes"] < light["peak_resident_bytes"] + 32 * MIB


def hot_node(served, case, light_requests):
    ghosts = served(THREE_GHOSTS, "hot_target", case, light_requests).report["per_ghost"]
    return [ghost for ghost in ghosts if ghost["node"] == 1]


def test_the_ghosts_at_work_follow_the_load(served):
    light = [ghost["requests"] for ghost in hot_node(served, "light", 400)]
    assert sorted(light) == [0, 0, 400]

    siblings = hot_node(served, "heavy_then_light", 4000)
    home = siblings.pop(light.index(400))
    moved = sum(ghost["bytes"] for ghost in siblings)
    assert moved > home["bytes"] / 10
    # The heavy phase has two requests for each 256 KiB, so any more are the light phase's. An
    # origin that never went back would leave 1000.
    assert sum(ghost["requests"] for ghost in siblings) - 2 * moved / (MIB / 4) < 800
