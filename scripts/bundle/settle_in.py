"""Fits an unpacked bundle to the folder that it lies in, and to the machine's C library."""

from __future__ import annotations

import os
import re
import subprocess
from pathlib import Path


def with_own_loader(root: Path, program: str) -> list[str]:
    """The start of a command for a program of libexec/, which is never changed."""
    path = f"{root}/libc:{root}/lib"
    return [f"{root}/libc/ld.so", "--library-path", path, f"{root}/libexec/{program}"]


def glibc_version(loader: str) -> list[int]:
    """Empty if the loader is missing, or older than 2.33, which first knew --version."""
    if not os.access(loader, os.X_OK):
        return []
    text = subprocess.run([loader, "--version"], capture_output=True, text=True).stdout
    found = re.search(r"version (\d+)\.(\d+)", text)
    return [int(part) for part in found.groups()] if found else []


def choose_loader(root: Path) -> None:
    patchelf = with_own_loader(root, "patchelf")
    query = [*patchelf, "--print-interpreter", patchelf[-1]]
    loader = subprocess.run(query, check=True, capture_output=True, text=True).stdout.strip()
    path = "$ORIGIN/../lib"
    if glibc_version(loader) < glibc_version(patchelf[0]):
        loader, path = patchelf[0], f"{path}:$ORIGIN/../libc"
    programs = [file for file in (root / "bin").iterdir() if file.name != "wraith-run"]
    programs.remove(root / "bin/wraith-plain.so")
    for change in (["--set-interpreter", loader], ["--force-rpath", "--set-rpath", path]):
        for program in programs:
            subprocess.run([*patchelf, *change, program], check=True)


def point_launcher(root: Path) -> None:
    script = root / "bin/wraith-run"
    text = script.read_text()
    for pattern, line in {
        r"\A#!.*": f"#!{root}/bin/bash",
        r"^bindir=.*": f"bindir={root}/bin",
        r"^library=.*": f"library={root}/lib/libwraith.so",
        r"^helpers=.*": f"helpers={root}/bin",
        r"^mpiexec=.*": f"mpiexec='{root}/bin/mpiexec -localhost 127.0.0.1'",
        r"^launch\+=\(\S+ -c": f"launch+=({root}/bin/bash -c",
    }.items():
        text, count = re.subn(pattern, line, text, flags=re.MULTILINE)
        if count != 1:
            raise SystemExit(f"bundle: wraith-run has no line like {pattern}")
    script.write_text(text)


def settle_in(root: Path) -> None:
    """Also sets this process's environment, for the programs that it starts."""
    if not re.fullmatch(r"[\w./+-]+", str(root)):
        raise SystemExit(
            f"bundle: LD_PRELOAD cannot handle the path '{root}'. Move to a plainer one."
        )
    choose_loader(root)
    point_launcher(root)
    os.environ["PATH"] = f"{root}/bin:{os.environ.get('PATH', os.defpath)}:/usr/local/cuda/bin"
    os.environ["HWLOC_PLUGINS_PATH"] = ""  # the machine's are for another hwloc
    # All runs stay on this node, whatever job it belongs to.
    for name in list(os.environ):
        if name.startswith(("SLURM_", "PBS_", "LSB_")):
            del os.environ[name]
