"""Allocated windows: their handles, communicators and memory."""

import pytest
from launch import MIXED, ONE_NODE, TWO_GHOSTS, TWO_NODES, all_cases, on

pytestmark = pytest.mark.core


@on(ONE_NODE, TWO_NODES)
def test_windows(served, layout):
    served(layout, "windows", all_cases("windows", besides=["sub_communicators"]))


@on(ONE_NODE, MIXED, TWO_GHOSTS)
def test_sub_communicators(served, layout):
    served(layout, "windows", "sub_communicators")
