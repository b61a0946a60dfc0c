"""The report's detail, and the summary with its advice."""

import json
import os

import pytest
from launch import MIXED, MPICC, ONE_NODE, PREFIX, REPO, TWO_NODES, Layout, on, run

GHOSTLESS = Layout("ghostless", nodes=2, ranks=2, ghosts=0)
RUN = PREFIX / "bin/wraith-run"


def routes(**counts):
    return {"direct": 0, "target": 0, "ghost": 0, "host": 0, **counts}


@pytest.mark.only_ghosts
def test_each_rank_window_and_ghost(served):
    report = served(MIXED, "observed", "two_windows", "first").report
    assert [(r["rank"], r["node"], r["operations"], r["bytes"]) for r in report["per_rank"]] == [
        (0, 0, routes(direct=2), routes(direct=40)),
        (1, 0, routes(ghost=2), routes(ghost=48)),
        (2, 1, routes(direct=2), routes(direct=56)),
        (3, 1, routes(ghost=2), routes(ghost=64)),
    ]
    windows = report["per_window"]
    assert [(w["id"], w["name"], w["flavour"], w["ranks"], w["bytes"]) for w in windows] == [
        ("0.0", "first", "allocate", 4, routes(direct=32, ghost=48)),
        ("0.1", "left open", "allocate", 4, routes(direct=64, ghost=64)),
    ]
    assert [w["passed_through_because"] for w in windows] == [None, None]
    # Each ghost serves a put, a lock, a get and an unlock.
    ghosts = report["per_ghost"]
    assert [(g["node"], g["requests"], g["bytes"]) for g in ghosts] == [(0, 4, 64), (1, 4, 48)]
    assert all(0 < ghost["busy_share"] <= 1 for ghost in ghosts)
    assert sum(ghost["wakeups"] for ghost in ghosts) == report["ghost_activity"]["wakeups"]
    for parts in windows, report["per_rank"]:
        assert all(part["wait_seconds"] > 0 for part in parts)
        assert sum(part["wait_seconds"] for part in parts) == pytest.approx(report["wait_seconds"])


def test_why_a_window_passed_through(mpirun):
    window = mpirun(GHOSTLESS, "observed", "many_windows", 1).report["per_window"][0]
    assert window["passed_through_because"] == "one of its nodes has no ghost"
    assert (window["operations"], window["bytes"]) == (routes(host=4), routes(host=32))
    assert window["wait_seconds"] > 0


def test_names_stay_text(mpirun, tmp_path):
    name = os.fsdecode(b'a"b\\c\n</x> \xc3\xa9 \xff\xed\xa0')
    job = mpirun(ONE_NODE, "observed", "two_windows", name, env={"WRAITH_SUMMARY": "summary"})
    assert job.report["per_window"][0]["name"] == 'a"b\\c\n</x> \u00e9 ' + "\ufffd" * 3
    assert len((tmp_path / "summary").read_text().splitlines()) == 10


def test_the_list_of_windows_is_bounded(served):
    windows = served(ONE_NODE, "observed", "many_windows", 1005).report["per_window"]
    assert len(windows) == 1001
    assert (windows[-1]["id"], windows[-1]["count"]) == ("others", 5)
    assert windows[-1]["operations"] == routes(direct=10)


def test_spinning_ghosts_never_sleep(served):
    job = served(TWO_NODES, "observed", "two_windows", "first", env={"WRAITH_SPIN": 1})
    assert job.report["ghost_activity"]["wakeups"] == 0


@pytest.mark.parametrize(
    "layout, windows, advice",
    [
        (ONE_NODE, 1, "WRAITH_GHOSTS=0 makes them ranks"),
        (TWO_NODES, 0, "no one-sided operation, so it needs no ghosts: use WRAITH_GHOSTS=0"),
        (GHOSTLESS, 1, "has no ghost: give each node one by starting the job with wraith-run"),
    ],
    ids=str,
)
def test_advice_on_real_jobs(mpirun, layout, windows, advice):
    job = mpirun(layout, "observed", "many_windows", windows, env={"WRAITH_SUMMARY": "-"})
    assert advice in job.stderr.splitlines()[-1]


@pytest.fixture(scope="module")
def advise(tmp_path_factory):
    executable = tmp_path_factory.mktemp("advise") / "advise"
    sources = [REPO / f"src/stats/{name}.c" for name in ("report_summary", "output", "stats")]
    sources.append(REPO / "src/util/log.c")
    unused = ["-ffunction-sections", "-Wl,--gc-sections"]
    flags = ["-D_GNU_SOURCE", f"-I{REPO}/src", *unused]
    run([MPICC, *flags, REPO / "test/unit/advise.c", *sources, "-o", executable])
    return executable


@pytest.mark.parametrize(
    "ghosts, busy, wait, wakeups, busy_ghosts, advice",
    [
        (1, 80, 30, 0, 1, "try --ghosts 3"),
        (3, 80, 30, 0, 1, "spread its data"),
        (8, 80, 30, 0, 8, "spread its data"),
        (4, 5, 1, 0, 4, "--ghosts 1 would do"),
        (1, 5, 30, 10, 1, "wait for ghosts to wake"),
        (1, 5, 30, 1, 1, "see WRAITH_TRACE"),
        (1, 5, 1, 10, 1, "keep these settings"),
    ],
)
def test_advice_follows_the_figures(advise, ghosts, busy, wait, wakeups, busy_ghosts, advice):
    lines = run([advise, ghosts, busy, wait, wakeups, busy_ghosts]).stdout.splitlines()
    assert f"waiting       {wait}.0% of the run" in lines[4]
    assert lines[6].endswith(f", {busy}.0%")
    assert advice in lines[9]


@pytest.mark.parametrize(
    "figures, advice",
    [
        ([1, 80, 30, 0, 1], "try WRAITH_GHOSTS=3 with 2 more processes a node"),
        ([2, 5, 1, 0, 2], "WRAITH_GHOSTS=1 with 1 fewer process a node would do"),
    ],
)
def test_advice_names_no_option_of_wraith_run_to_those_without_it(advise, figures, advice):
    summary = run([advise, *figures, "bare"]).stdout
    assert advice in summary and "--" not in summary


@on(ONE_NODE, TWO_NODES)
def test_wraith_run_ends_with_the_summary(prefix, program, tmp_path, layout):
    file = tmp_path / "a report.json"
    options = ["-n", 2, "--simulate-nodes", layout.nodes, f"--report={file}"]
    lines = run([RUN, *options, program("observed"), "many_windows", 3]).stderr.splitlines()
    assert len(lines) == 10
    assert "3 served, 0 passed through" in lines[1]
    assert lines[8].endswith("against --plain")
    assert json.loads(file.read_text())["operations"] == layout.routes([[0, 3], [3, 0]])


def test_wraith_run_keeps_stdin_and_status_without_a_summary(prefix):
    script = 'read -r line; echo "$line"; exit 7'
    options = ["-n", 1, "--ghosts", 0, "--report"]
    done = run([RUN, *options, "sh", "-c", script], stdin="typed\n", check=False)
    assert (done.returncode, done.stdout.splitlines()[0]) == (7, "typed")
    assert "no summary" in done.stderr.splitlines()[-1]
