"""Programs that reach the library by other ways than C calls under LD_PRELOAD."""

import shutil

import pytest
from launch import (
    LIBRARY,
    MIXED,
    MPI,
    MPICC,
    MPIFC,
    ONE_NODE,
    PROGRAMS,
    TWO_NODES,
    mpi_library,
    on,
    run,
)

pytestmark = pytest.mark.core

WRAITH = (f"-L{LIBRARY.parent}", f"-Wl,-rpath,{LIBRARY.parent}", "-lwraith")
GLOBAL_ARRAYS = (
    f"-lga-{MPI.family}",
    f"-larmci-{MPI.family}",
    f"-lscalapack-{MPI.family}",
    "-lopenblas",
    "-lgfortran",
    "-lm",
)


@pytest.fixture(scope="module")
def fortran_ring(tmp_path_factory):
    if not shutil.which(MPIFC) or not shutil.which("gfortran"):
        pytest.skip(f"needs {MPIFC} and gfortran")
    executable = tmp_path_factory.mktemp("fortran") / "ring"
    run([MPIFC, PROGRAMS / "ring.f90", "-o", executable])
    return executable


@pytest.fixture(scope="module")
def global_arrays(prefix, program):
    ga, scalapack = (
        run([MPICC, f"-print-file-name={name}"]).stdout.strip()
        for name in (f"libga-{MPI.family}.a", f"libscalapack-{MPI.family}.so")
    )
    if not (ga.startswith("/") and scalapack.startswith("/")):
        pytest.skip(f"needs Debian's libglobalarrays-dev and libscalapack-{MPI.family}-dev")
    if mpi_library(scalapack) != mpi_library(LIBRARY):
        pytest.skip(f"Debian's Global Arrays is not built for {MPI}")
    return program("global_arrays", *GLOBAL_ARRAYS, *WRAITH)


@on(ONE_NODE, TWO_NODES)
def test_linked_instead_of_preloaded(prefix, program, served, layout):
    served(layout, program("ring", *WRAITH), preload=False)


def test_linked_and_preloaded(prefix, program, served):
    served(TWO_NODES, program("ring", *WRAITH))


@on(ONE_NODE, TWO_NODES)
def test_mpif_h(mpirun, fortran_ring, layout):
    job = mpirun(layout, fortran_ring)
    assert job.stdout == "ranks 2\n"
    assert job.report["windows"] == {"served": 1, "passed_through": 0}
    assert job.report["operations"] == layout.routes([[0, 3], [3, 0]])


@on(ONE_NODE, TWO_NODES, MIXED)
def test_global_arrays(mpirun, global_arrays, layout):
    env = {"OPENBLAS_NUM_THREADS": 1}
    job = mpirun(layout, global_arrays, "tiled_product", preload=False, env=env)
    assert len(job.tally["operations"]) == layout.world_size
    job.check_all_served(layout)
