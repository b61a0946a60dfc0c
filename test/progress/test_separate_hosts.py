"""Hosts made of namespaces, which share nothing but a slow network (tools/network.c)."""

import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

import pytest
from launch import LAUNCHER, LIBRARY, MPI, MPICC, REPO, Layout, run
from stand_ins import stand_in

AS_ROOT = [] if os.geteuid() == 0 else ["--map-root-user"]
CONFINED = ["unshare", *AS_ROOT, "--pid", "--fork", "--kill-child", "--mount-proc"]
REMOTE_SHELL = """\
keeper=$(printenv "$1")
shift
exec nsenter --target "$keeper" --net --mount --uts --ipc --root --wd sh -c "$*"
"""


@dataclass(frozen=True)
class Hosts(Layout):
    tools: Optional[Path] = None
    delay_us: int = 0
    drop_udp: bool = False

    @property
    def launcher(self):
        per_node = self.ranks + self.ghosts
        names = [f"host{1 + node}" for node in range(self.nodes)]
        if MPI.is_open_mpi:
            where = ["--host", ",".join(f"{name}:{per_node}" for name in names)]
            where += ["--mca", "plm_rsh_agent", self.tools / "rsh"]
            where += ["--mca", "pml", "ob1", "--mca", "btl_tcp_if_include", "eth0"]
        else:
            where = ["-hosts", ",".join(names), "-ppn", per_node]
            where += ["-launcher", "rsh", "-launcher-exec", self.tools / "rsh"]
        network = [self.tools / "network", self.nodes, self.delay_us, int(self.drop_udp)]
        return [*CONFINED, *network, *LAUNCHER, "-n", self.nodes * per_node, *where]

    @property
    def preload(self):
        return LIBRARY if MPI.is_open_mpi else f"{LIBRARY}:{self.tools}/no_goodbye.so"

    @property
    def uses_node_size(self):
        return False


@pytest.fixture(scope="module")
def hosts(tmp_path_factory):
    """hosts(nodes, ranks, ...) is a layout with a host for each node."""
    if not (shutil.which("unshare") and shutil.which("nsenter")):
        pytest.skip("needs unshare and nsenter, from util-linux")
    tools = tmp_path_factory.mktemp("network")
    run([MPICC, "-D_GNU_SOURCE", "-O2", REPO / "test/tools/network.c", "-o", tools / "network"])
    run(["cc", "-shared", "-fPIC", REPO / "test/tools/no_goodbye.c", "-o", tools / "no_goodbye.so"])
    rsh = stand_in(tools, "rsh", REMOTE_SHELL)
    trial = run([*CONFINED, tools / "network", 1, 0, 0, rsh, "host1", ":"], cwd=tools, check=False)
    if trial.returncode != 0:
        pytest.skip(f"cannot make hosts of namespaces here: {trial.stderr.strip()}")
    return lambda nodes, ranks, **more: Hosts("hosts", nodes, ranks, tools=tools, **more)


def carried(folder):
    return json.loads((folder / "network.json").read_text())


@pytest.mark.parametrize("drop_udp", [False, pytest.param(True, marks=pytest.mark.core)])
@pytest.mark.only_ghosts
def test_the_hosts_are_apart_and_the_network_is_slow(served, hosts, tmp_path, drop_udp):
    layout = hosts(2, 1, delay_us=5000, drop_udp=drop_udp)
    job = served(layout, "separate_hosts", "round_trips", layout.delay_us)
    assert (job.report["nodes"], job.report["ghosts"]) == (2, 2)
    first, second = (line.split() for line in job.stdout.splitlines() if line.startswith("host "))
    assert all(mine != theirs for mine, theirs in zip(first[1:], second[1:]))

    network = carried(tmp_path)
    fate, other = ("udp_dropped", "udp_carried") if drop_udp else ("udp_carried", "udp_dropped")
    assert network[fate] >= 10
    assert network[other] == 0


@pytest.mark.parametrize(
    "name, case, drop_udp",
    [
        ("progress", "every_operation,lock_changes_hands", True),
        ("model", "random_program", False),
        ("counted", "arrival_needs_no_call", True),
        ("multicast", "channels_that_start_together_keep_their_order", False),
    ],
)
def test_rma_between_hosts(served, hosts, tmp_path, name, case, drop_udp):
    job = served(hosts(2, 1, delay_us=300, drop_udp=drop_udp), name, case)
    network = carried(tmp_path)
    assert (
        network["tcp_bytes"] > sum(job.report["bytes"].values()) - job.report["bytes"]["direct"] > 0
    )
    assert (network["udp_dropped"] > 0) == drop_udp


def test_ghosts_finish_collectives_without_the_doorbell(served, hosts, tmp_path):
    layout = hosts(3, 1, delay_us=300, drop_udp=True)
    job = served(layout, "collectives", "any_order_of_arrival_and_no_call")
    assert all(ghost["parcels"] > 0 for ghost in job.report["per_ghost"])
    assert carried(tmp_path)["udp_dropped"] > 0
