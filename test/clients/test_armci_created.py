"""NWChem with ARMCI's other way to make windows: MPI_Win_create over its own memory."""

import pytest
from launch import ONE_NODE, TWO_NODES, on
from test_nwchem import check_energy, nwchem  # noqa: F401

CREATED = {"ARMCI_USE_WIN_ALLOCATE": 0}


@on(ONE_NODE, TWO_NODES)
def test_dft_energy(check_energy, layout):  # noqa: F811
    check_energy(layout, "water2_dft", CREATED)


@pytest.mark.long
@on(ONE_NODE, TWO_NODES)
def test_coupled_cluster_energy(check_energy, layout):  # noqa: F811
    check_energy(layout, "water2_tce", CREATED)
