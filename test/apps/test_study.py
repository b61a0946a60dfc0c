"""wraith-study, at sizes too small to measure anything."""

import json
import os
import re
import select
import signal

import pytest
from launch import MPI, MPICC, PREFIX, run

STUDY = PREFIX / "bin/wraith-study"
TINY = ("--tiles=4", "--nodes=2", "--seconds=0.02", "--repeats=1")

pytestmark = pytest.mark.skipif(
    not STUDY.exists(), reason=f"configure found no Global Arrays and OpenBLAS for {MPICC}"
)


def test_every_mode_is_measured_and_drawn(prefix, tmp_path):
    pytest.importorskip("matplotlib")
    run([STUDY, tmp_path, *TINY], timeout=120)
    points = json.loads((tmp_path / "study.json").read_text())["points"]
    jobs = {p["mode"]: (p["runs"][0]["wraith"], p["runs"][0]["helpers"]) for p in points}
    expected = {"plain": (False, 0), "spinning": (True, 2), "sleeping": (True, 2)}
    assert jobs == (expected if MPI.is_open_mpi else {**expected, "thread": (False, 2)})
    assert all(point["median"]["efficiency"] > 0 for point in points)
    for name in ("efficiency", "rate", "breakdown"):
        assert "sleeping ghosts" in (tmp_path / f"{name}.svg").read_text()
        assert (tmp_path / f"{name}.png").read_bytes().startswith(b"\x89PNG")


def test_failed_launch_is_recorded(prefix, tmp_path):
    pytest.importorskip("matplotlib")
    done = run([STUDY, tmp_path, *TINY, "--modes=plain", "--tiles=500"], check=False)
    assert done.returncode == 1
    (point,) = json.loads((tmp_path / "study.json").read_text())["points"]
    assert point["median"] is None
    assert "smaller --tile" in point["failures"][0]


def test_ctrl_c_keeps_the_finished_launches_and_the_earlier_study(prefix, tmp_path):
    pytest.importorskip("matplotlib")

    def press_after_one_launch(study):
        assert select.select([study.stderr], [], [], 60)[0]
        assert "E = " in study.stderr.readline()
        os.killpg(study.pid, signal.SIGINT)

    (tmp_path / "study.json").write_text("earlier")
    command = [STUDY, tmp_path, *TINY, "--modes=plain,sleeping", "--repeats=1000"]
    in_a_terminal = ["setsid", "env", "--default-signal=INT"]
    done = run([*in_a_terminal, *command], check=False, meanwhile=press_after_one_launch)
    assert done.returncode == 130
    assert (tmp_path / "study.json").read_text() == "earlier"
    study = json.loads((tmp_path / "interrupted/study.json").read_text())
    assert study["interrupted"]
    assert study["points"][0]["median"]["efficiency"] > 0
    assert not any(point["failures"] for point in study["points"])
    assert "interrupted" in (tmp_path / "interrupted/efficiency.svg").read_text()


def test_an_empty_panel_leaves_the_legend_its_colours(prefix, tmp_path):
    pytest.importorskip("matplotlib")
    parts = ["compute", "get", "accumulate", "counter", "other"]
    figures = {"efficiency": 0.5, "gflops": 1, "task_ms": 1, "shares": dict.fromkeys(parts, 0.2)}
    point = {"mode": "plain", "runs": [figures], "failures": [], "median": figures}
    points = [{**point, "nodes": 1, "tile": 8}, {**point, "nodes": 2, "tile": 4}]
    study = {"ranks": 2, "cpus": 2, "repeats": 1, "points": points}
    (tmp_path / "study.json").write_text(json.dumps(study))
    run([STUDY, tmp_path, "--replot"])
    legend = (tmp_path / "breakdown.svg").read_text().partition('id="legend_1"')[2]
    assert len(set(re.findall("fill: ?(#[0-9a-f]{6})", legend))) == len(parts)


def test_wrong_command_line(prefix):
    done = run([STUDY, "--modes=casper"], check=False)
    assert done.returncode == 2
    assert "choose among plain" in done.stderr


@pytest.mark.parametrize("text", ["{}", "[1]", '{"points": [{}]}', "half a fi"])
def test_replotting_another_kind_of_file_is_explained(prefix, tmp_path, text):
    pytest.importorskip("matplotlib")
    (tmp_path / "study.json").write_text(text)
    done = run([STUDY, tmp_path, "--replot"], check=False)
    assert done.returncode == 1
    assert done.stderr.startswith(f"wraith-study: {tmp_path}/study.json is not the record of a")
