"""The WRAITH_* variables."""

import re
from pathlib import Path

import pytest
from launch import (
    LAUNCHER,
    LIBRARY,
    MIXED,
    NODE_SIZE,
    ONE_NODE,
    TWO_GHOSTS,
    TWO_NODES,
    Layout,
    Routes,
    on,
    run,
)

NO_GHOSTS = Layout("no_ghosts", nodes=1, ranks=2, ghosts=0)


def processes(count):
    """A launch of `count` processes on one host, of which one is meant for a ghost."""
    return Layout(f"{count}_processes", nodes=1, ranks=count - 1)


def shape(job):
    return job.report["ranks"], job.report["ghosts"], job.report["nodes"]


def messages(text):
    return [line for line in text.splitlines() if line.startswith("wraith: ")]


@pytest.mark.core
@on(ONE_NODE, TWO_NODES, NODE_SIZE, MIXED, TWO_GHOSTS, NO_GHOSTS)
def test_layout(served, layout):
    job = served(layout, "ring")
    assert shape(job) == (layout.world_size, layout.nodes * layout.ghosts, layout.nodes)
    assert not messages(job.stderr)


@pytest.mark.parametrize(
    "count, settings, expected",
    [
        (1, {}, (1, 0, 1)),
        (3, {"WRAITH_GHOSTS": 5}, (1, 2, 1)),
        (3, {"WRAITH_GHOSTS": ""}, (2, 1, 1)),
        (3, {"WRAITH_GHOSTS": " 2\r"}, (1, 2, 1)),
        (3, {"WRAITH_DISABLE": 0}, (2, 1, 1)),
        (3, {"WRAITH_NODE_SIZE": 100}, (2, 1, 1)),
        (5, {"WRAITH_NODE_SIZE": 3}, (3, 2, 2)),
        (3, {"WRAITH_NODE_SIZE": 2}, (2, 1, 2)),
        (2, {"WRAITH_NODE_SIZE": 1}, (2, 0, 2)),
    ],
    ids=lambda value: repr(value).replace(" ", ""),
)
def test_every_node_keeps_a_rank(mpirun, count, settings, expected):
    job = mpirun(processes(count), "ring", env=settings)
    assert shape(job) == expected
    assert len(job.tally["operations"]) == expected[0]


@pytest.mark.parametrize(
    "env, ranks, notices",
    [
        ({}, 2, 1),
        ({"WRAITH_GHOSTS": 1}, 2, 0),
        ({"CSP_NG": 1}, 2, 0),
        ({"WRAITH_KEEP_RANKS": 1}, 3, 0),
        ({"WRAITH_KEEP_RANKS": 1, "WRAITH_GHOSTS": 1}, 2, 0),
    ],
    ids=str,
)
def test_a_bare_preload_says_what_it_takes_unasked(mpirun, env, ranks, notices):
    job = mpirun(processes(3), "ring", env={"WRAITH_GHOSTS": "", **env})
    assert (job.report["ranks"], len(messages(job.stderr))) == (ranks, notices)
    for notice in messages(job.stderr):
        assert re.search("sees 2 of its 3 processes.*wraith-run.*WRAITH_GHOSTS=0", notice)


def test_a_program_started_without_a_launcher(prefix, program):
    assert '"operations": [[2]]' in run([program("ring")], env={"LD_PRELOAD": LIBRARY}).stdout


def test_without_ghosts_the_direct_route_needs_no_target(served):
    served(NO_GHOSTS, "progress", "every_operation")


def test_disable(mpirun):
    job = mpirun(processes(2), "ring", env={"WRAITH_DISABLE": 1, "WRAITH_VERBOSE": 0})
    assert len(job.tally["operations"]) == 2
    assert job.report is None
    assert not messages(job.stderr)


def test_verbose(served):
    job = served(NODE_SIZE, "ring", env={"WRAITH_VERBOSE": 1})
    assert job.stderr.count("wraith: WRAITH_GHOSTS=1\n") == 1
    assert job.stderr.count("wraith: WRAITH_NODE_SIZE=2\n") == 1
    roles = re.findall(r"process (\d) on node (\d) .*CPUs \S+: (rank \d|ghost)", job.stderr)
    assert sorted(roles) == [
        ("0", "0", "rank 0"),
        ("1", "0", "ghost"),
        ("2", "1", "rank 1"),
        ("3", "1", "ghost"),
    ]
    assert not messages(job.stdout)


