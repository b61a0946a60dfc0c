"""Where ghosts are seated, on topologies that this machine does not have."""

import pytest
from launch import MPICC, REPO, run

FOUR_CORES = "package:1 core:4 pu:1"
TWO_SMT_CORES = "package:1 core:2 pu:2"
TWO_SOCKETS = "package:2 core:2 pu:1"

# topology, each process as threads:binding, the plan
PLANS = {
    "a_spare_core": (FOUR_CORES, "1:0-3 1:0-3 0:0-3", "roomy rank:0-3 rank:0-3 core:3"),
    "no_spare_core": ("core:2 pu:1", "1:0-1 1:0-1 0:0-1", "crowded rank:0-1 rank:0-1 shared:0-1"),
    "openmp_takes_it": (FOUR_CORES, "2:0-3 2:0-3 0:0-3", "crowded rank:0-3 rank:0-3 shared:0-3"),
    "a_spare_thread": (TWO_SMT_CORES, "1:0-3 1:0-3 0:0-3", "roomy rank:0-3 rank:0-3 thread:3"),
    "a_whole_smt_core": (TWO_SMT_CORES, "1:0-3 0:0-3", "roomy rank:0-3 core:2-3"),
    "bound_by_the_launcher": (FOUR_CORES, "1:0 1:1 0:2", "roomy rank:0 rank:1 core:2"),
    "bound_onto_a_rank": (FOUR_CORES, "1:0 1:1 0:0", "crowded rank:0 rank:1 shared:0"),
    "bound_ranks_choose_first": (FOUR_CORES, "1:0-3 1:0 0:1-2", "roomy rank:0-3 rank:0 core:2"),
    "one_per_socket": (
        TWO_SOCKETS,
        "1:0-1 1:2-3 0:0-1 0:2-3",
        "roomy rank:0-1 rank:2-3 core:1 core:3",
    ),
    "one_ghost_left_over": (
        FOUR_CORES,
        "3:0-3 0:0-3 0:0-3",
        "crowded rank:0-3 core:3 shared:0-3",
    ),
}


@pytest.fixture(scope="module")
def seat(tmp_path_factory):
    executable = tmp_path_factory.mktemp("seat") / "seat"
    sources = [REPO / name for name in ("test/unit/seat.c", "src/node/seating.c", "src/node/log.c")]
    hwloc = run(["pkg-config", "--cflags", "--libs", "hwloc"]).stdout.split()
    run([MPICC, "-D_GNU_SOURCE", f"-I{REPO}/src", *sources, "-o", executable, *hwloc])
    return executable


@pytest.mark.parametrize("name", PLANS)
def test_seating(seat, name):
    topology, processes, plan = PLANS[name]
    assert run([seat, topology, *processes.split()]).stdout.split() == plan.split()
