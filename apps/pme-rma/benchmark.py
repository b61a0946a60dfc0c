#!/usr/bin/env python3
"""Measures wraith-md: the figures of docs/reference/md-performance.md.

Each measurement prints its result and judges nothing. Timings want a quiet machine.
"""

from __future__ import annotations

import argparse
import math
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Sequence

TIME_LIMIT = 3600  # seconds, for any one program
WATER_MASS = 18.0154 * 1.66054  # g/cm^3 times A^3


def execute(command: Sequence[object], folder: Path) -> str:
    words = [str(word) for word in command]
    # A launcher that is asked to stop takes its processes with it, and one that is killed may not.
    limit = ["timeout", "--foreground", "--verbose", "--kill-after=10", str(TIME_LIMIT)]
    done = subprocess.run([*limit, *words], cwd=folder, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"benchmark: {' '.join(words)} failed:\n{done.stderr[-2000:]}")
    return done.stdout + done.stderr


@dataclass
class Log:
    """What wraith-md printed."""

    text: str

    def numbers(self, pattern: str) -> list[float]:
        found = re.search(pattern, self.text)
        if not found:
            sys.exit(f"benchmark: the log has no line like '{pattern}'")
        return [float(group) for group in found.groups()]

    def phase(self, name: str) -> float:
        """Milliseconds per step, as the mean over ranks."""
        return self.numbers(rf"Info:   {name} +([\d.]+)")[0]

    def column(self, title: str) -> list[float]:
        lines = [line.split() for line in self.text.splitlines()]
        index = next(words for words in lines if words[:1] == ["ETITLE:"]).index(title)
        return [float(words[index]) for words in lines if words[:1] == ["ENERGY:"]]


@dataclass
class Bench:
    options: argparse.Namespace
    folder: Path

    def system(self, name: str) -> Path:
        path: Path = self.options.systems / name
        if not path.exists():
            sys.exit(f"benchmark: {path} is missing. Name the systems' folder with --systems.")
        return path

    def steps(self, usual: int) -> int:
        return int(self.options.steps or usual)

    def run(self, ranks: int, *arguments: object, launch: Sequence[object] = ()) -> Log:
        programs = self.options.prefix / "bin"
        command = [programs / "wraith-run", "-n", ranks, *launch, programs / "wraith-md"]
        command += ["--gpu", self.options.gpu, "--threads", 1, "--outputName", self.folder / "out"]
        return Log(execute([*command, *arguments], self.folder))

    def script(self, text: str) -> Path:
        path = self.folder / "script.namd"
        path.write_text(text)
        return path

    def compare(self, trials: dict[str, Callable[[], float]]) -> list[float]:
        """The median of each trial's milliseconds. They take turns, to share any slow spell."""
        rounds = [[trial() for trial in trials.values()] for _ in range(self.options.repeats)]
        for name, times in zip(trials, zip(*rounds)):
            spread = f"{min(times):.3f} to {max(times):.3f}"
            print(f"  {name:42} {statistics.median(times):9.3f} ms per step ({spread})")
        return [statistics.median(times) for times in zip(*rounds)]


def nanoseconds_per_day(milliseconds: float, femtoseconds: float) -> float:
    return 86.4 * femtoseconds / milliseconds


def dhfr_trial(bench: Bench, ranks: int, *choices: object) -> Callable[[], float]:
    arguments = [bench.system("dhfr/run-rigid.namd"), "--steps", bench.steps(1000), *choices]
    return lambda: bench.run(ranks, *arguments).phase("whole step")


def compare_speed(bench: Bench, trials: dict[str, Callable[[], float]]) -> None:
    before, after = bench.compare(trials)
    print(f"  {before / after:.3f} times as fast")