def test_report(served):
    report = served(TWO_NODES, "ring").report
    assert re.fullmatch(r"\d+\.\d+\.\d+", report["version"])
    assert report["operations"] == Routes(near=2, far=4)
    assert set(report["ghost_activity"]) == {"requests", "wakeups", "cpu_seconds"}
    assert report["ghost_activity"]["requests"] > 0
    assert report["ghost_activity"]["cpu_seconds"] >= 0


def test_no_report_unless_asked(mpirun, tmp_path):
    mpirun(ONE_NODE, "ring", env={"WRAITH_REPORT": ""})
    assert not list(tmp_path.iterdir())


def test_an_unwritable_report_does_not_cost_the_run(mpirun):
    job = mpirun(ONE_NODE, "ring", env={"WRAITH_REPORT": "missing/report.json"})
    assert job.tally["checks"] > 0
    [message] = messages(job.stderr)
    assert "missing/report.json" in message


def test_a_misspelt_setting_is_pointed_out(served):
    [message] = messages(served(ONE_NODE, "ring", env={"WRAITH_GHOST": 2}).stderr)
    assert "WRAITH_GHOST," in message


@pytest.mark.parametrize(
    "name, value",
    [
        ("WRAITH_GHOSTS", "two"),
        ("WRAITH_GHOSTS", "-1"),
        ("WRAITH_GHOSTS", "1.5"),
        ("WRAITH_GHOSTS", "4294967297"),
        ("WRAITH_NODE_SIZE", "2x"),
        ("WRAITH_DISABLE", "maybe"),
        ("WRAITH_VERBOSE", "2"),
        ("WRAITH_DOORBELL", "loud"),
        ("WRAITH_COMBINE", "512"),
        ("WRAITH_STUCK_SECONDS", "10s"),
        ("WRAITH_START_SECONDS", "."),
    ],
)
def test_a_bad_value_stops_every_process(mpirun, name, value):
    job = mpirun(processes(3), "ring", env={name: value}, check=False)
    assert job.returncode != 0
    assert "tally" not in job.stdout
    assert sum(f"{name}={value} " in line for line in messages(job.stderr)) == 3


@pytest.mark.parametrize("setting", ["WRAITH_GHOSTS=two", "WRAITH_GHOSTS=2", "WRAITH_NODE_SIZE=2"])
def test_one_process_with_another_value_stops_them_all(prefix, program, setting):
    loader, ring = ["env", f"LD_PRELOAD={LIBRARY}"], program("ring")
    two_and_one = ["-n", 2, *loader, ring, ":", "-n", 1, *loader, setting, ring]
    job = run([*LAUNCHER, *two_and_one], check=False)
    assert job.returncode != 0
    assert "tally" not in job.stdout
    assert len(messages(job.stderr)) == 3
    assert setting.split("=")[0] in job.stderr


@pytest.mark.parametrize("odd_one", [[f"LD_PRELOAD={LIBRARY}", "WRAITH_DISABLE=1"], []], ids=len)
@pytest.mark.parametrize("name", ["ring", "duplicate"])
def test_one_process_without_wraith_stops_them_all(prefix, program, odd_one, name):
    loader, executable = ["env", f"LD_PRELOAD={LIBRARY}"], program(name)
    two_and_one = ["-n", 2, *loader, executable, ":", "-n", 1, "env", *odd_one, executable]
    job = run([*LAUNCHER, *two_and_one], env={"WRAITH_START_SECONDS": 0.3}, check=False)
    assert job.returncode != 0
    assert "tally" not in job.stdout
    assert "Load Wraith in every process, and set WRAITH_DISABLE in all or none" in job.stderr


def test_a_process_that_is_only_slow_is_waited_for(served, prefix, program):
    preload = f"LD_PRELOAD={LIBRARY}:{program('slow_start', '-shared', '-fPIC')}"
    env = {"WRAITH_START_SECONDS": 0.05}
    served(ONE_NODE, Path("/usr/bin/env"), preload, program("ring"), env=env, preload=False)
    command = [prefix / "bin/wraith-run", "-n2", "--simulate-nodes=2", "env", preload]
    assert "tally" in run([*command, program("ring")], env=env).stdout


@pytest.mark.parametrize("odd_one", [0, 1])
def test_other_settings_may_differ(served, program, odd_one):
    """Process 0 is a rank, and process 1 its ghost."""
    settings = "VERBOSE=1 SPIN=1 DOORBELL=0 COMBINE=0 TRACE=trace.json TRACE_EVENTS=9"
    exports = " ".join(f"WRAITH_{setting}" for setting in settings.split())
    script = f'[ "${{PMI_RANK:-$PMIX_RANK}}" != {odd_one} ] || export {exports}; exec "$@"'
    served(TWO_NODES, Path("/bin/sh"), "-c", script, "sh", program("ring"))
