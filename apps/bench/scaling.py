#!/usr/bin/env python3
"""Runs each case of `wraith-bench patterns` in a job of its own at several sizes, and prints the
messages and memory in the jobs' reports as Markdown tables."""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, Callable, Dict

Report = Dict[str, Any]

PATTERNS = ["window", "neighbours", "all-to-all", "multicast", "reduction", "mesh"]


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number above 0")
    return int(text)


def counts(text: str) -> list[int]:
    return [count(word) for word in text.split(",")]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("prefix", type=Path, help="where Wraith is installed")
    add("--ranks", type=counts, default="8,16,32,64", help="sizes of job")
    add("--per-node", type=count, default=8, help="ranks on each simulated node")
    add("--iterations", type=count, default=10, help="rounds of each pattern")
    add("--timeout", type=count, default=300, help="seconds that a job may take")
    options = parser.parse_args()
    if not (options.prefix / "bin/wraith-run").exists():
        parser.error(f"{options.prefix} has no bin/wraith-run")
    return options


def run_job(options: argparse.Namespace, ranks: int, pattern: str, iterations: int) -> Report:
    """wraith-bench checks the data, and fails if it is wrong."""
    tools, nodes = options.prefix / "bin", -(-ranks // options.per_node)
    print(f"{pattern}: {ranks} ranks, {nodes} nodes", file=sys.stderr)
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        command = ["env", "WRAITH_RANKS_SERVE=0", "timeout", options.timeout]
        command += [tools / "wraith-run", "-n", ranks]
        command += ["--simulate-nodes", nodes, f"--report={report}", tools / "wraith-bench"]
        command += ["patterns", "--pattern", pattern, "--iterations", iterations]
        done = subprocess.run([str(word) for word in command], capture_output=True, text=True)
        if done.returncode == 124:
            sys.exit(f"scaling.py: stopped after {options.timeout} s. Raise --timeout.")
        if done.returncode != 0:
            sys.exit(f"scaling.py: exit status {done.returncode}:\n{done.stderr}")
        if f" {pattern} " not in done.stdout:
            sys.exit(f"scaling.py: Wraith did not serve the window:\n{done.stderr}")
        return dict(json.loads(report.read_text()))


def measure(options: argparse.Namespace, ranks: int, pattern: str) -> Report:
    """A window with collectives ends with one more, which the difference of two jobs leaves out."""
    report = run_job(options, ranks, pattern, options.iterations)
    if pattern in ("reduction", "mesh"):
        longer = run_job(options, ranks, pattern, 2 * options.iterations)
        for table, key in ("per_rank", "messages"), ("per_ghost", "parcels"):
            for row, longer_row in zip(report[table], longer[table]):
                row[key] = longer_row[key] - row[key]
    return report


def figures(iterations: int) -> dict[str, Callable[[Report], float]]:
    def column(report: Report, table: str, key: str) -> list[float]:
        return [row[key] for row in report[table]]

    return {
        "operations between nodes, a round": lambda r: (
            r["operations"]["ghost"] + r["operations"]["target"]
        )
        / iterations,
        "messages from ranks to ghosts, a round": (
            lambda r: sum(column(r, "per_rank", "messages")) / iterations
        ),
        "parcels between ghosts, a round": (
            lambda r: sum(column(r, "per_ghost", "parcels")) / iterations
        ),
        "bytes of tables, fullest rank": lambda r: max(column(r, "per_rank", "table_bytes")),
        "peak resident MiB, fullest ghost": (
            lambda r: max(column(r, "per_ghost", "peak_resident_bytes")) / 2**20
        ),
    }


def main() -> None:
    options = parse_options()
    reports = {
        pattern: [measure(options, ranks, pattern) for ranks in options.ranks]
        for pattern in PATTERNS
    }
    for title, figure in figures(options.iterations).items():
        print(f"| {title} |", " | ".join(f"{ranks} ranks" for ranks in options.ranks), "|")
        print("|---" * (1 + len(options.ranks)) + "|")
        for pattern, row in reports.items():
            print(f"| {pattern} |", " | ".join(f"{round(figure(r), 1):g}" for r in row), "|")
        print()


if __name__ == "__main__":
    main()
