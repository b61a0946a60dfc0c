"""A preload that lands in the wrong place: a program of another MPI, or no MPI program at all."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from launch import (
    LAUNCHER,
    LEAVE_THE_JOB,
    LIBRARY,
    MPI,
    ONE_NODE,
    PROGRAMS,
    REPO,
    SANITIZER,
    Mpi,
    mpi_library,
    run,
)
from stand_ins import stand_in

pytestmark = [pytest.mark.core, pytest.mark.usefixtures("prefix")]

PRELOAD = {"LD_PRELOAD": LIBRARY}
SYSTEM_COMPILERS = {
    "MPICH_CC": "cc",
    "OMPI_CC": "cc",
    "MPICH_FC": "gfortran",
    "OMPI_FC": "gfortran",
    "I_MPI_ROOT": os.environ.get("I_MPI_ROOT", str(REPO / "build/intel/mpi")),
}

# Debian's MPIs, those that `quickstart matrix` has installed, and any that TEST_OTHER_MPICC lists.
COMPILERS = [
    *filter(None, map(shutil.which, ["mpicc.mpich", "mpicc.openmpi"])),
    *map(str, sorted(REPO.glob("build/*/mpi/bin/mpicc"))),
    *os.environ.get("TEST_OTHER_MPICC", "").split(),
]


def installed_mpis():
    """One compiler wrapper for each installed MPI but the one under test."""
    found = {}
    for mpicc in COMPILERS:
        try:
            found.setdefault(Mpi.of(mpicc, SYSTEM_COMPILERS), Path(mpicc))
        except subprocess.CalledProcessError:
            continue  # Debian's openmpi-bin has the wrapper without the headers
    return {mpi: mpicc for mpi, mpicc in found.items() if mpi != MPI}


def is_served(other):
    if other.abi != MPI.abi or other.abi == "abi":
        return other.abi == MPI.abi
    return other.release[0] == MPI.release[0] if MPI.is_open_mpi else other.standard >= MPI.standard


def compilers(mpis, lacking):
    alone = pytest.param(None, marks=pytest.mark.skip(reason=lacking))
    return [pytest.param(OTHERS[mpi], id=str(mpi).replace(" ", "_")) for mpi in mpis] or [alone]


OTHERS = installed_mpis()
STRANGERS = compilers([mpi for mpi in OTHERS if not is_served(mpi)], f"needs an MPI besides {MPI}")
RELATIVES = compilers(filter(is_served, OTHERS), "needs another MPI of this family")


@pytest.fixture(autouse=True)
def each_program_finds_its_own_mpi(monkeypatch):
    monkeypatch.delenv("LD_LIBRARY_PATH", raising=False)


@pytest.fixture(scope="module", params=STRANGERS)
def other_mpicc(request):
    return request.param


def launcher_of(mpicc):
    return mpicc.with_name(re.sub("mpicc(_abi)?", "mpiexec", mpicc.name))


def build(wrapper, source, folder):
    rpath = f"-Wl,-rpath,{wrapper.parent.parent}/lib"
    command = [wrapper, "-D_GNU_SOURCE", PROGRAMS / source, "-o", folder / "foreign", rpath]
    run(command, env=SYSTEM_COMPILERS)
    return folder / "foreign"


def check_refusal(job, executable):
    assert job.returncode == 1
    assert "wraith: this libwraith.so was built for " in job.stderr
    assert "but the program uses another MPI" in job.stderr
    assert "./configure MPICC=" in job.stderr
    assert mpi_library(executable).name.partition(".")[0] + ".so" in job.stderr


def test_a_c_program_of_another_mpi_is_refused(mpirun, other_mpicc, tmp_path):
    executable = build(other_mpicc, "ring.c", tmp_path)
    check_refusal(run([executable], env=PRELOAD, check=False), executable)
    check_refusal(mpirun(ONE_NODE, executable, check=False), executable)


@pytest.mark.skipif(not shutil.which("gfortran"), reason="needs gfortran")
def test_a_fortran_program_of_another_mpi_is_refused(other_mpicc, tmp_path, monkeypatch):
    mpif90 = other_mpicc.with_name(other_mpicc.name.replace("mpicc", "mpif90"))
    if not mpif90.exists():
        pytest.skip("this MPI has no Fortran")
    executable = build(mpif90, "ring.f90", tmp_path)
    # Intel's binding does not say where its MPI is.
    monkeypatch.setenv("LD_LIBRARY_PATH", str(other_mpicc.parent.parent / "lib"))
    check_refusal(run([executable], env=PRELOAD, check=False), executable)


@pytest.mark.parametrize("options", [[], ["--plain"]], ids=str)
def test_wraith_run_starts_no_jobs_of_one_rank(prefix, other_mpicc, tmp_path, options):
    """Launchers of one family serve all its MPIs, so a plain run may also succeed."""
    executable = build(other_mpicc, "whereabouts.c", tmp_path)
    done = run([prefix / "bin/wraith-run", "-n2", *options, executable], check=False)
    if done.returncode == 0:
        assert options and sorted(re.findall(r"rank (\d)", done.stdout)) == ["0", "1"]
    else:
        assert "rank 0" not in done.stdout
        assert options or "the program uses another MPI" in done.stderr


@pytest.mark.long
@pytest.mark.parametrize("mpicc", RELATIVES)
def test_one_build_serves_its_family(prefix, mpicc, tmp_path):
    executable = build(mpicc, "progress.c", tmp_path)
    start = [prefix / "bin/wraith-run", "-n2", "--simulate-nodes=2", "--report=report.json"]
    run([*start, f"--launcher={launcher_of(mpicc)}", executable, "every_operation"], cwd=tmp_path)
    windows = json.loads((tmp_path / "report.json").read_text())["windows"]
    assert windows == {"served": 1, "passed_through": 0}


@pytest.mark.long
@pytest.mark.parametrize("mpicc", RELATIVES)
def test_a_call_that_the_build_does_not_know_ends_the_job(mpicc, tmp_path):
    if MPI.standard >= (4, 1) or Mpi.of(mpicc, SYSTEM_COMPILERS).standard < (4, 1):
        pytest.skip("needs a build from before MPI-4.1, and an MPI that has it")
    done = run([build(mpicc, "newer_call.c", tmp_path)], env=PRELOAD, check=False)
    assert (done.returncode != 0, done.stdout) == (True, "started\n")
    assert "does not know, such as MPI_Comm_attach_buffer" in done.stderr


LOAD_AND_START = """import ctypes, os, sys
mpi = ctypes.CDLL(sys.argv[1])
mpi.MPI_Init(None, None)
loaded = {line.split()[-1] for line in open("/proc/self/maps") if "/libmpi" in line}
os.write(1, " ".join([*loaded, os.linesep]).encode())  # one write, or ranks' lines may mix
mpi.MPI_Finalize()
"""


def test_an_interpreter_gets_the_copy_of_mpi_that_it_loads(mpirun, tmp_path):
    original = mpi_library(LIBRARY)
    # It may look for its parts in its own folder.
    for neighbour in original.parent.iterdir():
        if not neighbour.name.startswith("libmpi"):
            (tmp_path / neighbour.name).symlink_to(neighbour)
    copy = tmp_path / original.name
    shutil.copy(original, copy)
    job = mpirun(ONE_NODE, Path(sys.executable), "-c", LOAD_AND_START, copy)
    assert job.report["ranks"] == len(job.stdout.splitlines()) == 2
    assert str(copy) in job.stdout.split() and str(original) not in job.stdout.split()


@pytest.mark.parametrize("flags", [[], ["-no-pie"]], ids=str)
def test_so_does_one_that_is_built_for_gprof(mpirun, tmp_path, flags):
    source = REPO / "test/tools/opener.c"
    run(["cc", "-pg", "-rdynamic", *flags, source, "-o", tmp_path / "opener"])
    job = mpirun(ONE_NODE, tmp_path / "opener", mpi_library(LIBRARY))
    assert (job.report["ranks"], job.report["ghosts"]) == (2, 1)
    assert (tmp_path / "gmon.out").stat().st_size > 0


def test_an_interpreter_that_loads_another_mpi_is_refused(other_mpicc, tmp_path):
    library = mpi_library(build(other_mpicc, "ring.c", tmp_path))
    done = run([sys.executable, "-c", LOAD_AND_START, library], env=PRELOAD, check=False)
    assert (done.returncode, done.stdout) == (1, "")
    assert "the program uses another MPI" in done.stderr


def test_a_process_without_mpi_loads_none():
    assert "/libmpi" not in run(["cat", "/proc/self/maps"], env=PRELOAD).stdout


@pytest.mark.parametrize(
    "command",
    [
        ["sh", "-c", "echo one | cat; exit 3"],
        ["bash", "-c", "echo one | cat; exit 3"],
        [sys.executable, "-c", "print('one'); exit(3)"],
    ],
    ids=["sh", "bash", "python"],
)
def test_a_program_without_mpi_is_left_alone(tmp_path, command):
    loud = {"WRAITH_VERBOSE": 1, "WRAITH_GHOSTS": "wrong", "WRAITH_REPORT": "report.json"}
    done = run(command, env={**PRELOAD, **loud}, cwd=tmp_path, check=False)
    assert (done.returncode, done.stdout, done.stderr) == (3, "one\n", "")
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(bool(SANITIZER), reason="this build needs the sanitizer to be loaded first")
def test_a_program_with_a_sanitizer_runs(tmp_path):
    source = "int main(void) { return 3; }"
    run(["cc", "-fsanitize=address", "-xc", "-", "-o", tmp_path / "three"], stdin=source)
    done = run([tmp_path / "three"], env=PRELOAD, check=False)
    assert (done.returncode, done.stderr) == (3, "")


@pytest.mark.parametrize("options", [[], ["--plain"]], ids=str)
def test_jobs_of_one_rank_behind_a_wrapper_are_refused(prefix, program, tmp_path, options):
    launcher = stand_in(tmp_path, "mpiexec", 'while [ "$1" != /bin/sh ]; do shift; done; exec "$@"')
    start = [prefix / "bin/wraith-run", f"--launcher={launcher}", "-n2", *options]
    outer_step = {"SLURM_STEP_NUM_TASKS": 1, "SLURM_PROCID": 0}  # as in `srun --pty bash`
    done = run([*start, "timeout", "60", program("whereabouts")], env=outer_step, check=False)
    assert (done.returncode != 0, done.stdout) == (True, "")
    assert "started 2 processes, but MPI sees a job of 1" in done.stderr


@pytest.mark.parametrize("options", [[], ["--plain"]], ids=str)
@pytest.mark.parametrize("inner", ["", " ".join(LAUNCHER) + " -n 1"], ids=["bare", "launched"])
def test_a_script_may_run_a_program_alone(prefix, program, options, inner):
    script = f'[ "${{PMI_RANK:-$PMIX_RANK}}" = 0 ] || exit 0; {LEAVE_THE_JOB}; {inner} "$0"; exit'
    done = run(
        [prefix / "bin/wraith-run", "-n2", *options, "sh", "-c", script, program("whereabouts")]
    )
    assert done.stdout.startswith("rank 0") and "wraith" not in done.stderr


@pytest.mark.parametrize("options", [[], ["--plain"]], ids=str)
def test_a_script_that_gives_way_to_a_lone_program_is_told_so(prefix, program, options):
    script = ["sh", "-c", f'{LEAVE_THE_JOB}; exec "$0"', program("whereabouts")]
    done = run([prefix / "bin/wraith-run", "-n2", *options, *script], check=False)
    assert (done.returncode != 0, done.stdout) == (True, "")
    assert "neither exec it nor end with it" in done.stderr


def test_a_shell_gains_no_thread_or_open_file():
    command = ["sh", "-c", "ls /proc/$$/fd; grep Threads /proc/$$/status; :"]
    assert run(command, env=PRELOAD).stdout == run(command).stdout


def test_a_preload_of_the_launcher_reaches_the_program(served, program):
    served(ONE_NODE, program("ring"), preload=False, env=PRELOAD)


def test_a_shell_may_stand_between_the_launcher_and_the_program(served, program):
    served(ONE_NODE, Path("/bin/sh"), "-c", '"$0"; exit', program("ring"))


def test_no_process_becomes_a_ghost_without_mpi():
    done = run([*LAUNCHER, "-n", 3, "echo", "here"], env=PRELOAD)
    assert (done.stdout, done.stderr) == ("here\n" * 3, "")
