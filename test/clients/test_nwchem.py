"""Debian's NWChem, unmodified and with its default settings, gives the reference energies."""

import re
import shutil
from pathlib import Path

import pytest
from launch import LIBRARY, MPI, ONE_NODE, REPO, TWO_NODES, mpi_library, on

INPUTS = REPO.parent / "shared/nwchem"

# The line of output, and the energy in hartree from one rank of plain MPICH with its tolerance.
REFERENCES = {
    "water2_ccsdt": ("Total CCSD(T) energy", -152.493446971490, 1e-7),
    "water2_tce": ("CCSD(T) total energy / hartree", -152.493446933666, 1e-7),
    "water2_dft": ("Total DFT energy", -152.929290941482, 1e-6),
}


@pytest.fixture(scope="module")
def nwchem(prefix):
    found = shutil.which(f"nwchem.{MPI.family}")
    if not found:
        pytest.skip(f"needs nwchem.{MPI.family} (Debian's nwchem-{MPI.family})")
    if mpi_library(found) != mpi_library(LIBRARY):
        pytest.skip(f"{found} is not linked with {MPI}")
    return Path(found)


@pytest.mark.skipif(not INPUTS.is_dir(), reason=f"needs the inputs in {INPUTS}")
@on(ONE_NODE, TWO_NODES)
@pytest.mark.parametrize("name", REFERENCES)
def test_energy(mpirun, nwchem, tmp_path, monkeypatch, layout, name):
    label, expected, tolerance = REFERENCES[name]
    monkeypatch.delenv("ARMCI_USE_WIN_ALLOCATE", raising=False)
    shutil.copy(INPUTS / f"{name}.nw", tmp_path)
    env = {"OMP_NUM_THREADS": 1, "OPENBLAS_NUM_THREADS": 1}
    job = mpirun(layout, nwchem, f"{name}.nw", env=env, timeout=600)

    assert re.search(rf"nproc += +{layout.world_size}\n", job.stdout)
    energies = re.findall(rf"{re.escape(label)}\s*[:=]\s*(\S+)", job.stdout)
    assert energies, job.stdout[-4000:]
    assert float(energies[-1]) == pytest.approx(expected, abs=tolerance)
    job.check_all_served(layout)
