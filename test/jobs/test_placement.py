"""Where ghosts are bound, on topologies that this machine does not have."""

import re
from pathlib import Path

import pytest
from launch import LIBRARY, MPICC, REPO, TWO_GHOSTS, TWO_NODES, run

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
def binding_plan(tmp_path_factory):
    executable = tmp_path_factory.mktemp("binding_plan") / "binding_plan"
    sources = [
        REPO / name
        for name in ("test/unit/binding_plan.c", "src/job/binding_plan.c", "src/util/log.c")
    ]
    hwloc = run(["pkg-config", "--cflags", "--libs", "hwloc"]).stdout.split()
    run([MPICC, "-D_GNU_SOURCE", f"-I{REPO}/src", *sources, "-o", executable, *hwloc])
    return executable


@pytest.mark.parametrize("name", PLANS)
def test_bindings(binding_plan, name):
    topology, processes, plan = PLANS[name]
    assert run([binding_plan, topology, *processes.split()]).stdout.split() == plan.split()


TWO_DOMAINS = "package:2 numa:1 core:3 pu:1"
FOUR_DOMAINS = "package:2 group:2 numa:1 core:2 pu:1"
WITH_HBM = "package:2 [numa] [numa] core:3 pu:1"

# topology, ranks, the ghosts' CPUs before and after binding, the CPUs of each rank's ghost
DOMAIN_PLANS = {
    "one_in_each": (TWO_DOMAINS, "0 1 3 4", "0-5 0-5", "core:5 core:2", "2 2 5 5"),
    "ranks_by_turns": (TWO_DOMAINS, "0 3 1 4", "0-5 0-5", "core:5 core:2", "2 5 2 5"),
    "unbound_ranks": (TWO_DOMAINS, "0-5 0-5 0-5 0-5", "0-5 0-5", "core:5 core:2", "5 5 2 2"),
    "all_in_one": (TWO_DOMAINS, "0", "0-5 0-5", "core:2 core:1", "2"),
    "no_spare_core": (
        TWO_DOMAINS,
        "0 1 2 3 4 5",
        "0-5 0-5",
        "shared:3-5 shared:0-2",
        "0-2 0-2 0-2 3-5 3-5 3-5",
    ),
    "a_lone_ghost_floats": (TWO_DOMAINS, "0 1 2 3 4 5", "0-5", "shared:0-5", "0-5 " * 6),
    "bound_to_one_domain": (TWO_DOMAINS, "0 1 2 3", "4 5", "core:4 core:5", "4 4 5 4"),
    "four_domains": (FOUR_DOMAINS, "0 2 4 6", "0-7 " * 4, "core:7 core:5 core:3 core:1", "1 3 5 7"),
    "two_kinds_of_memory": (WITH_HBM, "0 1 3 4", "0-5 0-5", "core:5 core:2", "2 2 5 5"),
}


@pytest.mark.parametrize("name", DOMAIN_PLANS)
def test_ghosts_follow_numa_domains(binding_plan, name):
    topology, ranks, ghosts, bindings, servers = DOMAIN_PLANS[name]
    processes = [f"1:{cpus}" for cpus in ranks.split()] + [f"0:{cpus}" for cpus in ghosts.split()]
    done = run([binding_plan, topology, *processes])
    plan = done.stdout.split()[1:]
    assert plan[len(ranks.split()) :] == bindings.split()
    assert [plan[int(ghost)].split(":")[1] for ghost in done.stderr.split()] == servers.split()


@pytest.fixture
def on_odd_machine(served, program):
    def launch_job(layout, oddity, **env):
        oddities = program("odd_machine", "-shared", "-fPIC", "-Wl,--no-as-needed", "-lhwloc")
        preload = f"LD_PRELOAD={oddities}:{LIBRARY}"
        command = Path("/usr/bin/env"), preload, program("flavours"), "allocated"
        return served(layout, *command, env={"ODDITY": oddity, **env}, preload=False).stderr

    return launch_job


def test_a_kernel_with_more_cpus_than_a_cpu_set_holds(on_odd_machine):
    said = on_odd_machine(TWO_NODES, "8192_possible_cpus", WRAITH_VERBOSE=1)
    assert len(re.findall(r"CPUs \d", said)) == 4


@pytest.mark.parametrize(
    "layout, oddity, cause",
    [(TWO_NODES, "hwloc_1", "has loaded hwloc 1"), (TWO_GHOSTS, "no_topology", "cannot read")],
    ids=str,
)
def test_without_a_topology_the_ghosts_stay_where_they_are(on_odd_machine, layout, oddity, cause):
    assert on_odd_machine(layout, oddity).count(cause) == 1


def test_a_waiting_rank_leaves_a_shared_cpu_for_the_one_that_it_had(tmp_path):
    sources = [REPO / "test/unit/parting.c", REPO / "src/job/parting.c"]
    run(["cc", "-D_GNU_SOURCE", f"-I{REPO}/src", *sources, "-o", tmp_path / "parting"])
    # It narrows its affinity to one CPU, and widens it to both again.
    assert run([tmp_path / "parting", 0, 100]).stdout == "1 2 on 0\n"
    for former_cpu, microseconds in [(0, 1), (1, 100), (7, 100)]:
        assert run([tmp_path / "parting", former_cpu, microseconds]).stdout == "on 1\n"
