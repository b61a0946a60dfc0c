"""Debian's NWChem, unmodified and with its default settings, gives the reference energies."""

import re
import shutil
from pathlib import Path

import pytest
from launch import LIBRARY, MPI, ONE_NODE, REPO, TWO_NODES, mpi_library, on

EXAMPLES = REPO / "examples/nwchem"
SHARED = REPO.parent / "shared/nwchem"

# The input's folder, the line of output, and the energy in hartree from one rank of plain MPICH
# with its tolerance.
REFERENCES = {
    "water2_ccsdt": (SHARED, "Total CCSD(T) energy", -152.493446971490, 1e-7),
    "water2_tce": (EXAMPLES, "CCSD(T) total energy / hartree", -152.493446933666, 1e-7),
    "water2_dft": (SHARED, "Total DFT energy", -152.929290941482, 1e-6),
}


@pytest.fixture(scope="module")
def nwchem(prefix):
    found = shutil.which(f"nwchem.{MPI.family}")
    if not found:
        pytest.skip(f"needs nwchem.{MPI.family} (Debian's nwchem-{MPI.family})")
    if mpi_library(found) != mpi_library(LIBRARY):
        pytest.skip(f"{found} is not linked with {MPI}")
    return Path(found)


@pytest.fixture
def check_energy(mpirun, nwchem, tmp_path, monkeypatch):
    """check_energy(layout, name, env) runs that input, and checks its energy and its routes."""
    monkeypatch.delenv("ARMCI_USE_WIN_ALLOCATE", raising=False)

    def run_input(layout, name, env):
        folder, label, expected, tolerance = REFERENCES[name]
        if folder == SHARED and not SHARED.is_dir():
            pytest.skip(f"needs the inputs in {SHARED}")
        shutil.copy(folder / f"{name}.nw", tmp_path)
        env = {"OMP_NUM_THREADS": 1, "OPENBLAS_NUM_THREADS": 1, **env}
        job = mpirun(layout, nwchem, f"{name}.nw", env=env, timeout=600)

        assert re.search(rf"nproc += +{layout.world_size}\n", job.stdout)
        energies = re.findall(rf"{re.escape(label)}\s*[:=]\s*(\S+)", job.stdout)
        assert energies, job.stdout[-4000:]
        assert float(energies[-1]) == pytest.approx(expected, abs=tolerance)
        job.check_all_served(layout)

    return run_input


@on(ONE_NODE, TWO_NODES)
@pytest.mark.parametrize("name", REFERENCES)
def test_energy(check_energy, layout, name):
    check_energy(layout, name, {})
