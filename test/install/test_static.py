"""Programs that are linked with libwraith.a."""

import json
import shlex
import shutil
from pathlib import Path

import pytest
from launch import (
    LIBRARY,
    MPI,
    MPICC,
    MPIFC,
    ONE_NODE,
    PROGRAMS,
    SANITIZER,
    TWO_NODES,
    Routes,
    on,
    run,
)

RING = ["-D_GNU_SOURCE", PROGRAMS / "ring.c"]
CASES = {"TEST_CASES": "world windows handles_cross_languages attributes error_handlers"}


@pytest.fixture(scope="module")
def link(prefix, tmp_path_factory):
    """link(compiler, *arguments) adds pkg-config's flags, and returns the executable."""
    env = {"PKG_CONFIG_PATH": prefix / "lib/pkgconfig"}
    flags = shlex.split(run(["pkg-config", "--cflags", "--libs", "wraith-static"], env=env).stdout)
    if SANITIZER:
        flags.append("-fsanitize=address,undefined")

    def link_program(*command, after=()):
        folder = tmp_path_factory.mktemp("static")
        run([*command, "-o", "program", *flags, *after], cwd=folder)
        assert "libwraith" not in run(["ldd", folder / "program"]).stdout
        return folder / "program"

    return link_program


@pytest.fixture(scope="module")
def ring(link, tmp_path_factory):
    """Its own variables have names that are global inside the library."""
    own = tmp_path_factory.mktemp("own") / "own.c"
    own.write_text("const char job = 1, settings = 2, apply = 3, window_find = 4, log_message = 5;")
    return link(MPICC, *RING, own)


@pytest.mark.core
@on(ONE_NODE, TWO_NODES)
def test_c_program_is_served(served, ring, layout):
    served(layout, ring, preload=False)


@pytest.mark.core
def test_wraith_run_adds_no_second_wraith(prefix, ring, tmp_path):
    report = tmp_path / "report.json"
    run([prefix / "bin/wraith-run", "-n4", "--simulate-nodes=2", f"--report={report}", ring])
    written = json.loads(report.read_text())
    assert (written["ranks"], written["ghosts"]) == (4, 2)
    assert written["operations"] == Routes(near=10, far=10)


@pytest.mark.parametrize("second_copy", [[], [LIBRARY]], ids=len)
def test_a_profiler_sees_the_start_and_the_end(served, program, ring, second_copy):
    libraries = [program("io_profiler", "-shared", "-fPIC", "-DBOTH"), *second_copy]
    preload = f"LD_PRELOAD={':'.join(map(str, libraries))}"
    job = served(TWO_NODES, Path("/usr/bin/env"), preload, ring, preload=False, timeout=20)
    assert job.stdout.count("profile: 1 start, 2 ranks") == 2


def test_fixed_addresses_and_discarded_sections(served, link):
    executable = link(MPICC, *RING, "-fno-pie", "-no-pie", "-Wl,--gc-sections,-z,now", "-s")
    served(TWO_NODES, executable, preload=False)
    served(TWO_NODES, executable, preload=True)


@pytest.mark.skipif(MPI.signs_off_at_exit, reason="the MPI library itself then fails at times")
def test_finalize_in_a_destructor_is_no_fault(mpirun, program, link):
    library = program("late_finalize", "-shared", "-fPIC")
    executable = link(MPICC, "-D_GNU_SOURCE", PROGRAMS / "late_finalize.c")
    job = mpirun(ONE_NODE, executable, "destructor", env={"LD_PRELOAD": library}, preload=False)
    assert (job.stderr, job.report["ranks"]) == ("", 2)


def test_mpi_is_called_only_by_a_shared_library(served, link, tmp_path):
    library = tmp_path / "libring.so"
    run([MPICC, *RING, "-Dmain=ring", "-shared", "-fPIC", "-o", library])
    main = tmp_path / "main.c"
    main.write_text("int ring(int, char **); int main(int n, char **v) { return ring(n, v); }")
    served(TWO_NODES, link(MPICC, main, after=[library]), preload=False)


@pytest.mark.skipif(not shutil.which(MPIFC), reason=f"needs {MPIFC}")
@pytest.mark.parametrize(
    "binding", ["mpif_h", "use_mpi", pytest.param("use_mpi_f08", marks=pytest.mark.core)]
)
def test_fortran_program_is_served(served, link, tmp_path, binding):
    run([MPICC, "-D_GNU_SOURCE", "-fPIC", "-c", PROGRAMS / "bindings.c"], cwd=tmp_path)
    options = ["-O0", "-w", "-fallow-argument-mismatch", "-ffree-line-length-none"]
    options += [f"-D{binding.upper()}"] + ["-DOPEN_MPI"] * MPI.is_open_mpi
    executable = link(MPIFC, *options, PROGRAMS / "bindings.F90", tmp_path / "bindings.o")
    for preload in [False, True]:
        served(TWO_NODES, executable, env=CASES, preload=preload)


def test_static_mpi_is_refused(mpirun, link):
    archive = Path(run([MPICC, "-print-file-name=libmpich.a"]).stdout.strip())
    if "-lmpich" not in run([MPICC, "-show"]).stdout.split() or not archive.is_absolute():
        pytest.skip("needs Debian's MPICH, which has a static library")
    executable = link(MPICC, *RING, after=[archive, "-l:libucp.so.0", "-l:libucs.so.0", "-lm"])
    for preload in [False, True]:
        job = mpirun(ONE_NODE, executable, preload=preload, check=False)
        assert job.returncode == 1
        assert "wraith: the program is linked with a static MPI" in job.stderr
