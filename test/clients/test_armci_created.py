"""NWChem with ARMCI's other way to make windows: MPI_Win_create over its own memory."""

import re
import shutil

import pytest
from launch import ONE_NODE, TWO_NODES, on
from test_nwchem import INPUTS, REFERENCES, nwchem  # noqa: F401


@pytest.mark.skipif(not INPUTS.is_dir(), reason=f"needs the inputs in {INPUTS}")
@on(ONE_NODE, TWO_NODES)
def test_dft_energy(mpirun, nwchem, tmp_path, layout):  # noqa: F811
    label, expected, tolerance = REFERENCES["water2_dft"]
    shutil.copy(INPUTS / "water2_dft.nw", tmp_path)
    env = {"ARMCI_USE_WIN_ALLOCATE": 0, "OMP_NUM_THREADS": 1, "OPENBLAS_NUM_THREADS": 1}
    job = mpirun(layout, nwchem, "water2_dft.nw", env=env, timeout=600)

    energy = re.search(rf"{label}\s*=\s*(\S+)", job.stdout)
    assert energy, job.stdout[-4000:]
    assert float(energy[1]) == pytest.approx(expected, abs=tolerance)
    job.check_all_served(layout)
