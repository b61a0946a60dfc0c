"""Fixtures: the installed library, compiled test programs, and jobs that run them."""

import functools
import json
from pathlib import Path

import pytest
from launch import LIBRARY, MPI, MPICC, PREFIX, PROGRAMS, SANITIZER, WITH_WRAITH, run

from job import Job

pytest_plugins = ["skips"]

CFLAGS = ["-std=c11", "-D_GNU_SOURCE", "-O1", "-g", "-Wall", "-Wextra", "-pthread"]


def pytest_report_header():
    return f"MPI: {MPI} ({MPICC}), Wraith in {PREFIX}"


@pytest.fixture(scope="session")
def prefix():
    """The folder that Wraith is installed in."""
    if not LIBRARY.exists():
        pytest.exit(f"{LIBRARY} is missing: install Wraith and name its prefix in TEST_PREFIX", 1)
    return PREFIX


@pytest.fixture(scope="session")
def program(tmp_path_factory):
    """program(name, *link_flags) compiles programs/NAME.c, once, and returns the executable."""

    @functools.lru_cache(maxsize=None)
    def compile_program(name, *link_flags):
        executable = tmp_path_factory.mktemp(name) / name
        source = PROGRAMS / f"{name}.c"
        if '#include "extensions.h"' in source.read_text():
            link_flags += tuple(WITH_WRAITH)
        run([MPICC, *CFLAGS, source, "-o", executable, *link_flags])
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
        ours = layout.preload if preload else (env or {}).get("LD_PRELOAD")
        libraries = map(str, filter(None, [SANITIZER, ours]))
        loader = ["env", f"LD_PRELOAD={':'.join(libraries)}"] if preload or SANITIZER else []
        done = run(
            [*layout.launcher, *loader, executable, *args],
            env={"WRAITH_REPORT": report, **layout.settings, **(env or {})},
            cwd=tmp_path,
            **options,
        )
        written = json.loads(report.read_text() or "null") if report.exists() else None
        return Job(done.returncode, done.stdout, done.stderr, written)

    return launch_job


@pytest.fixture
def served(mpirun):
    """Like mpirun, for a program built on harness.h whose windows must all be served.

    The MPI library gives right answers too, so the report must account for every window and
    operation that the program counted, each on the route that the layout implies.
    """

    def launch_and_check(layout, name, *args, **options):
        job = mpirun(layout, name, *args, **options)
        tally = job.tally
        assert tally["checks"] > 0
        assert len(tally["operations"]) == layout.world_size
        assert job.report["operations"] == layout.routes(tally["operations"])
        assert job.report["windows"] == {"served": tally["windows"], "passed_through": 0}
        return job

    return launch_and_check
