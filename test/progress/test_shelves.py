"""The long list of a datatype that is used again and again goes to its target only once."""

import pytest
from launch import DYNAMIC, MALLOC, NO_THREAD, NOTHING_EAGER, TWO_NODES, Layout


@pytest.mark.parametrize("env", [{}, NO_THREAD], ids=["any", "ghost"])
def test_an_operation_then_takes_one_message(served, env):
    origin = served(TWO_NODES, "shelves", "one_type", env=env).report["per_rank"][0]
    # With its list, each of the 200 would take 17.
    assert origin["messages"] - origin["recalls"] < 300


@pytest.mark.core
@pytest.mark.parametrize("env", [NOTHING_EAGER, DYNAMIC], ids=["allocate", "dynamic"])
def test_lists_take_turns(served, env):
    served(TWO_NODES, "shelves", "many_types", env=env)


def test_a_target_runs_out_of_room(served):
    layout = Layout("three_origins", nodes=2, ranks=3, short_by=2)
    ranks = served(layout, "shelves", "the_shelves_fill_up", env=MALLOC).report["per_rank"]
    # With its list, each of the 60 operations takes 36. Some lists find a shelf, and some do not.
    assert 20 * 36 < sum(rank["messages"] - rank["recalls"] for rank in ranks) < 60 * 36
