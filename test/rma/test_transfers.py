"""Contiguous transfers, from none at all to more than 2 GiB."""

import re
from pathlib import Path

import pytest
from launch import ONE_NODE, TWO_NODES, all_cases, on

GIB = 1 << 30


def available_memory():
    """Bytes that the machine has free, within the limit of our container if there is one."""
    kibibytes = re.search(r"MemAvailable: *(\d+)", Path("/proc/meminfo").read_text())[1]
    amounts = [int(kibibytes) * 1024]
    for name in "memory.max", "memory/memory.limit_in_bytes":
        limit = Path("/sys/fs/cgroup", name)
        if limit.exists() and limit.read_text().strip().isdigit():
            amounts.append(int(limit.read_text()))
    return min(amounts)


@on(ONE_NODE, TWO_NODES)
def test_transfers(served, layout):
    served(layout, "transfers", all_cases("transfers"))


@on(pytest.param(ONE_NODE, marks=pytest.mark.long), TWO_NODES)
def test_over_two_gibibytes(served, layout):
    if available_memory() < 6 * GIB:
        pytest.skip("needs 6 GiB of free memory")
    served(layout, "huge", "over_two_gibibytes", timeout=300)
