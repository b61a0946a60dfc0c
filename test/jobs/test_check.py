"""wraith-run --check."""

import re

import pytest
from launch import LIBRARY, MPI, run
from stand_ins import stand_in


@pytest.fixture
def check(prefix):
    """check(*options) returns the status, and the lines under each label."""

    def call(*options, **env):
        env = {"SLURM_JOB_NODELIST": "", "PBS_NODEFILE": "", "LSB_DJOB_HOSTFILE": "", **env}
        done = run([prefix / "bin/wraith-run", "--check", *options], env=env, check=False)
        found = {"stderr": done.stderr}
        for line in done.stdout.splitlines():
            found.setdefault(line[:10].strip(), []).append(line[11:])
        return done.returncode, found

    return call


def test_a_sound_installation(check):
    status, found = check()
    assert (status, found["change"], found["stderr"]) == (0, ["nothing"], "")
    assert str(LIBRARY) in found["Wraith"][0]
    assert (
        "Intel" in found["MPI"][0]
        if MPI.is_intel
        else ".".join(map(str, MPI.release[:2])) in found["MPI"][0]
    )
    assert [re.sub(r":.* \d+\.\d+ ms$", "", route) for route in found["route"]] == [
        f"{kind} window, {where}"
        for kind in ("allocated", "created")
        for where in ("within a node", "between nodes")
    ]
    assert "loopback" in found["doorbell"][0]


@pytest.mark.parametrize(
    "setting, change",
    [
        ({"WRAITH_GHOST": 2}, "ignoring WRAITH_GHOST,"),
        ({"WRAITH_SPIN": 2}, "WRAITH_SPIN=2 makes no"),
    ],
)
def test_what_the_library_finds_wrong_is_said_once(check, setting, change):
    status, found = check("--simulate-nodes=1", **setting)
    assert status == 1 and sum(line.startswith(change) for line in found["change"]) == 1


def test_routes_that_wait_for_their_target_need_a_change(check):
    status, found = check("-n2", WRAITH_DISABLE=1)
    assert sum("not tried" in route for route in found["route"]) == 2
    # Some libraries need no target within a host.
    waits = max(map(float, re.findall(r"(\S+) ms", " ".join(found["route"])))) > 75
    assert waits or MPI.is_open_mpi or MPI.is_intel
    assert status == any("wait for a computing" in line for line in found["change"]) == waits


def test_a_launcher_that_fails(check, tmp_path):
    launcher = stand_in(tmp_path, "mpiexec", "echo Use srun. >&2; exit 2")
    status, found = check(f"--launcher={launcher}")
    assert status == 1 and "the job failed with status 2." in found["change"]
    assert found["stderr"] == "Use srun.\n"
