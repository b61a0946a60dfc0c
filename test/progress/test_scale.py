"""What must not grow with the job, and jobs of up to 64 ranks."""

import pytest
from launch import MIXED, ONE_NODE, TWO_GHOSTS, TWO_NODES, Layout, all_cases, on


@on(ONE_NODE, TWO_GHOSTS, Layout("three_nodes", nodes=3, ranks=2))
def test_lock_all_holds_every_lock(served, layout):
    served(layout, "lock_all", all_cases("lock_all"))


@pytest.mark.only_ghosts
def test_lock_all_takes_one_message_for_each_node(served):
    job = served(Layout("three_nodes", nodes=3, ranks=3), "lock_all", "uncontended")
    assert job.report["per_rank"][0]["messages"] == 10 * 2 * (3 - 1)


@pytest.mark.parametrize("uneven, bytes_per_rank", [(0, 2), (1, 24)])
def test_a_window_costs_a_few_bytes_for_each_rank(served, uneven, bytes_per_rank):
    small, large = (
        max(rank["table_bytes"] for rank in job.report["per_rank"])
        for job in (served(it, "scale", "many_windows", uneven) for it in (TWO_NODES, MIXED))
    )
    assert 0 < large - small <= 32 * (4 - 2) * bytes_per_rank


@pytest.mark.parametrize("nodes, ranks", [(8, 2), pytest.param(8, 8, marks=pytest.mark.long)])
def test_many_ranks(served, nodes, ranks):
    layout = Layout("large", nodes, ranks, by_node_size=True)
    report = served(layout, "scale", "everything", timeout=300).report
    assert (report["ranks"], report["ghosts"], report["nodes"]) == (nodes * ranks, nodes, nodes)
