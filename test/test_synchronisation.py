"""Every kind of epoch, with its asserts."""

import pytest
from launch import MIXED, ONE_NODE, each_case, on

pytestmark = pytest.mark.core


@on(ONE_NODE, MIXED)
@each_case("active")
def test_active_target(served, layout, case):
    served(layout, "active", case)


@on(ONE_NODE, MIXED)
@each_case("passive")
def test_passive_target(served, layout, case):
    served(layout, "passive", case)
