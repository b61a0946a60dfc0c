"""Seeded random RMA programs against a sequential model."""

import os

import pytest
from launch import MIXED, NODE_SIZE, ONE_NODE, TWO_GHOSTS, TWO_NODES, on

# For a longer search: TEST_SEEDS=100 pytest test/rma/test_model.py
SEEDS = range(int(os.environ.get("TEST_SEEDS", 2)))
LAYOUTS = [ONE_NODE, TWO_NODES, NODE_SIZE, MIXED, TWO_GHOSTS]


@on(*LAYOUTS)
@pytest.mark.parametrize("seed", SEEDS)
def test_random_program(served, layout, seed):
    served(layout, "model", "random_program", seed * len(LAYOUTS) + LAYOUTS.index(layout))


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_random_program_without_combining(served, seed):
    served(MIXED, "model", "random_program", 10**6 + seed, env={"WRAITH_COMBINE": 0})
