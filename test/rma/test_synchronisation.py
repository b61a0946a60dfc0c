"""Every kind of epoch, with its asserts."""

import pytest
from launch import MIXED, ONE_NODE, all_cases, on

pytestmark = pytest.mark.core


@on(ONE_NODE, MIXED)
def test_active_target(served, layout):
    served(layout, "active", all_cases("active"))


@on(ONE_NODE, MIXED)
def test_passive_target(served, layout):
    served(layout, "passive", all_cases("passive", besides=["readers_pass_a_writer_in_the_end"]))


@pytest.mark.parametrize("target", [0, 2], ids=["near_writer", "far_writer"])
def test_a_queued_writer_does_not_keep_readers_out_for_ever(served, target):
    served(MIXED, "passive", "readers_pass_a_writer_in_the_end", target)
