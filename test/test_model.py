"""Seeded random RMA programs against a sequential model."""

import os

import pytest
from launch import MIXED, NODE_SIZE, ONE_NODE, TWO_GHOSTS, TWO_NODES, on

# For a longer search: TEST_SEEDS=100 pytest test/test_model.py
SEEDS = range(int(os.environ.get("TEST_SEEDS", 2)))
LAYOUTS = [ONE_NODE, TWO_NODES, NODE_SIZE, MIXED, TWO_GHOSTS]
SETTINGS = [
    {"WRAITH_COMBINE": 0, "WRAITH_EAGER_LOCKS": 0},
    {"WRAITH_HOST_ROUTE": 1},
    {"WRAITH_HOST_ROUTE": 1, "WRAITH_EAGER_LOCKS": 0},
]


@on(*LAYOUTS)
@pytest.mark.parametrize("seed", SEEDS)
def test_random_program(served, layout, seed):
    served(layout, "model", "random_program", seed * len(LAYOUTS) + LAYOUTS.index(layout))


@pytest.mark.parametrize("settings", SETTINGS, ids=lambda settings: "+".join(settings))
@pytest.mark.parametrize("seed", SEEDS[::2])
def test_random_program_with_other_settings(served, settings, seed):
    number = 10**6 + seed * len(SETTINGS) + SETTINGS.index(settings)
    job = served(MIXED, "model", "random_program", number, env=settings)
    assert (job.report["operations"]["host"] > 0) == ("WRAITH_HOST_ROUTE" in settings)