def gromacs_layouts(cores: int) -> list[str]:
    """Each split of the cores into ranks of threads, also with a quarter of the ranks for PME."""
    layouts = []
    for ranks in (count for count in range(1, cores + 1) if cores % count == 0):
        for pme in [0] if ranks == 1 else [0, max(1, ranks // 4)]:
            layouts.append(f"-ntmpi {ranks} -ntomp {cores // ranks} -npme {pme}")
    return layouts


def gromacs(bench: Bench) -> None:
    """DHFR beside GROMACS at the best of its layouts and list intervals, on the same cores"""
    gmx, cores, steps = shutil.which(bench.options.gmx), bench.options.cores, bench.steps(1000)
    if not gmx:
        sys.exit(f"benchmark: cannot find {bench.options.gmx}. Name GROMACS's program with --gmx.")
    gmx = str(Path(gmx).absolute())
    mdp, gro, top = (bench.system(f"dhfr/gromacs/dhfr.{kind}") for kind in ("mdp", "gro", "top"))
    execute([gmx, "grompp", "-f", mdp, "-c", gro, "-p", top, "-maxwarn", 1], bench.folder)
    about = execute([gmx, "--version"], bench.folder)
    print("  GROMACS", *re.findall(r"(?:GROMACS version|SIMD instructions): +(\S+)", about))

    def trial(choices: str) -> Callable[[], float]:
        command = [gmx, "mdrun", *choices.split(), "-nb", "cpu", "-nsteps", steps]
        # Its search for a better cutoff and grid would take most of so short a run.
        command += ["-notunepme", "-noconfout", "-nobackup"]
        speed = r"Performance: +([\d.]+)"
        return lambda: 86.4 * 2 / Log(execute(command, bench.folder)).numbers(speed)[0]

    def fastest(candidates: list[str]) -> list[str]:
        times = {}
        for choices in candidates:
            times[choices] = trial(choices)()
            print(f"  {choices:42} {times[choices]:9.3f} ms per step in one run", flush=True)
        return sorted(times, key=times.__getitem__)[:2]

    layouts = fastest(gromacs_layouts(cores))
    best = fastest([f"{layout} -nstlist {n}" for layout in layouts for n in (10, 20, 40, 80)])
    trials = {choices: trial(choices) for choices in best}
    *peers, own = bench.compare({**trials, f"wraith-md, {cores} ranks": dhfr_trial(bench, cores)})
    ratio = min(peers) / own
    print(f"  {nanoseconds_per_day(own, 2):.2f} ns/day, {ratio:.3f} times GROMACS's best speed")


def apoa1(bench: Bench) -> None:
    """ApoA1 at 1 fs, with PME at every step and at every fourth"""

    def trial(period: int) -> Callable[[], float]:
        arguments = [bench.system("apoa1/run.namd"), "--steps", bench.steps(200)]
        arguments += ["--fullElectFrequency", period, "--outputEnergies", 100]
        return lambda: bench.run(bench.options.cores, *arguments).phase("whole step")

    times = bench.compare({f"fullElectFrequency {period}": trial(period) for period in (1, 4)})
    print("  " + " and ".join(f"{nanoseconds_per_day(time, 1):.2f}" for time in times) + " ns/day")


def ranks(bench: Bench) -> None:
    """DHFR on one rank and on one for each core"""
    cores = bench.options.cores
    one, many = (dhfr_trial(bench, count) for count in (1, cores))
    compare_speed(bench, {"1 rank": one, f"{cores} ranks": many})


def threads(bench: Bench) -> None:
    """DHFR on one rank, with one thread and with one for each core"""
    cores = bench.options.cores
    one, many = (dhfr_trial(bench, 1, "--threads", count) for count in (1, cores))
    compare_speed(bench, {"1 thread": one, f"{cores} threads": many})


def kernels(bench: Bench) -> None:
    """DHFR with each short-range kernel that this processor can run"""
    names = execute([bench.options.prefix / "bin/wraith-md-kernels", "--list"], bench.folder)
    cores, fast = bench.options.cores, [name for name in names.split() if name != "reference"]
    bench.compare({name: dhfr_trial(bench, cores, "--kernel", name) for name in fast})


def offload(bench: Bench) -> None:
    """DHFR and ApoA1 with the device of --gpu, beside the cores alone as threads and as ranks"""
    gpu, cores = bench.options.gpu, bench.options.cores

    def trial(config: str, steps: int, ranks: int, *choices: object) -> Callable[[], float]:
        arguments = [bench.system(config), "--steps", bench.steps(steps), "--outputEnergies", 100]
        arguments += ["--threads", cores // ranks, *choices]
        return lambda: bench.run(ranks, *arguments).phase("whole step")

    for config, steps, femtoseconds in (
        ("dhfr/run-rigid.namd", 1000, 2),
        ("apoa1/run.namd", 300, 1),
    ):
        print(f" {config}")
        trials = {
            f"1 rank of {cores} threads": trial(config, steps, 1, "--gpu", "off"),
            f"{cores} ranks": trial(config, steps, cores, "--gpu", "off"),
        }
        if gpu == "off":
            bench.compare(trials)
            continue
        trials[f"1 rank of {cores} threads, --gpu {gpu}"] = trial(config, 5 * steps, 1)
        *alone, offloaded = bench.compare(trials)
        speed = nanoseconds_per_day(offloaded, femtoseconds)
        print(
            f"  {speed:.1f} ns/day, {min(alone) / offloaded:.2f} times as fast as the cores alone"
        )


def balance(bench: Bench) -> None:
    """A slab of water in a long cell, with all of PME's transforms on one rank"""
    slab = ["--demo", 12288, "--cellBasisVector1", "130 0 0", "--PMEProcessors", 1]
    for name, choice in (("without the balancer", ["--no-balance"]), ("with it", [])):
        log = bench.run(bench.options.cores, *slab, "--steps", bench.steps(1300), *choice)
        first, last = log.numbers(r"IMBALANCE ([\d.]+)% AT FIRST AND ([\d.]+)%")
        time = log.phase("whole step")
        print(f"  {name:22} imbalance {first}% at first, {last}% at last; {time:.3f} ms per step")


def compare_back_ends(bench: Bench, config: str, steps: int) -> None:
    wholes: dict[str, list[float]] = {}

    def trial(name: str, launch: list[object], exchange: str) -> Callable[[], float]:
        def measure() -> float:
            arguments = [bench.system(config), "--steps", bench.steps(steps)]
            launcher = ["--simulate-nodes", 2, *launch]
            log = bench.run(
                bench.options.cores, *arguments, "--exchange", exchange, launch=launcher
            )
            wholes.setdefault(name, []).append(log.phase("whole step"))
            return log.phase("exposed communication")

        return measure

    ways: list[tuple[str, list[object], str]] = [
        ("plain MPI", ["--plain"], "mpi"),
        ("standard RMA under Wraith", [], "mpi"),
        ("Wraith's extensions", [], "wraith"),
    ]
    times = bench.compare({way[0]: trial(*way) for way in ways})
    for (name, runs), time in zip(wholes.items(), times):
        whole = statistics.median(runs)
        print(f"  {name:42} {time / times[0]:9.3f} of plain MPI's; whole step {whole:.3f} ms")


def exposed(bench: Bench) -> None:
    """Exposed communication on two simulated nodes"""
    for config, steps in (("dhfr/run-rigid.namd", 600), ("apoa1/run.namd", 200)):
        print(f" {config}")
        compare_back_ends(bench, config, steps)


def size(bench: Bench) -> None:
    """Time and memory of the demo from ten thousand to a million atoms"""
    before: list[float] = []
    for atoms, steps in ((10_000, 1000), (100_000, 200), (1_000_000, 40)):
        log = bench.run(bench.options.cores, "--demo", atoms, "--steps", bench.steps(steps))
        now = [*log.numbers(r"(\d+) ATOMS"), log.phase("whole step")]
        now += log.numbers(r"PEAK MEMORY ([\d.]+)")
        growth = ", ".join(f"{new / old:.2f}" for new, old in zip(now, before))
        line = "  {:9.0f} atoms {:10.3f} ms per step {:8.1f} MiB".format(*now)
        print(line + (f"   (times {growth})" if growth else ""))
        before = now


def drift(bench: Bench) -> None:
    """The fitted change of ala3's total energy in 10 ps: rigid, 2 fs, constant energy"""
    for seed in range(1, bench.options.repeats + 1):
        arguments = [bench.system("ala3/run-rigid.namd"), "--steps", bench.steps(5000)]
        log = bench.run(bench.options.cores, *arguments, "--seed", seed)
        steps, totals = log.column("TS"), log.column("TOTAL")
        middle = statistics.mean(steps)
        slope = sum((step - middle) * total for step, total in zip(steps, totals))
        slope /= sum((step - middle) ** 2 for step in steps)
        print(f"  seed {seed}: {5000 * slope:+.3f} kcal/mol")


def mean_and_error(values: list[float], blocks: int = 10) -> str:
    length = len(values) // blocks
    means = [statistics.mean(values[i * length : (i + 1) * length]) for i in range(blocks)]
    return f"{statistics.mean(means):.4f} +- {statistics.stdev(means) / math.sqrt(blocks):.4f}"


def density(bench: Bench) -> None:
    """512 TIP3P waters at 298.15 K and 1 atm, after 20 ps of melting and equilibration"""
    script = bench.script(
        "cutoff 12\nswitchdist 10\npairlistdist 14\noutputEnergies 50\n"
        "langevinPiston on\nlangevinPistonTarget 1.01325\nlangevinPistonTemp 298.15\n"
        "langevinPistonPeriod 200\nlangevinPistonDecay 100\n"
        "langevinTemp 400\nrun 2500\nlangevinTemp 298.15\nrun 7500\n"
        f"langevinDamping 1\nrun {max(500, bench.steps(100_000))}\n"
    )
    log = bench.run(bench.options.cores, "--demo", 1536, script)
    equilibrated = [index for index, step in enumerate(log.column("TS")) if step > 10_000][0]
    densities = [512 * WATER_MASS / volume for volume in log.column("VOLUME")[equilibrated:]]
    print(f"  density     {mean_and_error(densities)} g/cm^3")
    print(f"  temperature {mean_and_error(log.column('TEMP')[equilibrated:])} K")
    print(f"  pressure    {mean_and_error(log.column('GPRESSURE')[equilibrated:])} bar")


MEASUREMENTS = {
    job.__name__: job
    for job in (
        gromacs,
        apoa1,
        ranks,
        threads,
        kernels,
        offload,
        balance,
        exposed,
        size,
        drift,
        density,
    )
}


def positive(word: str) -> int:
    if int(word) < 1:
        raise ValueError(word)
    return int(word)


def folder(word: str) -> Path:
    return Path(word).resolve()


def main() -> None:
    repository = Path(__file__).resolve().parents[2]
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="\n".join(f"{name:9} {job.__doc__}" for name, job in MEASUREMENTS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("measurements", nargs="+", choices=MEASUREMENTS, metavar="MEASUREMENT", help="see below")
    add("--prefix", type=folder, default=repository / "build/prefix", help="where Wraith is")
    systems = repository.parent / "shared/md-systems"
    add("--systems", type=folder, default=systems, help="the folder with dhfr, apoa1 and ala3")
    add("--gmx", default="gmx", help="GROMACS's program")
    add("--gpu", default="off", help="as for wraith-md (off)")
    add("--cores", type=positive, default=2, help="ranks, or GROMACS's threads (2)")
    add("--repeats", type=positive, default=3, help="runs for each median (3)")
    add("--steps", type=positive, help="in place of each measurement's own number")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.measurements:
            print(f"{MEASUREMENTS[name].__doc__}:", flush=True)
            MEASUREMENTS[name](Bench(options, Path(scratch)))


if __name__ == "__main__":
    main()
