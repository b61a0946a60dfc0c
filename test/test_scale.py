"""What must not grow with the job, and a job of 64 ranks."""

import pytest
from launch import MIXED, Layout, each_case

LAZY = {"WRAITH_EAGER_LOCKS": 1}
EIGHT_RANKS = Layout("eight_ranks", nodes=2, ranks=4)


@each_case("lazy_locks", besides=["one_target_of_many"])
def test_lazy_locks(served, case):
    served(MIXED, "lazy_locks", case, env=LAZY)


@pytest.mark.parametrize("case", ["exclusive_locks_exclude", "no_check_and_empty_epochs"])
def test_programs_mean_the_same_with_lazy_locks(served, case):
    served(MIXED, "passive", case, env=LAZY)


@pytest.mark.parametrize("eager_locks, locked", [(7, 1), (8, 4)])
def test_a_large_window_locks_only_the_targets_in_use(served, eager_locks, locked):
    env = {"WRAITH_EAGER_LOCKS": eager_locks}
    job = served(EIGHT_RANKS, "lazy_locks", "one_target_of_many", env=env)
    assert job.report["per_rank"][0]["messages"] == 10 * (1 + 2 * locked)


@pytest.mark.parametrize("uneven, bytes_per_rank", [(0, 2), (1, 24)])
def test_a_window_costs_a_few_bytes_for_each_rank(served, uneven, bytes_per_rank):
    small, large = (
        max(rank["table_bytes"] for rank in job.report["per_rank"])
        for job in (served(it, "scale", "many_windows", uneven) for it in (MIXED, EIGHT_RANKS))
    )
    assert 0 < large - small <= 32 * (8 - 4) * bytes_per_rank


def test_64_ranks_on_8_nodes(served):
    layout = Layout("large", nodes=8, ranks=8, by_node_size=True)
    report = served(layout, "scale", "everything", timeout=300).report
    assert (report["ranks"], report["ghosts"], report["nodes"]) == (64, 8, 8)
