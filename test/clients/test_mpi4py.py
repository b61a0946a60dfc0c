"""mpi4py, as a wheel and built against the MPI under test, with windows over NumPy arrays."""

import hashlib
import importlib.util
import os
import shutil
import sys

import pytest
from launch import (
    LIBRARY,
    MPI,
    MPICC,
    NOTHING_EAGER,
    ONE_NODE,
    PROGRAMS,
    REPO,
    TWO_GHOSTS,
    TWO_NODES,
    mpi_library,
    on,
    run,
)

MPI4PY = "mpi4py==4.1.2"


@pytest.fixture(
    scope="module",
    params=["--only-binary", pytest.param("--no-binary", marks=pytest.mark.long)],
    ids=["wheel", "source"],
)
def python(request, prefix):
    """An interpreter with mpi4py. It is kept under build/, one for each MPI."""
    if not importlib.util.find_spec("numpy"):
        pytest.skip("needs NumPy (Debian's python3-numpy)")
    if MPI.has_standard_abi and request.param == "--only-binary":
        pytest.skip(f"the wheel of {MPI4PY} has no module for the standard ABI")
    mpi_h = run([MPICC, "-E", "-dM", "-x", "c", "-"], stdin="#include <mpi.h>").stdout
    recipe = [MPI4PY, sys.executable, sys.version, shutil.which(MPICC), *sorted(mpi_h.splitlines())]
    recipe.append(request.param)
    folder = REPO / "build/mpi4py" / hashlib.sha256(repr(recipe).encode()).hexdigest()[:12]
    interpreter, stamp = folder / "bin/python", folder / "installed"
    if stamp.exists():
        return interpreter

    venv = [sys.executable, "-m", "venv", "--clear", "--system-site-packages", folder]
    # pip's cache would hand back a build for another MPI.
    pip = [interpreter, "-m", "pip", "install", "--ignore-installed", "--no-cache-dir"]
    # Python's own -L would come before mpicc's, and find the system's libmpi.
    env = {"MPICC": MPICC, "CFLAGS": "-O0 -g0", "LDFLAGS": f"-L{mpi_library(LIBRARY).parent}"}
    for command in venv, [*pip, "--retries=1", f"{request.param}=mpi4py", MPI4PY]:
        done = run(command, env=env, timeout=900, check=False)
        if done.returncode != 0:
            pytest.skip(f"cannot install {MPI4PY}: {(done.stdout + done.stderr)[-500:]}")
    if MPI.abi == "mpich":
        # The wheel asks for MPICH by this name, which Debian's does not have.
        (folder / "lib/libmpi.so.12").symlink_to(mpi_library(LIBRARY))
    stamp.touch()
    return interpreter


def settings_for(python):
    libraries = f"{python.parent.parent}/lib:{os.environ.get('LD_LIBRARY_PATH', '')}".rstrip(":")
    env = {"OPENBLAS_NUM_THREADS": 1, "LD_LIBRARY_PATH": libraries}
    # The wheel would take the first MPI that the loader finds.
    return {**env, "MPI4PY_LIBMPI": mpi_library(LIBRARY)}


@on(ONE_NODE, TWO_NODES)
def test_numpy_windows(served, python, layout):
    flavours = ["allocated", "created", "dynamic"] + ["shared"] * (layout.nodes == 1)
    script = PROGRAMS / "numpy_windows.py"
    served(layout, python, "-m", "mpi4py", script, *flavours, env=settings_for(python))


def test_messages_move_and_callbacks_stay_on_their_thread(mpirun, python):
    env = {**settings_for(python), **NOTHING_EAGER}
    job = mpirun(ONE_NODE, python, "-m", "mpi4py", PROGRAMS / "background.py", env=env)
    assert job.report["per_rank"][1]["progress_thread"]["moves"] > 0


with_partitions = pytest.mark.skipif(
    MPI.is_open_mpi and MPI.release < (5,), reason="needs partitioned messages"
)


@with_partitions
def test_partitioned_requests_just_before_the_end(mpirun, python):
    script = PROGRAMS / "partitions.py"
    job = mpirun(ONE_NODE, python, "-m", "mpi4py", script, "unused", env=settings_for(python))
    assert job.report["ghosts"] == 1


@with_partitions
@on(ONE_NODE, TWO_NODES, TWO_GHOSTS)
def test_partitioned_messages(mpirun, python, layout):
    script = PROGRAMS / "partitions.py"
    job = mpirun(layout, python, "-m", "mpi4py", script, env=settings_for(python))
    puts = [[0] + [1] * (layout.world_size - 1)]
    assert job.report["operations"] == layout.routes(puts)
