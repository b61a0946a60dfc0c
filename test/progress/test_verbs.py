"""RMA over a real verbs stack, which scripts/on-rdma provides in an emulated machine."""

import json
import platform
import re
import shutil

import pytest
from launch import MPI, MPI_SETTINGS, REPO, TWO_NODES, run

from job import Job

pytestmark = [
    pytest.mark.long,
    pytest.mark.skipif(
        platform.machine() != "x86_64"
        or not all(map(shutil.which, ["qemu-system-x86_64", "dpkg"])),
        reason="needs QEMU, on Debian for x86-64",
    ),
]

# Open MPI would otherwise keep to shared memory within a host.
OVER_UCX = {"OMPI_MCA_pml": "ucx", "OMPI_MCA_osc": "ucx,sm"}
OVER_UCX.update(OMPI_MCA_opal_common_ucx_tls="any", OMPI_MCA_opal_common_ucx_devices="any")


@pytest.fixture
def on_verbs(prefix, program):
    def launch_once(name, *args, flavour):
        env = {**MPI_SETTINGS, **(OVER_UCX if MPI.is_open_mpi else {}), "TEST_FLAVOUR": flavour}
        env["WRAITH_VERBOSE"] = 1
        script = 'cd /dev/shm && "$@" && echo report && cat report'
        command = [
            "env",
            *(f"{key}={value}" for key, value in env.items()),
            "sh",
            "-c",
            script,
            "sh",
        ]
        command += [prefix / "bin/wraith-run", "-n2", "--simulate-nodes=2", "--report=report"]
        done = run([REPO / "scripts/on-rdma", *command, program(name), *args], timeout=900)
        report = json.loads(re.search(r"^report\n(.*^}$)", done.stdout, re.M | re.S)[1])
        job = Job(done.returncode, done.stdout, done.stderr, report)
        assert job.tally["checks"] > 0
        assert report["operations"] == TWO_NODES.routes(job.tally["operations"])
        assert report["windows"]["passed_through"] == 0
        return job

    def launch(*args, **options):
        """The trial of the network fails if other work keeps an emulated core from running."""
        for _ in range(4):
            job = launch_once(*args, **options)
            if "need no help from their target" in job.stdout:
                return job.report
        pytest.fail(f"never found the network unaided:\n{job.stdout}")

    return launch


@pytest.mark.parametrize("flavour", ["allocate", "malloc"])
def test_the_device_serves_puts_and_gets_and_the_ghost_atomics(on_verbs, flavour):
    operations = on_verbs("host_route", "it_never_waits", flavour=flavour)["operations"]
    assert operations == {"direct": 0, "target": 0, "ghost": 20, "host": 40}


@pytest.mark.parametrize("flavour", ["allocate", "malloc"])
def test_overlapping_operations_keep_their_order(on_verbs, flavour):
    report = on_verbs("waiting_target", "it_comes_and_goes", 1, flavour=flavour)
    assert report["operations"]["host"] > 0
