#!/usr/bin/env python3
"""Runs wraith-ga-tensor on plain MPI, with MPICH's progress thread, and with spinning and sleeping
ghosts, over task sizes and nodes. Writes the figures as JSON, and plots them."""

from __future__ import annotations

import argparse
import importlib.util
import itertools
import json
import os
import platform
import shlex
import statistics
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Dict

Record = Dict[str, Any]

TOOLS = Path(__file__).resolve().parent
SYSTEM_PYTHON = "/usr/bin/python3"
INTERRUPTED = 130  # the exit status that a shell gives for Ctrl-C


@dataclass(frozen=True)
class Mode:
    """A way to make progress, and how it is drawn. Colour-blind readers can tell these apart."""

    label: str
    run_options: tuple[str, ...]
    settings: dict[str, str]
    colour: str
    marker: str


MODES = {
    "plain": Mode("plain MPI", ("--plain",), {}, "#666666", "s"),
    "thread": Mode(
        "progress thread", ("--plain",), {"MPIR_CVAR_ASYNC_PROGRESS": "1"}, "#E69F00", "^"
    ),
    "spinning": Mode("spinning ghosts", (), {"WRAITH_SPIN": "1"}, "#CC79A7", "D"),
    "sleeping": Mode("sleeping ghosts", (), {}, "#0072B2", "o"),
}
# Left in the caller's environment, these would turn one mode into another.
MODE_SETTINGS = ("WRAITH_", "CSP_", "MPICH_ASYNC_", "MPIR_CVAR_ASYNC_", "ARMCI_PROGRESS_")

# The parts of a rank's wall time, and their colours.
PARTS = {
    "compute": "#0072B2",
    "get": "#E69F00",
    "accumulate": "#009E73",
    "counter": "#D55E00",
    "other": "#BBBBBB",
}


class LaunchError(Exception):
    """A job gave no figures."""


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number above 0")
    return int(text)


def counts(text: str) -> list[int]:
    return sorted({count(word) for word in text.split(",")})


def duration(text: str) -> float:
    if not 0 < float(text) <= 1e6:
        raise argparse.ArgumentTypeError(f"'{text}' is not above 0 and at most a million")
    return float(text)


def mode_names(text: str) -> list[str]:
    names = text.split(",")
    if not set(names) <= set(MODES):
        raise argparse.ArgumentTypeError(f"choose among {', '.join(MODES)}, not '{text}'")
    return [name for name in MODES if name in names]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="wraith-study",
        description=__doc__,
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    add = parser.add_argument
    add("folder", nargs="?", type=Path, default="study", help="where the results go")
    add("--ranks", type=count, default=2, help="ranks in each launch")
    add("--nodes", type=counts, default="1,2", help="numbers of simulated nodes")
    add("--tiles", type=counts, default="12,16,24,32", help="tile lengths, which size the tasks")
    add("--modes", type=mode_names, default=",".join(MODES), help="what to compare")
    add("--variant", choices=["blocking", "prefetch"], default="blocking", help="how to get tiles")
    add("--seconds", type=duration, default=0.8, help="how long each launch draws tasks")
    add("--repeats", type=count, default=3, help="launches behind each median")
    add("--timeout", type=duration, default=30, help="seconds that a launch may take beyond that")
    add("--replot", action="store_true", help="only draw the folder's study.json again")
    options = parser.parse_args()
    if options.nodes[-1] > options.ranks:
        parser.error(
            f"{options.nodes[-1]} nodes need as many ranks, but --ranks is {options.ranks}"
        )
    return options


def require_matplotlib() -> None:
    if importlib.util.find_spec("matplotlib"):
        return
    # A distribution's packages are for its own interpreter, which need not be the first on PATH.
    if sys.executable != SYSTEM_PYTHON and os.access(SYSTEM_PYTHON, os.X_OK):
        probe = subprocess.run([SYSTEM_PYTHON, "-c", "import matplotlib"], capture_output=True)
        if probe.returncode == 0:
            os.execv(SYSTEM_PYTHON, [SYSTEM_PYTHON, *sys.argv])
    sys.exit("wraith-study: the plots need matplotlib. Install it (Debian: python3-matplotlib).")


