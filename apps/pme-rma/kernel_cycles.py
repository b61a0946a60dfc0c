#!/usr/bin/env python3
"""Asks llvm-mca how many cycles the short-range kernels take for a pair, on several processors.

It compiles each kernel as the build does and models the loop that takes most of a run: rows without
exclusions, with PME at its usual tolerance and switching, and without energies. Every lane counts
as a pair. The model knows nothing of caches or branches.
"""

from __future__ import annotations

import argparse
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROUNDS = 200
ROOT = r"v?sqrtps|vrsqrt(14)?ps|frsqrte"
QUOTIENT = r"v?divps|vrcp(14)?ps|fdiv|frecpe"
JUMP = r"j\w+|b|b\.?(eq|ne|cs|cc|hi|ls|ge|lt|gt|le|mi|pl)|[ct]bn?z"


@dataclass
class Kernel:
    architecture: str
    lanes: int
    processors: str


KERNELS = {
    "avx2": Kernel("x86_64", 8, "znver1 znver2 znver3 znver4 skylake sapphirerapids"),
    "avx512": Kernel("x86_64", 16, "znver4 skylake-avx512 sapphirerapids"),
    "neon": Kernel("aarch64", 4, "neoverse-n1 neoverse-n2 neoverse-v1 neoverse-v2"),
    "portable": Kernel("x86_64", 4, "znver3 skylake"),
}


def execute(command: list[str], text: str = "") -> str:
    try:
        done = subprocess.run(command, input=text, capture_output=True, text=True)
    except FileNotFoundError:
        sys.exit(f"kernel_cycles: cannot find {command[0]}")
    # Given a processor that it does not know, llvm-mca may only warn.
    if done.returncode != 0 or "not a recognized processor" in done.stderr:
        sys.exit(f"kernel_cycles: {' '.join(command)} failed:\n{done.stderr[-2000:]}")
    return done.stdout


def assembly(tree: Path, name: str) -> list[str]:
    """Labels and instructions, one to a line."""
    flags = re.findall(r'\[MD_CFLAGS\], \["(.*)"\]', (tree / "configure.ac").read_text())[0].split()
    command = [f"{KERNELS[name].architecture}-linux-gnu-gcc", "-std=c11", "-D_GNU_SOURCE", *flags]
    command += [f"-I{tree}/src", "-S", "-o-", f"{tree}/src/md/nonbonded/kernel_{name}.c"]
    return [line.strip() for line in execute(command).splitlines() if not line.startswith("\t.")]


def count(pattern: str, lines: list[str]) -> int:
    return sum(bool(re.match(rf"({pattern})\s", line)) for line in lines)


def straight_loops(lines: list[str]) -> list[list[str]]:
    """Each stretch from a label to a jump back to it, with no other jump between."""
    loops = []
    labels: dict[str, int] = {}
    for index, line in enumerate(lines):
        if line.endswith(":"):
            labels[line[:-1]] = index
        elif count(JUMP, [line]):
            if line.split()[-1] in labels:
                loops.append(lines[labels[line.split()[-1]] : index + 1])
            labels = {}
    return loops


def usual_loop(lines: list[str]) -> list[str]:
    """PME adds one quotient to a row, and its energy another. All else makes the loop longer."""
    loops = [loop for loop in straight_loops(lines) if count(ROOT, loop)]
    quotients = sorted({count(QUOTIENT, loop) for loop in loops})
    if len(quotients) != 3:
        sys.exit("kernel_cycles: cannot tell the kernel's loops apart in this compiler's output")
    with_pme = [loop for loop in loops if count(QUOTIENT, loop) == quotients[1]]
    return min(with_pme, key=len)


def cycles_per_pair(mca: str, kernel: Kernel, processor: str, loop: list[str]) -> float:
    text = "\n".join(loop) + "\n"
    if processor in ("znver3", "znver4"):
        # These models eliminate copies, but then make a copy's readers wait for later writes to its
        # source, which can treble the count. An OR is a copy that errs a little on the slow side.
        text = re.sub(r"vmovaps\s+(%.mm\d+), (%.mm\d+)", r"vorps \1, \1, \2", text)
    target = [f"-mtriple={kernel.architecture}", f"-mcpu={processor}"]
    report = execute([mca, *target, f"-iterations={ROUNDS}"], text)
    cycles = int(re.findall(r"Total Cycles: +(\d+)", report)[0])
    return cycles / (ROUNDS * count(ROOT, loop) * kernel.lanes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--kernel", action="append", choices=KERNELS, help="only this one; may be repeated")
    add("--mca", default="llvm-mca", help="the program, which must know all the processors")
    add("--tree", type=Path, default=Path(__file__).resolve().parents[2], help="Wraith's sources")
    options = parser.parse_args()
    for name in options.kernel or KERNELS:
        kernel, loop = KERNELS[name], usual_loop(assembly(options.tree, name))
        for processor in kernel.processors.split():
            cycles = cycles_per_pair(options.mca, kernel, processor, loop)
            print(f"{name:9} {processor:15} {cycles:6.2f} cycles per pair", flush=True)


if __name__ == "__main__":
    main()
