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


def structure_files(atoms, positions, terms, lone_pairs=()):
    """small.psf and small.pdb for atoms of (type, charge, mass).

    `terms` are lists by the PSF's headings. A lone pair is (its atom and hosts, three numbers).
    """
    lines = ["PSF", "", f"{len(atoms)} !NATOM"]
    lines += [f"{n} A 1 MOL X {kind} {q:.6f} {m} 0" for n, (kind, q, m) in enumerate(atoms, 1)]
    for heading in ["NBOND", "NTHETA", "NPHI", "NIMPHI"]:
        listed = terms.get(heading, [])
        lines += ["", f"{len(listed)} !{heading}", *(" ".join(map(str, term)) for term in listed)]
    places = np.cumsum([0, *(len(members) for members, _ in lone_pairs)])
    lines += ["", f"{len(lone_pairs)} {places[-1]} !NUMLP NUMLPH"]
    for (members, (a, b, c)), place in zip(lone_pairs, places):
        lines.append(f"{len(members) - 1} {place + 1} F {a} {b} {c}")
    lines += [" ".join(map(str, members)) for members, _ in lone_pairs]
    records = [f"{'ATOM':30}{x:8.3f}{y:8.3f}{z:8.3f}  0.00  0.00" for x, y, z in positions]
    return {"small.psf": "\n".join(lines) + "\n", "small.pdb": "\n".join(records) + "\n"}