def run(command: list[str], settings: dict[str, str], timeout: float) -> str:
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(MODE_SETTINGS)}
    with subprocess.Popen(
        command,
        env={**inherited, **settings},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            output, errors = process.communicate(timeout=timeout)
        except subprocess.TimeoutExpired:
            raise LaunchError(f"still running after {timeout:g} s") from None
        finally:
            # A launcher that is asked to stop takes its processes with it.
            process.terminate()
            try:
                process.wait(10)
            except subprocess.TimeoutExpired:
                process.kill()
    if process.returncode != 0:
        # Some launchers follow the program's last words with many of their own.
        errors = errors.strip()
        if len(errors) > 2000:
            errors = f"{errors[:1000]} [...] {errors[-1000:]}"
        raise LaunchError(f"exit status {process.returncode}: {errors}")
    return output


def launch(options: argparse.Namespace, nodes: int, tile: int, mode: Mode) -> Record:
    command = [str(TOOLS / "wraith-run"), "-n", str(options.ranks), *mode.run_options]
    command += ["--simulate-nodes", str(nodes), str(TOOLS / "wraith-ga-tensor"), "--json"]
    # Ragged tiles, as in a real basis: equal tasks would let the ranks fall into step.
    extent = 2 * tile - tile // 8
    command += [f"--tile={tile}", f"--occupied={extent}", f"--virtual={extent}"]
    command += [f"--variant={options.variant}", f"--seconds={options.seconds}"]
    output = run(command, mode.settings, options.seconds + options.timeout)
    try:
        # MPI libraries print their warnings on standard output too.
        result: Record = json.JSONDecoder().raw_decode(output, output.index('{"expression"'))[0]
    except ValueError:
        raise LaunchError(f"no figures in its output: {output[-500:]}") from None
    return result


def summarise(runs: list[Record]) -> Record | None:
    if not runs:
        return None
    median: Record = {
        name: statistics.median(run[name] for run in runs)
        for name in ("efficiency", "gflops", "task_ms")
    }
    median["shares"] = {
        part: statistics.median(run["seconds"][part] / run["seconds"]["wall"] for run in runs)
        for part in PARTS
    }
    return median


def processor_name() -> str:
    for line in Path("/proc/cpuinfo").read_text().splitlines():
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.machine()


def visit(options: argparse.Namespace, point: Record) -> str:
    """Adds one launch to the point, and says how it went."""
    try:
        result = launch(options, point["nodes"], point["tile"], MODES[point["mode"]])
    except LaunchError as error:
        point["failures"].append(str(error))
        return f"failed: {error}"
    point["runs"].append(result)
    return f"E = {result['efficiency']:.3f}"


def measure(options: argparse.Namespace) -> Record:
    version = run([str(TOOLS / "wraith-run"), "--version"], {}, 60).strip()
    if "(openmpi" in version and "thread" in options.modes:
        say("wraith-study: leaving out the progress thread, which Open MPI lacks.")
        options.modes.remove("thread")
    points: list[Record] = [
        {"nodes": nodes, "tile": tile, "mode": mode, "runs": [], "failures": []}
        for nodes, tile, mode in itertools.product(options.nodes, options.tiles, options.modes)
    ]
    # Each round visits every point, so that a slow spell of the machine touches all alike.
    interrupted = False
    try:
        for number, point in enumerate(points * options.repeats, 1):
            outcome = visit(options, point)
            where = f"{nodes_label(point['nodes'])}, tile {point['tile']}, {point['mode']}"
            say(f"[{number}/{len(points) * options.repeats}] {where}: {outcome}")
    except KeyboardInterrupt:
        if not any(point["runs"] for point in points):
            raise
        interrupted = True
    return {
        "command": shlex.join(["wraith-study", *sys.argv[1:]]),
        "version": version,
        "processor": processor_name(),
        "cpus": len(os.sched_getaffinity(0)),
        "ranks": options.ranks,
        "repeats": options.repeats,
        "interrupted": interrupted,
        "points": [{**point, "median": summarise(point["runs"])} for point in points],
    }


def nodes_label(nodes: int) -> str:
    return "one node" if nodes == 1 else f"{nodes} simulated nodes"


def task_lengths(points: list[Record]) -> dict[int, float]:
    """Milliseconds by tile, over all modes, so that their curves share abscissas."""
    return {
        tile: statistics.median(p["median"]["task_ms"] for p in points if p["tile"] == tile)
        for tile in sorted({point["tile"] for point in points})
    }


def milliseconds(value: float) -> str:
    return f"{float(f'{value:.2g}'):g}"


def draw_curves(axes: Any, points: list[Record], lengths: dict[int, float], figure: str) -> None:
    for name, mode in MODES.items():
        curve = [point for point in points if point["mode"] == name]
        if not curve:
            continue
        x = [lengths[point["tile"]] for point in curve]
        y = [point["median"][figure] for point in curve]
        low, high = ([end(run[figure] for run in p["runs"]) for p in curve] for end in (min, max))
        axes.plot(x, y, label=mode.label, color=mode.colour, marker=mode.marker, clip_on=False)
        axes.fill_between(x, low, high, color=mode.colour, alpha=0.15, linewidth=0)
    axes.set_xscale("log")
    axes.minorticks_off()
    axes.set_xticks(list(lengths.values()), [milliseconds(value) for value in lengths.values()])
    axes.set_xlabel("computing in a task (ms)")
    axes.grid(axis="y", color="#E5E5E5")


def draw_efficiency(axes: Any, points: list[Record], lengths: dict[int, float]) -> None:
    draw_curves(axes, points, lengths, "efficiency")
    axes.set(ylim=(0, 1), ylabel="compute time / (wall time × cores)")


def draw_rate(axes: Any, points: list[Record], lengths: dict[int, float]) -> None:
    draw_curves(axes, points, lengths, "gflops")
    axes.update_datalim([(min(lengths.values()), 0)])
    axes.set_ylabel("GFLOP/s")


def draw_breakdown(axes: Any, points: list[Record], lengths: dict[int, float]) -> None:
    rows = [point for point in points if point["tile"] == max(lengths)]
    labels = [MODES[row["mode"]].label for row in rows]
    shares = [row["median"]["shares"] for row in rows]
    left = [0.0] * len(rows)
    for part, colour in PARTS.items():
        # Medians of parts need not add up to one.
        widths = [100 * share[part] / sum(share.values()) for share in shares]
        axes.barh(labels, widths, left=left, height=0.6, color=colour, label=part)
        left = [start + width for start, width in zip(left, widths)]
    task = milliseconds(lengths[max(lengths)])
    axes.set(xlim=(0, 100), xlabel=f"share of wall time (%), tasks of {task} ms")
    axes.yaxis.set_inverted(True)


PLOTS = {
    "efficiency": ("Computational efficiency", draw_efficiency),
    "rate": ("Contraction rate", draw_rate),
    "breakdown": ("Where a rank's time goes", draw_breakdown),
}


def plot(study: Record, folder: Path) -> None:
    import matplotlib
    from matplotlib.figure import Figure

    points = [point for point in study["points"] if point["median"]]
    if not points:
        return
    style = {"axes.spines.top": False, "axes.spines.right": False, "svg.hashsalt": "wraith"}
    matplotlib.rcParams.update(style)
    layouts, lengths = sorted({point["nodes"] for point in points}), task_lengths(points)
    for name, (title, draw) in PLOTS.items():
        figure = Figure(figsize=(3 + 3.2 * len(layouts), 4.2), constrained_layout=True)
        panels = figure.subplots(1, len(layouts), sharey=True, squeeze=False)[0]
        legend: dict[str, Any] = {}
        for axes, nodes in zip(panels, layouts):
            draw(axes, [point for point in points if point["nodes"] == nodes], lengths)
            axes.set_title(nodes_label(nodes), fontsize="medium")
            axes.label_outer()
            handles, labels = axes.get_legend_handles_labels()
            # Later panels of an interrupted study may be empty, with no colours in their handles.
            legend = {**dict(zip(labels, handles)), **legend}
        panels[-1].legend(
            legend.values(), legend, loc="center left", bbox_to_anchor=(1.02, 0.5), frameon=False
        )
        sample = "interrupted" if study.get("interrupted") else f"median of {study['repeats']}"
        job = f"{study['ranks']} ranks on {study['cpus']} CPUs, {sample}"
        figure.suptitle(f"{title}: {job}")
        figure.savefig(folder / f"{name}.svg", metadata={"Date": None})
        figure.savefig(folder / f"{name}.png", dpi=150)


def main() -> int:
    options = parse_options()
    require_matplotlib()
    folder, interrupted = options.folder, False
    if not options.replot:
        folder.mkdir(parents=True, exist_ok=True)
        measured = measure(options)
        interrupted = measured["interrupted"]
        if interrupted:
            # Part of a study must not replace a whole one.
            folder /= "interrupted"
            folder.mkdir(exist_ok=True)
        (folder / "study.json").write_text(json.dumps(measured, indent=1) + "\n")
    record = folder / "study.json"
    try:
        study = json.loads(record.read_text(encoding="utf-8-sig"))
        failures = sum(len(point["failures"]) for point in study["points"])
        plot(study, folder)
    except (LookupError, TypeError, ValueError) as problem:
        sys.exit(f"wraith-study: {record} is not the record of a study: {problem!r}")
    say(f"The results are in {folder}. Launches that failed: {failures}.")
    if interrupted:
        return INTERRUPTED
    return 1 if failures else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (OSError, LaunchError) as problem:
        sys.exit(f"wraith-study: {problem}")
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
