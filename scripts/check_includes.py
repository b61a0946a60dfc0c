#!/usr/bin/env python3
"""Fails if an include under src/ points up the list of parts, or if modules include each other.

A module is a source file together with the header of the same name.
"""

from __future__ import annotations

import re
import sys
from pathlib import Path

# A part may include those that come earlier in its list; two in one entry include neither.
LIBRARY = ["util", "job", "stats", "thread", "memory", "datatype", "target", "wire", "win", "coll"]
LIBRARY += ["ghost redirect", "shim"]
MD_FOLDERS = """base lanes exchange nonbonded gpu pme bonded constraints io topology readers
    colvars tcl config setup output patch balance forces domain integrate engine"""
MD = ["md", *(f"md/{name}" for name in MD_FOLDERS.split())]


def read_includes(source: Path) -> dict[str, set[str]]:
    """The modules that each includes, all named by their path from `source`."""
    includes: dict[str, set[str]] = {}
    for file in sorted(source.rglob("*.[ch]")):
        module = str(file.relative_to(source).with_suffix(""))
        names = re.findall(r'^#include "(.*)\.[ch]"', file.read_text(), flags=re.M)
        ours = {name for name in names if list(source.glob(f"{name}.[ch]"))}
        includes.setdefault(module, set()).update(ours - {module})
    return includes


def may_include(part: str, other: str) -> bool:
    for parts in LIBRARY, MD:
        levels = {name: level for level, names in enumerate(parts) for name in names.split()}
        if part in levels:
            return part == other or levels.get(other, len(parts)) < levels[part]
    return False


def find_circle(includes: dict[str, set[str]]) -> list[str]:
    """One circle, with its first module again at the end, or nothing."""
    left = dict(includes)
    while leaves := [module for module, others in left.items() if not others & left.keys()]:
        for module in leaves:
            del left[module]
    path = list(left)[:1]
    while path and path.count(path[-1]) == 1:
        path.append(min(left[path[-1]] & left.keys()))
    return path[path.index(path[-1]) :] if path else []


def findings(source: Path) -> list[str]:
    includes = read_includes(source)
    found = [
        f"{module} includes {other}, which is not in an earlier part"
        for module, others in includes.items()
        for other in sorted(others)
        if not may_include(str(Path(module).parent), str(Path(other).parent))
    ]
    circle = find_circle(includes)
    return [*found, f"a circle of includes: {' -> '.join(circle)}"] if circle else found


if __name__ == "__main__":
    sys.exit("\n".join(findings(Path(sys.argv[1]))) or None)
