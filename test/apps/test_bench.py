"""wraith-bench: what it prints and what it notices. No test depends on a timing."""

import csv
import json
import re
import shutil
import statistics
import sys
from collections import Counter

import pytest
from launch import MIXED, MPI, MPICC, ONE_NODE, REPO, TWO_NODES, Layout, Routes, on, run
from stand_ins import stand_in

from job import fits_nodes

BRIEF = ["--sample-ms=1", "--busy-ms=2", "--work-ms=4", "--task-ms=1", "--block-kib=8"]
BRIEF += ["--message-kib=8"]
FIGURES = {
    "latency": 6,
    "bandwidth": 6,
    "busy-target": 12,
    "get-compute-update": 1,
    "window-cost": 1,
    "point-to-point": 3,
    "overlap": 7,
}
ALL_ROWS = [name for name, count in FIGURES.items() for _ in range(count)]
NAMED_FIGURES = {
    "idle-target": 82,
    "ping-pong": 4,
    "message-rate": 2,
    "large-transfer": 8,
    "priority": 5,
    "hot-target": 1,
    "patterns": 6,
}
SMALL = ["--accumulate-mib=1", "--iterations=3"]
NAMED = [*SMALL, *NAMED_FIGURES]
EXTENSION_CASES = {"counted put, 8 B", "counted put, 4 KiB"}
EXTENSION_CASES |= {"neighbours", "multicast", "reduction", "mesh"}
HAS_THREAD = not MPI.is_open_mpi  # Open MPI has no progress thread
COLUMNS = ["plain", "thread", "wraith"] if HAS_THREAD else ["plain", "wraith"]


@pytest.fixture
def bench(prefix):
    return prefix / "bin/wraith-bench"


@pytest.fixture(scope="module")
def lossy_mpi(tmp_path_factory):
    library = tmp_path_factory.mktemp("lossy") / "liblossy.so"
    run([MPICC, "-shared", "-fPIC", REPO / "test/tools/lossy_mpi.c", "-o", library])
    return library


@pytest.fixture
def plain(prefix, bench):
    """plain(*args) runs the benchmarks on two ranks without Wraith."""

    def launch(*args, env=(), **options):
        launcher = [prefix / "bin/wraith-run", "-n2", "--simulate-nodes=1", "--plain"]
        return run([*launcher, "env", *env, bench, *BRIEF, *args], **options)

    return launch


@pytest.fixture
def compare_with(bench, tmp_path):
    """compare_with(script, *args) runs compare with a script in the place of wraith-run."""

    def compare(script, *args, **options):
        stand_in(tmp_path, "wraith-run", script)
        copy = shutil.copy(bench, tmp_path)
        return run([copy, "compare", *args], cwd=tmp_path, check=False, **options)

    return compare


def launcher_that(plain="figure 1", thread="figure 2", wraith="figure 3"):
    return f"""
        figure() {{ printf 'latency\\tput\\tus\\t%s\\n' "$1"; }}
        echo "$*" >>launches
        case "$MPIR_CVAR_ASYNC_PROGRESS,$WRAITH_DISABLE,$*" in
        0,,*--plain*) {plain} ;;
        1,,*--plain*) {thread} ;;
        0,,*) {wraith} ;;
        esac"""


@pytest.mark.core
@pytest.mark.parametrize("layout", [ONE_NODE, TWO_NODES, MIXED], ids=str)
def test_every_benchmark_is_right_under_wraith(mpirun, bench, layout):
    job = mpirun(layout, bench, "--json", *BRIEF)
    output = json.loads(job.stdout)
    assert (output["ranks"], output["correct"]) == (layout.world_size, True)
    assert [row["benchmark"] for row in output["results"]] == ALL_ROWS
    assert all(row["value"] > 0 for row in output["results"])
    assert job.report["windows"]["passed_through"] == 0
    assert fits_nodes(job.report, layout.nodes)


def test_an_odd_number_of_ranks(prefix, bench, tmp_path):
    """A rank's blocks are then updated by another rank than the one whose blocks it updates."""
    report = tmp_path / "report.json"
    launcher = [prefix / "bin/wraith-run", "-n3", "--simulate-nodes=2"]
    command = [*launcher, bench, "--json", *BRIEF, "get-compute-update"]
    assert json.loads(run(command, env={"WRAITH_REPORT": report}).stdout)["correct"]
    routes = json.loads(report.read_text())
    assert routes["windows"] == {"served": 1, "passed_through": 0}
    assert routes["ghost_activity"]["requests"] > 0


@pytest.mark.core
@on(ONE_NODE, TWO_NODES)
def test_named_benchmarks_are_right_under_wraith(mpirun, bench, layout):
    job = mpirun(layout, bench, "--json", *BRIEF, *NAMED)
    output = json.loads(job.stdout)
    assert output["correct"]
    assert Counter(row["benchmark"] for row in output["results"]) == NAMED_FIGURES
    assert {row["case"] for row in output["results"]} >= EXTENSION_CASES
    assert all(row["value"] > 0 for row in output["results"])
    job.check_all_served(layout)


