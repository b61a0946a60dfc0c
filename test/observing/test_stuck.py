"""WRAITH_STUCK_SECONDS. The program itself awaits each message."""

import re

import pytest
from launch import ONE_NODE, TWO_NODES, all_cases, on

pytestmark = pytest.mark.only_ghosts


@on(ONE_NODE, TWO_NODES)
def test_each_wait_says_what_it_is_for(served, layout, tmp_path):
    cases = all_cases("stuck", besides=["stopped_ghost"] if layout.nodes == 1 else [])
    served(layout, "stuck", cases, env={"WRAITH_STUCK_SECONDS": ".1"})
    times = re.findall(r"has waited (\S+) s", (tmp_path / "messages").read_text())
    assert min(map(float, times)) >= 0.1


def test_waits_are_silent_unless_asked(served):
    assert served(TWO_NODES, "passive", "conflicting_locks_wait").stderr == ""
