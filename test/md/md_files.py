"""NAMD's log and binary files, and the systems with reference answers."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from launch import REPO

SYSTEMS = Path(os.environ.get("TEST_MD_SYSTEMS", REPO.parent / "shared/md-systems"))
BONDED = ["BOND", "ANGLE", "DIHED", "IMPRP", "CROSS"]
CONFIGURATIONS = [
    *["deca-ala/run", "deca-ala/run-rigid", "ala3/run", "ala3/run-rigid", "popc/run"],
    *["popc/run-fswitch", "triclinic/run", "ubiquitin/run", "ubiquitin/run-rigid", "dhfr/run"],
    *["dhfr/run-rigid", "apoa1/run", "apoa1/run-xplor"],
]

needs_systems = pytest.mark.skipif(
    not SYSTEMS.is_dir(), reason=f"the reference systems are not in {SYSTEMS} (TEST_MD_SYSTEMS)"
)


def read_energies(log):
    """A dictionary for each ENERGY line, by the titles of the ETITLE line before it."""
    titles, lines = [], []
    for words in map(str.split, log.splitlines()):
        if words[:1] == ["ETITLE:"]:
            titles = words[1:]
        elif words[:1] == ["ENERGY:"]:
            assert len(words) == len(titles) + 1, words
            lines.append(dict(zip(titles, map(float, words[1:]))))
    return lines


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


@dataclass(frozen=True)
class Reference:
    """The answers at step 0 for one of CONFIGURATIONS."""

    name: str

    @property
    def config(self):
        return SYSTEMS / f"{self.name}.namd"

    def _beside(self, stem, ending):
        return self.config.with_name(self.config.stem.replace("run", stem) + ending)

    @property
    def facts(self):
        return json.loads(self._beside("reference", ".json").read_text())

    @property
    def forces(self):
        return np.fromfile(self._beside("forces", ".f32"), "<f4").reshape(-1, 3)

    def check_energies(self, line):
        """`line` may have CMAP in DIHED or apart. The limits are those of md-design.md."""
        expected = dict(self.facts["energies"])
        if "CROSS" not in line:
            expected["DIHED"] += expected.pop("CROSS")
        limits = {term: 1e-5 * abs(expected[term]) + 0.002 for term in BONDED if term in expected}
        limits["VDW"] = 1e-5 * abs(expected["VDW"]) + 0.002 + 2e-6 * self.facts["atoms"]
        limits["ELECT"] = limits["POTENTIAL"] = 1e-5 * abs(expected["ELECT"]) + 0.005
        errors = {term: line[term] - expected[term] for term in limits}
        assert not {term: error for term, error in errors.items() if not abs(error) <= limits[term]}

    def check_forces(self, forces):
        expected = self.forces
        errors = np.linalg.norm(forces - expected, axis=1)
        assert np.sqrt(np.mean(errors**2)) <= 0.003
        excess = errors - (0.03 + 1e-4 * np.linalg.norm(expected, axis=1))
        assert excess.max() <= 0, f"atom {excess.argmax() + 1} is off by {errors[excess.argmax()]}"
