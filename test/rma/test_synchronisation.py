"""Every kind of epoch, with its asserts."""

import pytest
from launch import MIXED, ONE_NODE, each_case, on

pytestmark = pytest.mark.core


@on(ONE_NODE, MIXED)
@each_case("active")
def test_active_target(served, layout, case):
    served(layout, "active", case)


@on(ONE_NODE, MIXED)
@each_case("passive", besides=["readers_pass_a_writer_in_the_end"])
def test_passive_target(served, layout, case):
    served(layout, "passive", case)


@pytest.mark.parametrize("target", [0, 2], ids=["near_writer", "far_writer"])
def test_a_queued_writer_does_not_keep_readers_out_for_ever(served, target):
    served(MIXED, "passive", "readers_pass_a_writer_in_the_end", target)
