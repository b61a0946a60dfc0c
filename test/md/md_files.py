"""NAMD's binary files, and where the systems with reference answers are."""

import os
from pathlib import Path

import numpy as np
import pytest
from launch import REPO

SYSTEMS = Path(os.environ.get("TEST_MD_SYSTEMS", REPO.parent / "shared/md-systems"))

needs_systems = pytest.mark.skipif(
    not SYSTEMS.is_dir(), reason=f"the reference systems are not in {SYSTEMS} (TEST_MD_SYSTEMS)"
)


def read_binary(path):
    """The rows of a .coor, .vel or .force file."""
    count = int(np.fromfile(path, "<i4", 1)[0])
    return np.fromfile(path, "<f8", offset=4).reshape(count, 3)


def write_binary(path, rows, order="<"):
    header = np.array(len(rows), f"{order}i4").tobytes()
    Path(path).write_bytes(header + np.asarray(rows, f"{order}f8").tobytes())


def read_cells(path):
    """The step and the numbers of each line of an .xsc or .xst file."""
    return np.loadtxt(path, ndmin=2)
