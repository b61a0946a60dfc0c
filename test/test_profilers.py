"""A PMPI profiler goes ahead of Wraith, and sees the program's calls and the program's world."""

import json
from pathlib import Path

import pytest
from launch import LIBRARY, ONE_NODE, PROGRAMS, TWO_NODES, mpi_library, on, run

PROFILE = "profile: 2 ranks, 2 puts in all, 2 fetches, 0 sends\n"
SHARED = ("-shared", "-fPIC")
BINDINGS = {"lazy": ("-Wl,-z,lazy",), "read_only": ("-fno-plt", "-Wl,-z,now,-z,relro")}


@on(ONE_NODE, TWO_NODES)
@pytest.mark.parametrize("binding", BINDINGS)
def test_preloaded_first(served, program, layout, binding):
    preload = f"LD_PRELOAD={program('profiler', *SHARED, *BINDINGS[binding])}:{LIBRARY}"
    job = served(layout, Path("/usr/bin/env"), preload, program("ring"), preload=False)
    assert job.stdout.count(PROFILE) == 2


def test_preloaded_second_it_sees_nothing(served, program):
    preload = f"LD_PRELOAD={LIBRARY}:{program('profiler', *SHARED, *BINDINGS['lazy'])}"
    job = served(TWO_NODES, Path("/usr/bin/env"), preload, program("ring"), preload=False)
    assert "profile" not in job.stdout


def test_compiled_into_the_program(served, program):
    job = served(TWO_NODES, program("ring", PROGRAMS / "profiler.c"))
    assert job.stdout.count(PROFILE) == 2


@pytest.mark.core
def test_under_wraith_run(prefix, program, tmp_path):
    report = tmp_path / "report.json"
    env = {"LD_PRELOAD": program("profiler", *SHARED, *BINDINGS["lazy"]), "WRAITH_REPORT": report}
    done = run([prefix / "bin/wraith-run", "-n2", "--simulate-nodes=2", program("ring")], env=env)
    assert done.stdout.count(PROFILE) == 2
    assert json.loads(report.read_text())["operations"] == TWO_NODES.routes([[1, 2], [2, 1]])


def test_wraith_run_stays_ahead_of_a_preloaded_mpi(prefix, program):
    env = {"LD_PRELOAD": mpi_library(LIBRARY)}
    done = run([prefix / "bin/wraith-run", "-n2", program("ring")], env=env)
    assert '"operations": [[1, 2], [2, 1]]' in done.stdout
