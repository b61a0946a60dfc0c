"""A job that is started from inside another has the ranks that it asks for, and its own files."""

import json
import shlex
import sys
from pathlib import Path

import pytest
from launch import LAUNCHER, LIBRARY, MPI, ONE_NODE, PREFIX, TWO_NODES, WITH_WRAITH, on, run

RUN = PREFIX / "bin/wraith-run"
FILES = {"WRAITH_REPORT": "report.json", "WRAITH_TRACE": "trace.json"}

# A child that is not to join its parent's job must lose these, with or without Wraith.
LEAVE_JOB = (
    "unset $(env | grep -E '^(PMIX?_|OMPI_)' | grep -v -e ALLOW_RUN -e _btl_ -e _osc="
    " | cut -d= -f1); exec </dev/null; "
)


def line(*words):
    return LEAVE_JOB + shlex.join(map(str, words))


def sizes(job):
    return dict(row.split(" has ") for row in job.stdout.splitlines() if " has " in row)


@pytest.fixture
def nesting(program):
    return program("nesting")


@pytest.fixture
def linked(program):
    return program("nesting", "-Wl,--no-as-needed", *WITH_WRAITH)


@pytest.fixture
def outer(prefix, tmp_path):
    """Runs two ranks under wraith-run, checks that the files are theirs, and returns the sizes."""

    def launch(*command):
        job = run([RUN, "-n2", *command], env=FILES, cwd=tmp_path)
        assert "wraith:" not in job.stderr
        assert json.loads((tmp_path / "report.json").read_text())["ranks"] == 2
        trace = (tmp_path / "trace.json").read_text()
        assert "rank 1" in trace and "rank 2" not in trace
        return sizes(job)

    return launch


@pytest.mark.core
@on(ONE_NODE, TWO_NODES)
def test_a_rank_runs_the_launcher(outer, linked, layout):
    inner = line(*LAUNCHER, "-n", 3, linked, "inner")
    found = outer(f"--simulate-nodes={layout.nodes}", linked, "outer", inner)
    assert found == {"outer": "2", "inner": "3"}


def test_a_rank_runs_a_singleton(outer, linked):
    assert outer(linked, "outer", line(linked, "inner")) == {"outer": "2", "inner": "1"}


def test_a_rank_runs_wraith_run(outer, nesting, tmp_path):
    inner = line(RUN, "-n3", "--report=inner.json", nesting, "inner")
    assert outer(nesting, "outer", inner) == {"outer": "2", "inner": "3"}
    assert json.loads((tmp_path / "inner.json").read_text())["ghosts"] == 0


@pytest.mark.parametrize("launcher", [LAUNCHER, [RUN]], ids=["mpiexec", "wraith-run"])
def test_a_wrapper_runs_a_job_of_its_own(outer, nesting, launcher):
    """The inner job has as many processes as the outer, and no rank among its ancestors."""
    inner = line(*launcher, "-n", 3, nesting, "inner")
    script = f'"$0" outer; [ "${{PMI_RANK:-$PMIX_RANK}}" != 0 ] || {{ {inner}; }}'
    assert outer("sh", "-c", script, nesting) == {"outer": "2", "inner": "3"}


@pytest.mark.parametrize("launcher", [LAUNCHER, [RUN]], ids=["mpiexec", "wraith-run"])
def test_python_passes_on_its_first_environment(mpirun, nesting, launcher):
    script = """import ctypes, os, subprocess, sys
mpi = ctypes.CDLL(None)
mpi.MPI_Init(None, None)
mpi.MPI_Finalize()
if os.environ.get("PMI_RANK", os.environ.get("PMIX_RANK")) == "0":
    subprocess.run(sys.argv[1], shell=True, env=dict(os.environ), check=True)
"""
    inner = line(*launcher, "-n", 3, nesting, "inner")
    job = mpirun(ONE_NODE, Path(sys.executable), "-c", script, inner)
    assert (sizes(job), job.report["ranks"]) == ({"inner": "3"}, 2)


def test_a_rank_may_ask_for_ghosts_by_preloading(outer, nesting):
    inner = line(
        *LAUNCHER, "-n", 4, "env", "WRAITH_GHOSTS=1", f"LD_PRELOAD={LIBRARY}", nesting, "inner"
    )
    assert outer(nesting, "outer", inner) == {"outer": "2", "inner": "3"}


def test_a_child_keeps_the_other_preloads(prefix, nesting):
    command = [RUN, "-n1", nesting, "outer", "printenv LD_PRELOAD"]
    assert run(command, env={"LD_PRELOAD": "libm.so.6"}).stdout == "outer has 1\nlibm.so.6\n"


@pytest.mark.skipif(MPI.is_open_mpi, reason="these are MPICH's variables")
@pytest.mark.parametrize(
    "setting, nodes",
    [
        ("MPIR_CVAR_NUM_CLIQUES=2", 1),
        ("MPICH_ODD_EVEN_CLIQUES=1", 1),
        ("MPIR_CVAR_NOLOCAL=1", 1),
        ("MPIR_CVAR_NO_LOCAL=1", 2),
    ],
)
def test_mpi_is_told_to_cut_up_the_nodes(prefix, program, tmp_path, setting, nodes):
    command = [RUN, "-n2", f"--simulate-nodes={nodes}", program("ring")]
    run(["env", setting, *command], env=FILES, cwd=tmp_path)
    report = json.loads((tmp_path / "report.json").read_text())
    assert (report["ranks"], report["nodes"], report["windows"]["served"]) == (2, nodes, 1)


@pytest.mark.parametrize("setting", ["WRAITH_GHOSTS=0", "WRAITH_DISABLE=1"])
def test_a_job_of_the_wrong_size_stops(prefix, nesting, setting):
    job = run([RUN, "-n2", "--ghosts=1", "env", setting, nesting, "outer"], check=False)
    assert job.returncode != 0 and not sizes(job)
    assert "wraith-run started 3 processes for 2 ranks" in job.stderr
