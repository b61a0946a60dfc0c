"""Allocated windows: their handles, communicators and memory."""

import pytest
from launch import MIXED, ONE_NODE, TWO_GHOSTS, TWO_NODES, each_case, on

pytestmark = pytest.mark.core


@on(ONE_NODE, TWO_NODES)
@each_case("windows", besides=["sub_communicators"])
def test_windows(served, layout, case):
    served(layout, "windows", case)


@on(ONE_NODE, MIXED, TWO_GHOSTS)
def test_sub_communicators(served, layout):
    served(layout, "windows", "sub_communicators")