def unrounded(text):
    """The least and the most that a printed figure may stand for."""
    error = 0.5 / 10 ** len(text.partition(".")[2])
    return max(float(text) - error, sys.float_info.min), float(text) + error


def test_compare_sums_up_the_idle_target(bench):
    lines = run([bench, "compare", "idle-target", "--nodes=1", "--sample-ms=1"], timeout=200).stdout
    rows = [line.split() for line in lines.splitlines() if line.startswith("idle-target ")]
    times = [(unrounded(row[-1]), unrounded(row[-3])) for row in rows]
    least = [ours[0] / plain[1] for ours, plain in times]
    most = [ours[1] / plain[0] for ours, plain in times]
    figures = re.search(r"geometric mean (\S+), worst (\S+)", lines).groups()
    for summary, (low, high) in zip([statistics.geometric_mean, max], map(unrounded, figures)):
        assert summary(least) <= high and low <= summary(most)


def test_without_wraith_only_its_extensions_are_left_out(plain):
    output = json.loads(plain("--json", *NAMED).stdout)
    assert output["correct"]
    assert len(output["results"]) == sum(NAMED_FIGURES.values()) - len(EXTENSION_CASES)
    assert not EXTENSION_CASES & {row["case"] for row in output["results"]}


def test_extensions_are_left_out_on_windows_that_pass_through(mpirun, bench):
    no_ghosts = Layout("no_ghosts", nodes=1, ranks=2, ghosts=0)
    job = mpirun(no_ghosts, bench, "--json", "patterns", env={"WRAITH_DISABLE": 1})
    assert [row["case"] for row in json.loads(job.stdout)["results"]] == ["window", "all-to-all"]


def test_one_pattern_makes_exactly_its_own_operations(mpirun, bench):
    job = mpirun(MIXED, bench, "--json", "patterns", "--pattern=multicast", "--iterations=5")
    assert [row["case"] for row in json.loads(job.stdout)["results"]] == ["window", "multicast"]
    assert job.report["operations"] == Routes(near=10, far=10)


def test_scaling_script_counts_each_pattern_apart(prefix):
    script = [sys.executable, REPO / "apps/bench/scaling.py", prefix]
    text = run([*script, "--ranks=4", "--per-node=2", "--iterations=2"], timeout=200).stdout
    operations, messages, parcels, tables, resident = (
        {name: float(value) for name, value in re.findall(r"\| (\S+) \| ([\d.]+) \|", table)}
        for table in text.strip().split("\n\n")
    )
    assert (operations["window"], operations["all-to-all"], operations["multicast"]) == (0, 8, 2)
    assert (messages["window"], messages["multicast"]) == (0, 1)
    assert (parcels["multicast"], parcels["reduction"]) == (0, 2)
    assert min(tables.values()) > 0 and min(resident.values()) > 1


def test_created_windows_are_right(plain):
    output = json.loads(plain("--json", "--window=create").stdout)
    assert output["correct"]
    assert [row["benchmark"] for row in output["results"]] == ALL_ROWS


def test_table_has_the_named_benchmarks_only(plain):
    title, header, *rows = plain("point-to-point", "window-cost").stdout.splitlines()
    assert (title, header.split()) == ("2 ranks", ["benchmark", "case", "unit", "value"])
    assert [row.split()[0] for row in rows] == ["window-cost"] + ["point-to-point"] * 3


@pytest.mark.parametrize(
    "call, users",
    [
        ("put", {"latency", "bandwidth", "busy-target", "window-cost", "overlap"}),
        ("get", set(FIGURES) - {"point-to-point", "overlap"}),
        ("accumulate", {"latency", "bandwidth", "busy-target", "get-compute-update"}),
        ("fetch-and-op", {"latency", "busy-target", "get-compute-update"}),
        ("send", {"point-to-point"}),
    ],
)
def test_lost_data_is_noticed(plain, lossy_mpi, call, users):
    done = plain("--json", env=[f"LD_PRELOAD={lossy_mpi}", f"LOSE={call}"], check=False)
    assert done.returncode == 1
    assert json.loads(done.stdout)["correct"] is False
    assert set(re.findall(r"([\w-]+): the data came out wrong", done.stderr)) == users


@pytest.mark.parametrize(
    "call, users",
    [
        ("put", {"large-transfer", "patterns"}),
        ("get", {"large-transfer"}),
        ("accumulate", {"message-rate", "priority", "hot-target"}),
        ("fetch-and-op", {"priority"}),
        ("send", {"large-transfer"}),
    ],
)
def test_named_benchmarks_notice_lost_data(plain, lossy_mpi, call, users):
    """Not ping-pong, which would wait for its lost flag."""
    done = plain(*SMALL, *users, env=[f"LD_PRELOAD={lossy_mpi}", f"LOSE={call}"], check=False)
    assert done.returncode == 1
    assert set(re.findall(r"([\w-]+): the data came out wrong", done.stderr)) == users


