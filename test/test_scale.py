"""What must not grow with the job, and a job of 64 ranks."""

import pytest
from launch import MIXED, TWO_NODES, Layout, all_cases

LAZY = {"WRAITH_EAGER_LOCKS": 1}


def test_lazy_locks(served):
    served(MIXED, "lazy_locks", all_cases("lazy_locks"), env=LAZY)


def test_programs_mean_the_same_with_lazy_locks(served):
    served(MIXED, "passive", "exclusive_locks_exclude,no_check_and_empty_epochs", env=LAZY)


@pytest.mark.parametrize("eager_locks, locked", [(3, 1), (4, 2)])
def test_a_large_window_locks_only_the_targets_in_use(served, eager_locks, locked):
    env = {"WRAITH_EAGER_LOCKS": eager_locks}
    job = served(MIXED, "lazy_locks", "one_target_of_many", env=env)
    assert job.report["per_rank"][0]["messages"] == 10 * (1 + 2 * locked)


@pytest.mark.parametrize("uneven, bytes_per_rank", [(0, 2), (1, 24)])
def test_a_window_costs_a_few_bytes_for_each_rank(served, uneven, bytes_per_rank):
    small, large = (
        max(rank["table_bytes"] for rank in job.report["per_rank"])
        for job in (served(it, "scale", "many_windows", uneven) for it in (TWO_NODES, MIXED))
    )
    assert 0 < large - small <= 32 * (4 - 2) * bytes_per_rank


def test_64_ranks_on_8_nodes(served):
    layout = Layout("large", nodes=8, ranks=8, by_node_size=True)
    report = served(layout, "scale", "everything", timeout=300).report
    assert (report["ranks"], report["ghosts"], report["nodes"]) == (64, 8, 8)
