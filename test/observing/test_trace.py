"""The timeline of WRAITH_TRACE."""

import json
import shutil
from collections import Counter
from pathlib import Path

import pytest
from launch import MIXED, ONE_NODE, TWO_NODES, run

pytestmark = pytest.mark.only_ghosts

TRACE = {"WRAITH_TRACE": "trace.json"}


def load(folder):
    return json.loads((folder / "trace.json").read_text())


def slices(trace, category):
    return [e for e in trace["traceEvents"] if e["ph"] == "X" and e["cat"] == category]


def nanoseconds(event):
    start = round(1000 * event["ts"])
    return start, start + round(1000 * event.get("dur", 0))


def encloses(outer, inner):
    (start, end), (inner_start, inner_end) = nanoseconds(outer), nanoseconds(inner)
    return outer["tid"] == inner["tid"] and start <= inner_start and inner_end <= end


def arrows(trace):
    """Each arrow's start and end."""
    starts = {e["id"]: e for e in trace["traceEvents"] if e["ph"] == "s"}
    return [(starts[e["id"]], e) for e in trace["traceEvents"] if e["ph"] == "f"]


def test_each_request_leads_to_its_service(served, tmp_path):
    report = served(MIXED, "observed", "two_windows", "first", env=TRACE).report
    trace = load(tmp_path)
    events = trace["traceEvents"]
    names = {e["pid"]: e["args"]["name"] for e in events if e["name"] == "process_name"}
    assert Counter(name.split()[0] for name in names.values()) == {"rank": 4, "ghost": 2}
    for route in "direct", "ghost":
        assert len(slices(trace, route)) == report["operations"][route]
        assert sum(e["args"]["bytes"] for e in slices(trace, route)) == report["bytes"][route]
    assert len(arrows(trace)) == report["ghost_activity"]["requests"] == 8
    for start, end in arrows(trace):
        (service,) = (e for e in slices(trace, "service") if encloses(e, end))
        assert any(encloses(request, start) for request in slices(trace, "request"))
        assert names[start["pid"]].startswith(f"rank {service['args']['origin']} ")
        assert start["ts"] <= end["ts"]
    assert trace["otherData"]["dropped_events"] == 0


def test_regions(served, tmp_path):
    name = 'say "\\n"\n'
    served(ONE_NODE, "observed", "regions", name, env=TRACE)
    trace = load(tmp_path)
    regions = [e for e in slices(trace, "region") if e["pid"] == 1]
    assert Counter(e["name"] for e in regions) == {
        "outer": 1,
        name: 1,
        "in a thread": 1,
        "left open": 64,
    }
    by_name = {e["name"]: e for e in regions}
    assert encloses(by_name["outer"], by_name[name])
    assert any(encloses(by_name[name], operation) for operation in slices(trace, "direct"))
    assert by_name["in a thread"]["tid"] != by_name["outer"]["tid"]


def test_regions_do_nothing_without_a_trace(served, tmp_path):
    served(ONE_NODE, "observed", "regions", "inner")
    assert not (tmp_path / "trace.json").exists()


@pytest.mark.parametrize("limit", [0, 10])
def test_dropped_events_are_declared(served, tmp_path, limit):
    env = {**TRACE, "WRAITH_TRACE_EVENTS": limit}
    job = served(TWO_NODES, "observed", "many_windows", 20, env=env)
    trace = load(tmp_path)
    kept = Counter(e["pid"] for e in trace["traceEvents"] if e["ph"] == "X")
    marks = [e["args"]["count"] for e in trace["traceEvents"] if e["ph"] == "i"]
    assert [kept[pid] for pid in range(1, 5)] == [limit] * 4
    assert len(marks) == 4 and sum(marks) == trace["otherData"]["dropped_events"]
    assert f"the trace lacks {sum(marks)} events" in job.stderr
    assert all(start["ts"] <= end["ts"] for start, end in arrows(trace))


def test_a_long_trace_arrives_whole(served, tmp_path):
    served(TWO_NODES, "observed", "many_windows", 600, env=TRACE)
    assert len(arrows(load(tmp_path))) == 1200


def test_a_bad_path_costs_only_the_trace(served):
    job = served(TWO_NODES, "observed", "many_windows", 1, env={"WRAITH_TRACE": "missing/trace"})
    assert "cannot write WRAITH_TRACE=missing/trace: No such file" in job.stderr


def test_clocks_are_aligned(served, program, tmp_path):
    """The second node's clock is a day ahead, in a time namespace."""
    shift = ["unshare", "--time", "--monotonic", "86400", "--fork"]
    if not shutil.which("unshare") or run([*shift, "true"], check=False).returncode:
        pytest.skip("needs time namespaces, and the right to make one")
    script = (
        f'[ "${{PMI_RANK-$OMPI_COMM_WORLD_RANK}}" -lt 2 ] || exec {" ".join(shift)} "$@"; exec "$@"'
    )
    command = ["-c", script, "sh", program("observed"), "many_windows", 3]
    served(TWO_NODES, Path("/bin/sh"), *command, env=TRACE)
    trace = load(tmp_path)
    assert len(arrows(trace)) == 6
    # No launch lasts a minute, while the clocks differ by a day.
    assert all(abs(event.get("ts", 0)) < 60e6 for event in trace["traceEvents"])


def test_perfetto_reads_it(served, tmp_path):
    processor = shutil.which("trace_processor_shell") or shutil.which("trace_processor")
    if not processor:
        pytest.skip("needs Perfetto's trace_processor_shell on PATH")
    served(MIXED, "observed", "two_windows", "first", env=TRACE)
    query = tmp_path / "query.sql"
    query.write_text(
        "select (select count(*) from flow join slice a on slice_out = a.id join slice b on"
        " slice_in = b.id where a.category = 'request' and b.category = 'service'),"
        " (select count(*) from stats where value > 0 and severity != 'info')"
    )
    assert run([processor, "-q", query, tmp_path / "trace.json"]).stdout.split()[-1] == "8,0"
