"""PETSc's halo exchange on each flavour of window, with each kind of synchronisation."""

from pathlib import Path

import pytest
from launch import MPICC, ONE_NODE, PROGRAMS, TWO_NODES, on, run

SYNCHRONISATIONS = ["fence", "lock", "active"]


@pytest.fixture(scope="module")
def python():
    """The interpreter of the conda environment that the MPI comes from."""
    interpreter = Path(MPICC).parent / "python"
    if (
        not interpreter.exists()
        or run([interpreter, "-c", "import petsc4py"], check=False).returncode
    ):
        pytest.skip("needs petsc4py beside the MPI, as on the matrix's conda-openmpi")
    return interpreter


@on(ONE_NODE, TWO_NODES)
@pytest.mark.parametrize("flavour", ["create", "allocate", "dynamic"])
def test_the_solution_is_that_of_messages(mpirun, python, layout, flavour):
    choices = [f"{flavour}:{synchronisation}" for synchronisation in SYNCHRONISATIONS]
    script = PROGRAMS / "petsc_windows.py"
    job = mpirun(layout, python, script, *choices, env={"OPENBLAS_NUM_THREADS": 1})
    assert job.stdout.splitlines() == [f"{choice} same" for choice in choices]
    routes = job.report["operations"]
    assert (
        routes["direct" if layout.nodes == 1 else "ghost"] + routes["target"] + routes["host"] > 100
    )
    assert job.report["windows"]["passed_through"] == 0
