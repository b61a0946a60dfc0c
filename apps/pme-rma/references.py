"""The systems with reference answers, and the limits within which wraith-md must meet them."""

from __future__ import annotations

import json
import math
from array import array
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BONDED = ["BOND", "ANGLE", "DIHED", "IMPRP", "CROSS"]
CONFIGURATIONS = [
    *["deca-ala/run", "deca-ala/run-rigid", "ala3/run", "ala3/run-rigid", "popc/run"],
    *["popc/run-fswitch", "triclinic/run", "ubiquitin/run", "ubiquitin/run-rigid", "dhfr/run"],
    *["dhfr/run-rigid", "apoa1/run", "apoa1/run-xplor"],
]

# After a configuration, these give what `Reference.misses` compares.
COMMANDS = "mergeCrossterms no\nrun 0\noutput onlyforces zero"


def read_energies(log: str) -> list[dict[str, float]]:
    """A dictionary for each ENERGY line, by the titles of the ETITLE line before it."""
    titles: list[str] = []
    lines = []
    for words in map(str.split, log.splitlines()):
        if words[:1] == ["ETITLE:"]:
            titles = words[1:]
        elif words[:1] == ["ENERGY:"]:
            if len(words) != len(titles) + 1:
                raise ValueError(f"{words} does not fit the titles {titles}")
            lines.append(dict(zip(titles, map(float, words[1:]))))
    return lines


def triples(code: str, data: bytes) -> list[tuple[float, ...]]:
    values = array(code, data)
    return list(zip(values[0::3], values[1::3], values[2::3]))


@dataclass(frozen=True)
class Reference:
    """The answers at step 0 for one of CONFIGURATIONS. The limits are those of md-design.md."""

    systems: Path
    name: str

    @property
    def config(self) -> Path:
        return self.systems / f"{self.name}.namd"

    def _beside(self, stem: str, ending: str) -> Path:
        return self.config.with_name(self.config.stem.replace("run", stem) + ending)

    @property
    def facts(self) -> Any:
        return json.loads(self._beside("reference", ".json").read_text())

    def link_inputs(self, folder: Path) -> None:
        for file in self.config.parent.iterdir():
            if file.suffix != ".namd" and not (folder / file.name).exists():
                (folder / file.name).symlink_to(file)

    def _energy_errors(self, line: dict[str, float]) -> dict[str, float]:
        expected = self.facts["energies"]
        limits = {term: 1e-5 * abs(expected[term]) + 0.002 for term in BONDED}
        limits["VDW"] = 1e-5 * abs(expected["VDW"]) + 0.002 + 2e-6 * self.facts["atoms"]
        limits["ELECT"] = limits["POTENTIAL"] = 1e-5 * abs(expected["ELECT"]) + 0.005
        return {term: abs(line[term] - expected[term]) / limits[term] for term in limits}

    def _force_errors(self, file: Path) -> dict[str, float]:
        forces = triples("d", file.read_bytes()[4:])
        expected = triples("f", self._beside("forces", ".f32").read_bytes())
        if len(forces) != len(expected):
            raise ValueError(f"{file} has {len(forces)} atoms, not {len(expected)}")
        errors = list(map(math.dist, forces, expected))
        limits = (0.03 + 1e-4 * math.hypot(*force) for force in expected)
        return {
            "RMS force": math.sqrt(sum(error**2 for error in errors) / len(errors)) / 0.003,
            "worst force": max(error / limit for error, limit in zip(errors, limits)),
        }

    def errors(self, log: str, folder: Path) -> dict[str, float]:
        """Each error over its limit, for a run of COMMANDS in that folder."""
        energies = self._energy_errors(read_energies(log)[0])
        return {**energies, **self._force_errors(folder / "zero.force")}

    def misses(self, log: str, folder: Path) -> dict[str, float]:
        """Those of the errors that are past their limits, or are not numbers."""
        return {name: error for name, error in self.errors(log, folder).items() if not error <= 1}
