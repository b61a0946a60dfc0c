"""Floods of operations between two synchronisations."""

import pytest
from launch import MIXED, TWO_NODES, all_cases, on

pytestmark = pytest.mark.only_ghosts


@on(TWO_NODES, MIXED)
def test_floods(served, layout):
    served(layout, "floods", all_cases("floods"))
