"""Step 0 of every reference configuration, however the work is divided."""

import pytest
from md_files import needs_systems
from references import CONFIGURATIONS

pytestmark = needs_systems


@pytest.mark.parametrize("ranks, nodes", [(1, 1), (2, 1), (2, 2), (4, 1), (4, 2)])
@pytest.mark.parametrize("name", CONFIGURATIONS)
def test_energies_and_forces(check_reference, name, ranks, nodes):
    check_reference(name, "--gpu", "off", ranks=ranks, nodes=nodes)


@pytest.mark.parametrize("plain", [False, True], ids=["under_wraith", "plain"])
def test_standard_back_end(check_reference, plain):
    done = check_reference("dhfr/run-rigid", "--exchange", "mpi", ranks=2, nodes=2, plain=plain)
    assert "EXCHANGE BY mpi" in done.stdout


def test_threads_and_slow_forces(check_reference):
    periods = ["--nonbondedFreq", 2, "--fullElectFrequency", 4, "--firsttimestep", 3]
    check_reference("ubiquitin/run", "--threads", 3, *periods)
