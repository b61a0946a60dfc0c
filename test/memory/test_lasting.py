"""What a job of a week needs: no leaks, and room for its children and its own teams."""

from launch import MIXED, ONE_NODE, TWO_NODES, on


@on(ONE_NODE, TWO_NODES)
def test_a_thousand_windows_need_no_more_descriptors(served, layout):
    served(layout, "lasting", "a_thousand_windows")


@on(ONE_NODE, TWO_NODES)
def test_a_hundred_thousand_cycles_leak_nothing(served, layout):
    served(layout, "lasting", "cycles_leak_nothing", 100_000, timeout=300)


def test_attribute_keys_leak_nothing(served):
    served(ONE_NODE, "lasting", "keys_leak_nothing")


def test_disjoint_communicators_allocate_at_once(served):
    served(MIXED, "lasting", "disjoint_communicators")


@on(ONE_NODE, TWO_NODES)
def test_fork_and_system(served, layout):
    assert "wraith:" not in served(layout, "lasting", "children", layout.ranks).stderr