def test_job_of_the_wrong_size_is_refused(plain):
    done = plain("--ranks=3", check=False)
    assert (done.returncode, done.stdout) == (2, "")
    assert "2 ranks, not 3" in done.stderr


def test_compare_fills_its_columns_on_one_node_and_two(bench, tmp_path):
    report = tmp_path / "report.json"
    command = [bench, "compare", "--json", *BRIEF, "latency", "get-compute-update"]
    output = json.loads(run(command, env={"WRAITH_REPORT": report}, timeout=400).stdout)
    assert output["correct"]
    assert [layout["nodes"] for layout in output["layouts"]] == [1, 2]
    for layout in output["layouts"]:
        assert len(layout["results"]) == 7
        assert layout["results"][-1]["case"] == "1 ms, 8 KiB"
        assert all(row[column] > 0 for row in layout["results"] for column in COLUMNS)
    assert fits_nodes(json.loads(report.read_text()), 2)


def test_columns_are_what_their_titles_say_whatever_the_environment(compare_with):
    env = {"MPIR_CVAR_ASYNC_PROGRESS": 1, "WRAITH_DISABLE": 1}
    done = compare_with(launcher_that(wraith="echo UCX WARN; figure 3"), "--nodes=2", env=env)
    title, header, row, *_ = done.stdout.splitlines()
    assert (done.returncode, title) == (0, "2 ranks on 2 simulated nodes")
    assert header.split()[3:] == ["plain", "MPI", "progress", "thread", "Wraith"]
    assert row.split() == ["latency", "put", "us", "1.00", "2.00" if HAS_THREAD else "-", "3.00"]


def test_compare_passes_its_options_on(compare_with, tmp_path):
    options = ["--tsv", "--ranks=4", "--hosts=a,b", "--window=create", "--cores=6", "bandwidth"]
    options += ["--pattern=mesh", "--iterations=7", "patterns"]
    done = compare_with(launcher_that(), *options)
    (row,) = csv.DictReader(done.stdout.splitlines(), delimiter="\t")
    assert (row["nodes"], row["plain"], row["wraith"]) == ("2", "1", "3")
    assert row["thread"] == ("2" if HAS_THREAD else "")
    launches = [line.split() for line in (tmp_path / "launches").read_text().splitlines()]
    assert len(launches) == len(COLUMNS)
    for words in launches:
        assert words[:2] == ["-n", "4"]
        assert set(options) <= set(words)
        assert "latency" not in words


@pytest.mark.parametrize(
    "behaviour, message",
    [
        ("figure 2; exit 3", "exit status 3"),
        ("echo hello", "printed no figures"),
        ("exec sleep 300", "stopped after 3 s"),
    ],
)
def test_failed_launch_leaves_only_its_column_empty(compare_with, behaviour, message):
    done = compare_with(launcher_that(plain=behaviour), "--json", "--nodes=1", "--timeout=3")
    output = json.loads(done.stdout)
    assert (done.returncode, output["correct"]) == (1, False)
    (row,) = output["layouts"][0]["results"]
    assert (row["plain"], row["thread"], row["wraith"]) == (None, 2 if HAS_THREAD else None, 3)
    assert "plain MPI" in done.stderr and message in done.stderr


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("", "needs 2 ranks"),
        ("speed", "unknown benchmark 'speed'"),
        ("--jason", "unknown option '--jason'"),
        ("--task-ms", "--task-ms needs a value"),
        ("--task-ms 0", "not '0'"),
        ("--task-ms 1.5", "not '1.5'"),
        ("--block-kib 4294967297", "not '4294967297'"),
        ("--window dynamic", "not 'dynamic'"),
        ("--pattern ring", "unknown pattern 'ring'"),
        ("--nodes 2", "belongs to 'wraith-bench compare'"),
        ("latency compare", "must be the first"),
        ("compare --ranks 1", "not '1'"),
        ("compare --nodes 3", "3 nodes need"),
        ("compare --nodes 2 --hosts localhost", "not both"),
    ],
)
def test_mistakes_are_explained(bench, arguments, message):
    done = run([bench, *arguments.split()], check=False)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_compare_under_a_launcher_is_refused_once(mpirun, bench):
    job = mpirun(ONE_NODE, bench, "compare", check=False)
    assert job.returncode == 2
    assert job.stderr.count("run it without a launcher") == 1


def test_manual_has_every_benchmark_and_option_with_its_default(bench):
    text = run([bench, "--help"]).stdout
    manual = (REPO / "docs/reference/wraith-bench.md").read_text()
    assert all(name in text and f"`{name}`" in manual for name in [*FIGURES, *NAMED_FIGURES])
    assert set(re.findall(r"--[a-z-]+", text)) <= set(re.findall(r"--[a-z-]+", manual))
    defaults = re.findall(r"(--[a-z-]+ N) .*\(default: (\d+)\)", text)
    assert defaults
    assert all(f"| `{option}` | {value} |" in manual for option, value in defaults)
