"""A program and a job script written for Casper need only the library's name changed."""

import json

import pytest
from launch import LAUNCHER, LIBRARY, TWO_NODES, Routes, run


@pytest.fixture
def user(prefix, program):
    folder = LIBRARY.parent
    flags = f"-I{prefix}/include", f"-L{folder}", f"-Wl,-rpath,{folder}", "-lwraith"
    return program("casper_user", *flags)


@pytest.mark.parametrize(
    "env, ghosts",
    [({}, 1), ({"CSP_NG": 2}, 2), ({"CSP_NG": 0}, 0), ({"CSP_NG": 2, "WRAITH_GHOSTS": 1}, 1)],
)
@pytest.mark.parametrize("launcher", ["mpiexec", "wraith-run"])
def test_number_of_ghosts(prefix, user, tmp_path, launcher, env, ghosts):
    ghosts = ghosts if env or launcher == "mpiexec" else 0
    start = {
        "mpiexec": [*LAUNCHER, "-n", 2 + ghosts],
        "wraith-run": [prefix / "bin/wraith-run", "-n2"],
    }
    report = tmp_path / "report.json"
    run([*start[launcher], user, "ghost_size", ghosts], env={"WRAITH_REPORT": report, **env})
    counts = json.loads(report.read_text())
    assert (counts["ranks"], counts["ghosts"]) == (2, ghosts)


@pytest.mark.parametrize("setting, key", [("", ""), ("on", ""), ("off", "on")])
def test_async_config_on(served, user, setting, key):
    served(TWO_NODES, user, "windows", key, env={"CSP_ASYNC_CONFIG": setting}, preload=False)


@pytest.mark.parametrize("setting, key", [("off", ""), ("", "off"), ("on", "off")])
def test_async_config_off(mpirun, user, setting, key):
    job = mpirun(TWO_NODES, user, "windows", key, env={"CSP_ASYNC_CONFIG": setting}, preload=False)
    assert job.report["windows"] == {"served": 0, "passed_through": 1}
    assert job.report["operations"] == Routes(passed=4)
    assert "wraith:" not in job.stderr
