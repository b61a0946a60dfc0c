"""The program cannot tell that there is a progress thread, which stays away where it could."""

import os
import shutil

import pytest
from launch import MPI, MPICC, NOTHING_EAGER, ONE_NODE, PROGRAMS, SANITIZER, Layout, all_cases, run

pytestmark = pytest.mark.core

ALONE = Layout("alone", nodes=1, ranks=1, ghosts=0)


def cause(job):
    return job.report["per_rank"][0]["progress_thread"]["off_because"]


@pytest.mark.parametrize("env", [{}, {"TEST_THREADS": 1}], ids=["single", "multiple"])
def test_callbacks_order_signals_and_forks(served, program, env):
    job = served(
        ONE_NODE, program("unnoticed", "-lm"), all_cases("unnoticed"), env={**NOTHING_EAGER, **env}
    )
    assert job.report["progress_thread"]["moves"] > 0
    assert job.report["progress_thread"]["pauses"] > 0


@pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")
@pytest.mark.parametrize("flags", [""] if SANITIZER else ["", "-static-libgcc -static-libstdc++"])
def test_it_goes_on_after_a_handler_has_thrown(mpirun, tmp_path, flags):
    mpicxx = "mpicxx".join(MPICC.rsplit("mpicc", 1))
    run([mpicxx, "-w", *flags.split(), PROGRAMS / "throwing.cpp", "-o", tmp_path / "throwing"])
    job = mpirun(ONE_NODE, tmp_path / "throwing", timeout=20)
    assert job.report["per_rank"][1]["progress_thread"]["wakeups"] > 0


@pytest.mark.parametrize("level", ["none", 0, 1, 2, 3])
def test_the_thread_level(mpirun, level):
    job = mpirun(ALONE, "thread_level", level)
    assert cause(job) is None
    assert job.stdout == mpirun(ALONE, "thread_level", level, preload=False).stdout


@pytest.mark.parametrize("number, name", [(1, "FUNNELED"), (3, "MULTIPLE")])
def test_a_level_from_the_environment(mpirun, number, name):
    env = {"OMPI_MPI_THREAD_LEVEL": number, "MPIR_CVAR_DEFAULT_THREAD_LEVEL": f"MPI_THREAD_{name}"}
    job = mpirun(ALONE, "thread_level", "none", env=env)
    assert f"queried {number}" in job.stdout
    assert job.stdout == mpirun(ALONE, "thread_level", "none", env=env, preload=False).stdout
    is_enough = number == 3 or MPI.is_open_mpi
    assert cause(job) == (None if is_enough else "the MPI library is below MPI_THREAD_SERIALIZED")


def test_it_never_wakes_for_a_program_that_starts_nothing(mpirun):
    assert mpirun(ALONE, "thread_level", "none").report["progress_thread"]["wakeups"] == 0


@pytest.mark.parametrize("setting", ["", 1], ids=["default", "asked_for"])
def test_beside_a_gpu_it_must_be_asked_for(mpirun, program, setting):
    env = {"WRAITH_PROGRESS_THREAD": setting}
    job = mpirun(ONE_NODE, program("device", "-rdynamic"), "windows_on_the_gpu", env=env)
    assert cause(job) == (None if setting else "the MPI library has loaded a GPU's driver")


@pytest.mark.skipif(not MPI.is_open_mpi, reason="this MPI declares every function that it has")
def test_it_stays_away_from_a_function_that_is_not_wrapped(mpirun, program):
    old = program("thread_level", "-DIMPORTS_MPI_ADDRESS")
    job = mpirun(ALONE, old, "none", env={"WRAITH_VERBOSE": 1})
    assert cause(job) == "the program imports an MPI function that Wraith does not wrap"
    assert "imports MPI_Address" in job.stderr


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two CPUs")
@pytest.mark.parametrize("team, bind", [(1, "true"), (2, "true"), (1, "false"), (2, "false")])
def test_it_keeps_off_a_pinned_team_where_it_can(mpirun, program, team, bind):
    cpus = sorted(os.sched_getaffinity(0))[:2]
    layout = Layout("two_cpus", 1, 1, 0, wrapper=("taskset", "-c", f"{cpus[0]},{cpus[1]}"))
    env = {"OMP_NUM_THREADS": team, "OMP_PROC_BIND": bind}
    members, *used = map(int, mpirun(layout, program("team", "-fopenmp"), env=env).stdout.split())
    assert members == team
    if team == 1:
        assert used == (cpus[1:] if bind == "true" else cpus)
    else:
        assert used in ([cpus[:1]] if bind == "true" else [cpus[:1], cpus[1:]]), "its rank's CPU"
