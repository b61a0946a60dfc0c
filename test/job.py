"""A finished MPI job, and what its output and its report say."""

import json
from dataclasses import dataclass
from typing import Optional


def fits_nodes(report, nodes):
    """Whether operations went between nodes exactly if there are several, whoever served them."""
    operations = report["operations"]
    far = operations["ghost"] + operations["host"]
    return far + operations["target"] > 0 if nodes > 1 else far == 0


@dataclass
class Job:
    """A finished MPI job. `report` is None if it wrote none."""

    returncode: int
    stdout: str
    stderr: str
    report: Optional[dict]

    @property
    def tally(self):
        """The program's own count of its checks, windows and operations (programs/harness.h)."""
        lines = [line for line in self.stdout.splitlines() if line.startswith("tally ")]
        assert len(lines) == 1, f"expected one tally in:\n{self.stdout}\n{self.stderr}"
        return json.loads(lines[0][len("tally ") :])

    def check_all_served(self, layout):
        """For a program that keeps no tally: nothing passed through, and each route is in use."""
        windows, operations = self.report["windows"], self.report["operations"]
        assert windows["served"] > 0
        assert windows["passed_through"] == 0
        assert operations["direct"] > 0
        assert fits_nodes(self.report, layout.nodes)
