"""Checks and times Wraith on this node: MD, the GPU, and ghosts with cores of their own."""

from __future__ import annotations

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

from references import COMMANDS, CONFIGURATIONS, Reference
from settle_in import settle_in, with_own_loader

ROOT = Path(__file__).resolve().parents[1]
SYSTEMS = ROOT / "systems"
SECONDS = 470


class Failed(Exception):
    pass


class Skipped(Exception):
    pass


@dataclass
class Visit:
    options: argparse.Namespace
    folder: Path
    deadline: float

    def run(self, command: Sequence[object], quiet: bool = False) -> str:
        """Returns the output. `timeout` signals a whole process group, so no rank outlives it."""
        left = self.deadline - time.monotonic()
        if left < 1:
            raise Failed("no time was left")
        words = ["timeout", "--kill-after=3", f"{left:.0f}", *map(str, command)]
        lines = []
        with subprocess.Popen(
            words,
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ) as process:
            for line in process.stdout or []:
                lines.append(line)
                print("" if quiet else line, end="")
        if process.returncode != 0:
            print(*lines[-20:] if quiet else [], sep="", end="")
            late = time.monotonic() > self.deadline - 1
            raise Failed("it ran out of time" if late else f"exit status {process.returncode}")
        return "".join(lines)

    def md(self, ranks: int, *arguments: object) -> str:
        return self.run(["wraith-run", "-n", ranks, "wraith-md", *arguments], quiet=True)

    def need_systems(self) -> None:
        if not SYSTEMS.is_dir():
            raise Skipped("the bundle has no test systems")


def machine(visit: Visit) -> None:
    """the processor and the GPU"""
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(f"{visit.options.cores} cores of {model[1] if model else os.uname().machine}")
    visit.run(["wraith-run", "--version"])
    if shutil.which("nvidia-smi"):
        visit.run(["nvidia-smi", "--query-gpu=name,driver_version,memory.total", "--format=csv"])


def kernels(visit: Visit) -> None:
    """every kernel against the reference kernel, then their times"""
    choice = ["--sample", "fixed"] if visit.options.small else ["--bench"]
    visit.run(["wraith-md-kernels", "--check", *choice, "--gpu", visit.options.gpu])


def sanitizer(visit: Visit) -> None:
    """the CUDA kernels under compute-sanitizer"""
    if visit.options.gpu != "cuda" or not shutil.which("compute-sanitizer"):
        raise Skipped("it needs --gpu cuda, and compute-sanitizer on the PATH")
    alone = ["wraith-md-kernels", "--kernel", "none", "--sample", "switch"]
    with_mesh = ["wraith-md", "--demo", 3000, "--steps", 22, "--outputEnergies", 11]
    for tool in ("memcheck", "racecheck", "initcheck", "synccheck"):
        for program in (alone, with_mesh):
            command = ["compute-sanitizer", "--tool", tool, "--error-exitcode", 1, *program]
            summary = visit.run([*command, "--gpu", "cuda"], quiet=True).splitlines()[-1]
            print(f"{tool:10} {program[0]:18} {summary.lstrip('= ')}")


def references(visit: Visit) -> None:
    """energies and forces of real systems, as the worst error over its limit"""
    visit.need_systems()
    gpu, wrong = visit.options.gpu, []
    layouts = list(dict.fromkeys([(1, "off"), (1, gpu), (2, gpu)]))
    print(f"{'':20}", *(f"{f'-n {ranks} --gpu {choice}':>18}" for ranks, choice in layouts))
    for name in CONFIGURATIONS[: 3 if visit.options.small else None]:
        reference, folder = Reference(SYSTEMS, name), visit.folder / name
        folder.mkdir(parents=True)
        reference.link_inputs(folder)
        (folder / "run.namd").write_text(f"{reference.config.read_text()}\n{COMMANDS}\n")
        worst = []
        for ranks, choice in layouts:
            log = visit.md(ranks, "--gpu", choice, folder / "run.namd")
            worst.append(max(reference.errors(log, folder).values()))
            wrong += [f"{term} of {name}" for term in reference.misses(log, folder)]
        print(f"{name:20}", *(f"{error:18.3f}" for error in worst))
    if wrong:
        raise Failed(", ".join(wrong))


def speed(visit: Visit) -> None:
    """DHFR and ApoA1, with and without the GPU"""
    if visit.options.small or not SYSTEMS.is_dir():
        water = ["--demo", 1536, "--steps", 2] if visit.options.small else ["--demo", 100_000]
        for choice in dict.fromkeys(["off", visit.options.gpu]):
            log = visit.md(1, *water, "--threads", visit.options.cores, "--gpu", choice)
            print(f"water, --gpu {choice}:", *re.findall(r"whole step +(\S+)", log), "ms per step")
        return
    command = [*with_own_loader(ROOT, "python3"), "-uB", ROOT / "scripts/benchmark.py", "offload"]
    command += ["--prefix", ROOT, "--systems", SYSTEMS, "--gpu", visit.options.gpu]
    repeats = 3 if visit.options.cores >= 8 else 1
    visit.run([*command, "--cores", visit.options.cores, "--repeats", repeats])


def ghosts(visit: Visit) -> None:
    """RMA between two simulated nodes, whose ghosts have cores of their own if there are four"""
    names = ["latency", "bandwidth", "busy-target", "get-compute-update", "ping-pong"]
    names += ["message-rate", "large-transfer"]
    visit.run(
        ["wraith-bench", "compare", "--nodes", 2, *names[: 1 if visit.options.small else None]]
    )


# The sanitizer may slow a kernel a hundredfold, so it gets the time that the others leave.
STAGES = {job.__name__: job for job in (machine, kernels, references, speed, ghosts, sanitizer)}


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="run",
        description=__doc__,
        epilog="\n".join(f"{name:11} {job.__doc__}" for name, job in STAGES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("stages", nargs="*", metavar="STAGE", help="only these; see below")
    add("--gpu", choices=["cuda", "opencl", "off"], default="cuda", help="the back end (cuda)")
    add("--cores", type=int, default=len(os.sched_getaffinity(0)), help="to use (all)")
    add("--small", action="store_true", help="small cases only, to try the bundle out")
    options = parser.parse_args()
    for name in set(options.stages) - set(STAGES):
        parser.error(f"there is no stage '{name}'")
    if options.cores < 1:
        parser.error("--cores must be at least 1")
    return options


def main() -> None:
    options, start, verdicts = parse(), time.monotonic(), {}
    sys.stdout = open(sys.stdout.fileno(), "w", buffering=1)  # noqa: SIM115
    settle_in(ROOT)
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.stages or STAGES:
            print(f"\n== {name}: {STAGES[name].__doc__} (at {time.monotonic() - start:.0f} s)")
            try:
                STAGES[name](Visit(options, Path(scratch), start + SECONDS))
                verdicts[name] = "passed"
            except Skipped as reason:
                verdicts[name] = f"skipped: {reason}"
            except Failed as reason:
                verdicts[name] = f"FAILED: {reason}"
    print(f"\n== after {time.monotonic() - start:.0f} s")
    for name, verdict in verdicts.items():
        print(f"{name:11} {verdict}")
    sys.exit(any(verdict.startswith("FAILED") for verdict in verdicts.values()))


if __name__ == "__main__":
    main()
