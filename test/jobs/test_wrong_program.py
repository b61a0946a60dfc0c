"""A preload that lands in the wrong place: a program of another MPI, or no MPI program at all."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from launch import LAUNCHER, LIBRARY, MPI, ONE_NODE, PROGRAMS, REPO, Mpi, mpi_library, run

pytestmark = [pytest.mark.core, pytest.mark.usefixtures("prefix")]

PRELOAD = {"LD_PRELOAD": LIBRARY}
SYSTEM_COMPILERS = {
    "MPICH_CC": "cc",
    "OMPI_CC": "cc",
    "MPICH_FC": "gfortran",
    "OMPI_FC": "gfortran",
}

# Debian's MPIs, those that `quickstart matrix` has installed, and any that TEST_OTHER_MPICC lists.
COMPILERS = [
    *filter(None, map(shutil.which, ["mpicc.mpich", "mpicc.openmpi"])),
    *map(str, sorted(REPO.glob("build/conda-*/mpi/bin/mpicc"))),
    *os.environ.get("TEST_OTHER_MPICC", "").split(),
]


def other_mpis():
    """One compiler wrapper for each installed MPI that differs in family or major release."""
    others = {}
    for mpicc in COMPILERS:
        try:
            other = Mpi.of(mpicc, SYSTEM_COMPILERS)
        except subprocess.CalledProcessError:
            continue  # Debian's openmpi-bin has the wrapper without the headers
        if (other.family, other.release[0]) != (MPI.family, MPI.release[0]):
            others.setdefault(f"{other.family}{other.release[0]}", mpicc)
    alone = pytest.param(None, marks=pytest.mark.skip(reason=f"needs an MPI besides {MPI}"))
    return [pytest.param(mpicc, id=name) for name, mpicc in others.items()] or [alone]


@pytest.fixture(scope="module", params=other_mpis())
def other_mpicc(request):
    return Path(request.param)


def build(wrapper, source, folder):
    rpath = f"-Wl,-rpath,{wrapper.parent.parent}/lib"
    command = [wrapper, "-D_GNU_SOURCE", PROGRAMS / source, "-o", folder / "foreign", rpath]
    run(command, env=SYSTEM_COMPILERS)
    return folder / "foreign"


def check_refusal(job, executable):
    same_origin = mpi_library(executable).parent == mpi_library(LIBRARY).parent
    clash = re.search(r"symbol lookup error: (?!\S*libwraith).*", job.stderr)
    if clash and not same_origin:
        pytest.xfail(f"the loader stops at a mix of two distributions' libraries: {clash[0]}")
    family = "Open MPI" if MPI.is_open_mpi else "MPICH"
    assert job.returncode == 1
    assert f"wraith: this libwraith.so was built for {family}" in job.stderr
    assert "but the program uses another MPI" in job.stderr
    assert "./configure MPICC=" in job.stderr
    assert mpi_library(executable).name.partition(".")[0] + ".so" in job.stderr


def test_a_c_program_of_another_mpi_is_refused(mpirun, other_mpicc, tmp_path):
    executable = build(other_mpicc, "ring.c", tmp_path)
    check_refusal(run([executable], env=PRELOAD, check=False), executable)
    check_refusal(mpirun(ONE_NODE, executable, check=False), executable)


@pytest.mark.skipif(not shutil.which("gfortran"), reason="needs gfortran")
def test_a_fortran_program_of_another_mpi_is_refused(other_mpicc, tmp_path):
    mpif90 = other_mpicc.with_name(other_mpicc.name.replace("mpicc", "mpif90"))
    executable = build(mpif90, "ring.f90", tmp_path)
    check_refusal(run([executable], env=PRELOAD, check=False), executable)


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
