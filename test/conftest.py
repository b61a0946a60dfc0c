"""Fixtures: the installed library, compiled test programs, and jobs that run them."""

import fcntl
import functools
import hashlib
import json
import os
import re
from pathlib import Path

import pytest
from launch import (
    LIBRARY,
    MPI,
    MPICC,
    ONLY_GHOSTS,
    PREFIX,
    PROGRAMS,
    REPO,
    SANITIZER,
    WITH_WRAITH,
    run,
)

from job import Job

pytest_plugins = ["skips"]

CFLAGS = ["-std=c11", "-D_GNU_SOURCE", "-O1", "-g", "-Wall", "-Wextra", "-pthread"]


def pytest_report_header():
    return f"MPI: {MPI} ({MPICC}), Wraith in {PREFIX}"


def pytest_collection_modifyitems(items):
    for item in items if MPI.is_intel else []:
        if re.search("f08|rod.f90|test_fortran_module", item.nodeid.lower()):
            item.add_marker(pytest.mark.skip(reason="Intel MPI has no mpi_f08 for gfortran"))


@pytest.fixture(scope="session")
def prefix():
    """The folder that Wraith is installed in."""
    if not LIBRARY.exists():
        pytest.exit(f"{LIBRARY} is missing: install Wraith and name its prefix in TEST_PREFIX", 1)
    return PREFIX


@pytest.fixture(scope="session")
def compile_once(tmp_path_factory):
    """compile_once(source, *link_flags) returns the result, which pytest's workers share."""
    root = tmp_path_factory.getbasetemp()
    root = root.parent if "PYTEST_XDIST_WORKER" in os.environ else root

    def compile_source(source, *link_flags):
        recipe = repr([str(word) for word in (source, *link_flags)])
        folder = root / f"{source.stem}-{hashlib.sha256(recipe.encode()).hexdigest()[:8]}"
        folder.mkdir(exist_ok=True)
        with (folder / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (folder / source.stem).exists():
                run([MPICC, *CFLAGS, source, "-o", folder / "unfinished", *link_flags])
                (folder / "unfinished").rename(folder / source.stem)
        return folder / source.stem

    return compile_source


@pytest.fixture(scope="session")
def program(compile_once):
    """program(name, *link_flags) compiles programs/NAME.c, once, and returns the executable."""

    def compile_program(name, *link_flags):
        source = PROGRAMS / f"{name}.c"
        if '#include "extensions.h"' in source.read_text():
            link_flags += tuple(WITH_WRAITH)
        return compile_once(source, *link_flags)

    return compile_program


@pytest.fixture(scope="session")
def yielding(compile_once):
    """A preload that makes the MPI library's waits give way to other processes, if it needs one."""
    if MPI.is_open_mpi:
        return None
    return compile_once(REPO / "test/tools/yielding.c", "-shared", "-fPIC", "-Wl,--as-needed")


@pytest.fixture
def mpirun(prefix, program, yielding, tmp_path, request):
    """mpirun(layout, name, *args) runs a program under Wraith in tmp_path and returns a Job.

    `name` is that of a test program, or a Path to any executable. Other keywords go to `run`.
    """
    marked = ONLY_GHOSTS if request.node.get_closest_marker("only_ghosts") else {}

    def launch_job(layout, name, *args, env=None, preload=True, **options):
        report = tmp_path / "report.json"
        report.unlink(missing_ok=True)
        executable = name if isinstance(name, Path) else program(name)
        ours = layout.preload if preload else (env or {}).get("LD_PRELOAD")
        libraries = map(str, filter(None, [SANITIZER, ours, preload and yielding]))
        loader = ["env", f"LD_PRELOAD={':'.join(libraries)}"] if preload or SANITIZER else []
        done = run(
            [*layout.launcher, *loader, executable, *args],
            env={"WRAITH_REPORT": report, **layout.settings, **marked, **(env or {})},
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
        assert not tally.get("unchecked_cases"), "each bit is a case that checked nothing"
        assert len(tally["operations"]) == layout.world_size
        assert job.report["operations"] == layout.routes(tally["operations"])
        assert job.report["windows"] == {"served": tally["windows"], "passed_through": 0}
        return job

    return launch_and_check


@pytest.fixture
def repeated(served):
    """repeated(name)(condition, layout, *args) repeats a job, whose answers must be right every
    time. Who serves an operation depends on whether other work leaves the ranks their cores."""

    def repeat(name, condition, layout, *args, **options):
        for _ in range(20):
            job = served(layout, name, *args, **options)
            if condition(job):
                return job
        pytest.fail(f"never, and at last: {job.report}")

    return lambda name: functools.partial(repeat, name)
