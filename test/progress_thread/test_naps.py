"""How often the progress thread wakes, on a clock that the test moves."""

from collections import namedtuple

import pytest
from launch import REPO, run

NONE, PERHAPS, CERTAIN = range(3)
REFUSED, IDLE, MOVED = range(3)
BUDGET, SAVINGS = 250, 256  # wake-ups a second, and in all

Naps = namedtuple("Naps", "wakeups longest_us early_us for_ever")


@pytest.fixture(scope="module")
def play(compile_once):
    naps = compile_once(REPO / "test/unit/naps.c", f"-I{REPO}/src", REPO / "src/thread/naps.c")
    return lambda *numbers: Naps(*map(int, run([naps, *numbers]).stdout.split()))


def test_an_open_request_is_looked_at_soon_and_then_seldom(play):
    naps = play(CERTAIN, IDLE, 0, 600)
    assert naps.early_us < 700
    assert naps.longest_us < 4200
    assert naps.wakeups < 600 * BUDGET


@pytest.mark.parametrize("start_every_us", [100, 10_000, 200_000])
def test_starts_that_move_nothing_stay_within_the_budget(play, start_every_us):
    """The longest nap counts half, and is itself no more than the budget."""
    assert play(CERTAIN, IDLE, start_every_us, 60).wakeups < 60 * BUDGET * 1.5 + SAVINGS


def test_a_rank_that_is_always_in_mpi_gets_only_long_naps(play):
    assert play(CERTAIN, REFUSED, 100, 1).wakeups < BUDGET


def test_a_long_transfer_is_followed_closely(play):
    assert play(CERTAIN, MOVED, 0, 5).longest_us < 100


def test_with_nothing_open_it_sleeps_for_good(play):
    naps = play(NONE, IDLE, 0, 600)
    assert naps.for_ever
    assert naps.wakeups < 60


def test_a_freed_request_is_looked_at_ever_more_seldom(play):
    naps = play(PERHAPS, IDLE, 0, 3600)
    assert not naps.for_ever
    assert naps.wakeups < 500
