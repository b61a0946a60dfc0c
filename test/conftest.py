"""Fixtures: the installed library, compiled test programs, and jobs that run them."""

import functools
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

import pytest
from launch import LIBRARY, MPICC, PREFIX, run

PROGRAMS = Path(__file__).parent / "programs"
CFLAGS = ["-std=c11", "-D_GNU_SOURCE", "-O1", "-g", "-Wall", "-Wextra", "-pthread"]


@dataclass
class Job:
    """A finished MPI job. `report` is None if it wrote none."""

    returncode: int
    stdout: str
    stderr: str
    report: Optional[dict]


@pytest.fixture(scope="session")
def prefix():
    """The folder that Wraith is installed in."""
    if not LIBRARY.exists():
        pytest.exit(f"{LIBRARY} is missing: install Wraith and name its prefix in TEST_PREFIX", 1)
    return PREFIX


@pytest.fixture(scope="session")
def program(tmp_path_factory):
    """program(name, *link_flags) compiles programs/NAME.c, once, and returns the executable."""

    @functools.cache
    def compile_program(name, *link_flags):
        executable = tmp_path_factory.mktemp(name) / name
        run([MPICC, *CFLAGS, PROGRAMS / f"{name}.c", "-o", executable, *link_flags])
        return executable

    return compile_program


@pytest.fixture
def mpirun(prefix, program, tmp_path):
    """mpirun(layout, name, *args) runs a program under Wraith in tmp_path and returns a Job.

    `name` is that of a test program, or a Path to any executable. Other keywords go to `run`.
    """

    def launch_job(layout, name, *args, env=None, preload=True, **options):
        report = tmp_path / "report.json"
        report.unlink(missing_ok=True)
        executable = name if isinstance(name, Path) else program(name)
        loader = ["env", f"LD_PRELOAD={LIBRARY}"] if preload else []
        done = run(
            [*layout.launcher, *loader, executable, *args],
            env={"WRAITH_REPORT": report, **layout.settings, **(env or {})},
            cwd=tmp_path,
            **options,
        )
        written = json.loads(report.read_text()) if report.exists() else None
        return Job(done.returncode, done.stdout, done.stderr, written)

    return launch_job
