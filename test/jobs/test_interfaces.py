"""The network on which the doorbell is rung, between hosts whose first interface is dead."""

import re
import shutil
from pathlib import Path

import pytest
from progress.test_separate_hosts import carried, hosts  # noqa: F401 (a fixture)

pytestmark = pytest.mark.only_ghosts

NO_UDP_OVER_IPV4 = 2
ADD_IPV6 = 'ip address replace "fd00::${HOSTNAME#host}/64" dev eth0 nodad; exec "$@"'


@pytest.fixture
def rings(served, hosts, program, tmp_path):  # noqa: F811
    """Runs ten round trips to a sleeping ghost. Returns the messages, and the datagrams carried."""

    def launch(*wrapper, nodes=2, drop_udp=0, **env):
        env = {"DEAD_INTERFACE": 1, "UCX_NET_DEVICES": "eth0", "FI_TCP_IFACE": "eth0", **env}
        command = *wrapper, program("separate_hosts"), "round_trips", 0
        job = served(hosts(nodes, 1, drop_udp=drop_udp), *command, env=env)
        return job.stderr, carried(tmp_path)["udp_carried"]

    return launch


def doorbells(said):
    return sorted(re.findall(r"doorbell of (\S+) has been rung at (\S+) on (\S+)\.", said))


@pytest.mark.parametrize("nodes", [2, pytest.param(5, marks=pytest.mark.long)])
def test_a_dead_interface_is_passed_over(rings, nodes):
    said, datagrams = rings(nodes=nodes, WRAITH_VERBOSE=1)
    assert doorbells(said) == [(f"host{n}", f"10.0.0.{1 + n}", "eth0") for n in range(1, 1 + nodes)]
    assert datagrams >= 10


@pytest.mark.long
def test_ipv6_serves_where_ipv4_does_not(rings):
    if not shutil.which("ip") or not Path("/proc/net/if_inet6").exists():
        pytest.skip("needs IPv6, and ip from iproute2")
    wrapper = Path("/bin/bash"), "-c", ADD_IPV6, "bash"
    said, datagrams = rings(*wrapper, drop_udp=NO_UDP_OVER_IPV4, WRAITH_VERBOSE=1)
    assert doorbells(said) == [("host1", "fd00::1", "eth0"), ("host2", "fd00::2", "eth0")]
    assert datagrams >= 10


@pytest.mark.parametrize(
    "trouble",
    [
        pytest.param({"drop_udp": NO_UDP_OVER_IPV4}, marks=pytest.mark.long),
        pytest.param({"WRAITH_INTERFACE": "docker0"}, marks=pytest.mark.long),
        {"WRAITH_INTERFACE": "absent"},
    ],
    ids=str,
)
def test_a_job_that_no_ring_reaches_says_so_once_and_runs(rings, trouble):
    said, datagrams = rings(**trouble)
    is_absent = "absent" in trouble.values()
    cause = "has no address on absent" if is_absent else "no UDP datagram reaches 2 of 2 hosts"
    assert said.count("wraith:") == said.count(cause) == 1
    assert datagrams == 0


@pytest.mark.long
@pytest.mark.parametrize("nodes, proved", [(2, 0), (3, 2)])
def test_one_host_may_do_without_the_doorbell(rings, nodes, proved):
    script = '[ "$HOSTNAME" != host2 ] || export WRAITH_DOORBELL=0; exec "$@"'
    said, _ = rings(Path("/bin/bash"), "-c", script, "bash", nodes=nodes, WRAITH_VERBOSE=1)
    assert len(doorbells(said)) == proved and "no UDP" not in said
