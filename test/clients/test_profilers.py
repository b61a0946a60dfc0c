"""A PMPI profiler sees the program's calls and the program's world, wherever it is loaded."""

import json
import shutil
import sys
from pathlib import Path

import pytest
from launch import LIBRARY, MPIFC, ONE_NODE, PROGRAMS, TWO_NODES, WITH_WRAITH, mpi_library, on, run

PROFILE = "profile: 2 ranks, 2 puts in all, 2 fetches, 0 sends\n"
IO_PROFILE = "profile: 1 start, 2 ranks, {} puts\n"
SHARED = ("-shared", "-fPIC")
BINDINGS = {"lazy": ("-Wl,-z,lazy",), "read_only": ("-fno-plt", "-Wl,-z,now,-z,relro")}


@on(ONE_NODE, TWO_NODES)
@pytest.mark.parametrize("binding", BINDINGS)
def test_preloaded_first(served, program, layout, binding):
    preload = f"LD_PRELOAD={program('profiler', *SHARED, *BINDINGS[binding])}:{LIBRARY}"
    job = served(layout, Path("/usr/bin/env"), preload, program("ring"), preload=False)
    assert job.stdout.count(PROFILE) == 2


def test_preloaded_second(served, program):
    preload = f"LD_PRELOAD={LIBRARY}:{program('profiler', *SHARED, *BINDINGS['lazy'])}"
    job = served(TWO_NODES, Path("/usr/bin/env"), preload, program("ring"), preload=False)
    assert job.stdout.count(PROFILE) == 2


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


each_order = pytest.mark.parametrize("order", ["ahead", "behind"])


def in_order(order, profiler, wraith):
    return (*profiler, *wraith) if order == "ahead" else (*wraith, *profiler)


def preloading(order, profiler):
    return Path("/usr/bin/env"), "LD_PRELOAD={}:{}".format(*in_order(order, [profiler], [LIBRARY]))


@each_order
@pytest.mark.parametrize(
    "layout, style, puts",
    [
        (ONE_NODE, "BOTH", 2),
        (TWO_NODES, "BOTH", 2),
        (TWO_NODES, "EARLY", 2),
        (TWO_NODES, "PLAIN_ONLY", 2),
        (TWO_NODES, "SHIFTED_ONLY", 0),
    ],
    ids=str,
)
def test_one_that_uses_dlsym(served, program, order, layout, style, puts):
    command = preloading(order, program("io_profiler", *SHARED, f"-D{style}"))
    job = served(layout, *command, program("ring"), preload=False, timeout=20)
    assert job.stdout.count(IO_PROFILE.format(puts)) == 2


@each_order
def test_one_that_uses_dlsym_is_linked(served, program, order):
    libraries = in_order(order, [program("io_profiler", *SHARED, "-DBOTH")], WITH_WRAITH)
    executable = program("ring", "-Wl,--no-as-needed,-z,now", *libraries)
    job = served(TWO_NODES, executable, preload=False, timeout=20)
    assert job.stdout.count(IO_PROFILE.format(2)) == 2


@pytest.fixture(scope="module")
def fortran_ring(tmp_path_factory):
    if not shutil.which("gfortran") or not shutil.which(MPIFC):
        pytest.skip(f"needs {MPIFC} and gfortran")
    executable = tmp_path_factory.mktemp("fortran") / "ring"
    run([MPIFC, PROGRAMS / "ring.f90", "-o", executable])
    return executable


@each_order
def test_one_that_uses_dlsym_sees_fortran(mpirun, program, fortran_ring, order):
    command = preloading(order, program("io_profiler", *SHARED, "-DBOTH"))
    job = mpirun(TWO_NODES, *command, fortran_ring, preload=False, timeout=20)
    assert job.stdout.count(IO_PROFILE.format(2)) == 2
    assert "ranks 2\n" in job.stdout
    assert job.report["windows"] == {"served": 1, "passed_through": 0}


@each_order
def test_one_that_wraps_fortran(mpirun, program, fortran_ring, order):
    command = preloading(order, program("fortran_profiler", *SHARED))
    job = mpirun(ONE_NODE, *command, fortran_ring, preload=False, timeout=20)
    assert set(job.stdout.splitlines()) == {"profile: the attribute is on the world", "ranks 2"}


def test_a_program_that_looks_in_the_mpi_library_itself(mpirun):
    script = (
        "import ctypes, sys; mpi = ctypes.CDLL(sys.argv[1]);"
        "mpi.MPI_Init(None, None); sys.stdout.write('rank\\n'); mpi.MPI_Finalize()"
    )
    job = mpirun(ONE_NODE, Path(sys.executable), "-c", script, mpi_library(LIBRARY))
    assert job.stdout == "rank\n" * 2
