"""The order of one origin's operations, and windows that lie over the same memory."""

import os

import pytest
from launch import MIXED, NOTHING_EAGER, ONE_NODE, ONLY_GHOSTS, TWO_GHOSTS, TWO_NODES, on

# For a longer search: TEST_SEEDS=100 pytest test/rma/test_order.py
SEEDS = range(int(os.environ.get("TEST_SEEDS", 1)))
SHAPES = [
    (ONE_NODE, "allocate", {}),
    (TWO_NODES, "allocate", {}),
    (TWO_NODES, "allocate", NOTHING_EAGER),
    (TWO_NODES, "malloc", {}),
    (TWO_NODES, "allocate", ONLY_GHOSTS),
    (TWO_NODES, "allocate", {**NOTHING_EAGER, **ONLY_GHOSTS}),
    (MIXED, "dynamic", {}),
    (TWO_GHOSTS, "alloc_mem", {}),
]


@pytest.mark.core
@on(ONE_NODE, TWO_NODES)
def test_a_get_follows_a_strided_put(served, layout):
    served(layout, "order", "a_get_follows_a_strided_put")


@pytest.mark.only_ghosts
def test_short_puts_that_wait_have_copied_their_data(served):
    served(TWO_NODES, "order", "short_puts_behind_a_long_get_reuse_their_buffer")


@pytest.mark.only_ghosts
def test_only_the_target_can_waive_the_order(served):
    served(TWO_NODES, "order", "only_the_target_can_waive_the_order")


@pytest.mark.core
@pytest.mark.parametrize("shape", range(len(SHAPES)))
@pytest.mark.parametrize("seed", SEEDS)
def test_random_sequences(served, shape, seed):
    layout, flavour, settings = SHAPES[shape]
    env = {"TEST_FLAVOUR": flavour, **settings}
    served(layout, "order", "random_sequences", seed * len(SHAPES) + shape, env=env)


@on(ONE_NODE, TWO_NODES)
@pytest.mark.parametrize("flavour", ["allocate", "malloc", "dynamic"])
def test_accumulates_through_two_windows(served, layout, flavour):
    served(layout, "order", "accumulates_through_two_windows", env={"TEST_FLAVOUR": flavour})
