"""The log, trajectories and restart sets, as other programs read them."""

import itertools
import re
import subprocess
import warnings

import numpy as np
import pytest
import small_system
from md_files import read_binary, read_cells, write_binary
from small_system import POSITIONS

BASIS = np.array([[40.0, 0, 0], [18, 38, 0], [-15, 12, 36]])
ORIGIN = np.array([3.0, -2, 1])
CELL = "".join(f"cellBasisVector{i + 1} {x} {y} {z}\n" for i, (x, y, z) in enumerate(BASIS))
CELL += "cellOrigin {} {} {}\n".format(*ORIGIN)
MOLECULES = [slice(0, 7), slice(7, 10), slice(10, 11)]
ENDINGS = ["coor", "vel", "xsc"]


@pytest.fixture(scope="module")
def analysis():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return pytest.importorskip("MDAnalysis", reason="MDAnalysis is not installed")


def test_log_has_the_lines_and_columns_of_namd(small):
    log = small(CELL + "outputEnergies 10\noutputPressure 20\noutputTiming 20\nrun 20").stdout
    title = (
        "ETITLE:      TS           BOND          ANGLE          DIHED          IMPRP"
        "               ELECT            VDW       BOUNDARY           MISC        KINETIC"
        "               TOTAL           TEMP      POTENTIAL         TOTAL3        TEMPAVG"
        "            PRESSURE      GPRESSURE         VOLUME       PRESSAVG      GPRESSAVG"
    )
    assert f"\n{title}\n" in log
    lines = re.findall(r"^ENERGY:.*", log, re.M)
    assert [len(line) for line in lines] == [len(title)] * 3
    tensor = re.search(r"^PRESSURE: 20 (.*)", log, re.M)[1].split()
    assert np.mean(np.array(tensor, float)[::4]) == pytest.approx(float(lines[2].split()[16]), 1e-3)
    assert re.search(r"^TIMING: 20  CPU: .*/step  Wall: .*/step, 0 hours remaining, ", log, re.M)
    pace, speed = re.search(r"Performance: 20 steps .* (\S+) ms/step, (\S+) ns/day", log).groups()
    assert 86.4 / float(speed) == pytest.approx(float(pace), abs=0.001)


def test_long_run_says_how_much_time_is_left(small, wraith_md, tmp_path):
    small("outputEnergies 0\nrun 1e12", "--check")
    command = ["timeout", "60", wraith_md, "run.namd"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as process:
        line = next((line for line in process.stdout if line.endswith(" left\n")), "")
        process.terminate()
    pattern = r"Info: Step \d+ of 10{12} \(0%\): \S+ ms/step, (\S+) ns/day, (\d+) d \d+ h left\n"
    speed, days = re.fullmatch(pattern, line).groups()
    assert int(days) == pytest.approx(1e6 / float(speed), rel=0.01, abs=1)


@pytest.mark.core
@pytest.mark.filterwarnings("ignore")
def test_mdanalysis_reads_what_two_ranks_write(md, analysis, tmp_path):
    """The box has more atoms than rank 0 takes at a time."""
    script = "DCDfreq 2; velDCDfreq 4; XSTfreq 2; restartFreq 2; firsttimestep 100; run 2; run 2"
    cheap = ["--PME=off", "--cutoff=6", "--switching=off", "--gpu=off"]
    script = f"outputName box; wrapAll on; {script}"
    simulation = md("--demo", 70000, *cheap, script=script, ranks=2)
    structure, positions = str(tmp_path / "box.psf"), simulation.binary("box.coor")
    universe = analysis.Universe(structure, str(tmp_path / "box.dcd"))
    assert len(universe.atoms) == len(positions) > 65536
    assert len(universe.bonds) == 2 * len(universe.angles) == 2 * len(universe.residues)
    assert [frame.time for frame in universe.trajectory] == pytest.approx([0.204, 0.208])

    cells = read_cells(tmp_path / "box.xst")
    assert list(cells[:, 0]) == [100, 102, 104]
    last = universe.trajectory[-1]
    assert np.abs(last.positions - positions).max() < 1e-5
    assert list(last.dimensions) == pytest.approx([*cells[-1, [1, 5, 9]], 90, 90, 90])
    waters = positions.reshape(-1, 3, 3)
    assert np.abs(np.linalg.norm(waters[:, 1] - waters[:, 0], axis=1) - 0.9572).max() < 1e-6

    velocities = analysis.Universe(structure, str(tmp_path / "box.veldcd"), format="DCD")
    assert np.abs(velocities.atoms.positions - simulation.binary("box.vel")).max() < 1e-6
    restart = analysis.Universe(structure, str(tmp_path / "box.restart.coor"))
    assert np.abs(restart.atoms.positions - positions).max() < 1e-5
    assert np.array_equal(simulation.binary("box.restart.vel"), simulation.binary("box.vel"))
    assert read_cells(tmp_path / "box.restart.xsc.old")[0, 0] == 102


@pytest.mark.filterwarnings("ignore")
def test_skewed_cell_and_text_files(small, analysis, tmp_path):
    simulation = small(CELL + "DCDfreq 20\nrestartFreq 20\nbinaryOutput no\nrun 20")
    lengths = np.linalg.norm(BASIS, axis=1)
    cosines = [BASIS[i] @ BASIS[j] / lengths[i] / lengths[j] for i, j in [(1, 2), (0, 2), (0, 1)]]
    frames = analysis.Universe(str(tmp_path / "out.dcd"))
    assert list(frames.dimensions) == pytest.approx([*lengths, *np.degrees(np.arccos(cosines))])

    for ending, scale in [("coor", 1), ("vel", 1000 / 48.88821)]:
        text = analysis.Universe(
            str(tmp_path / f"out.{ending}"), topology_format="PDB", format="PDB"
        )
        assert list(text.atoms.names) == [atom[0] for atom in small_system.ATOMS]
        exact = simulation.binary(f"out.restart.{ending}") * scale
        assert text.atoms.positions == pytest.approx(exact, abs=6e-4)


@pytest.mark.parametrize(
    "keywords, wrapped",
    [
        ([], []),
        (["wrapWater"], [1]),
        (["wrapAll"], [0, 1, 2]),
        (["wrapAll", "wrapNearest"], [0, 1, 2]),
    ],
    ids=str,
)
def test_wrapping_moves_whole_molecules(small, tmp_path, keywords, wrapped):
    start = POSITIONS + np.array([2.4, -2.62, -0.45]) @ BASIS
    write_binary(tmp_path / "in.coor", start)
    commands = CELL + "binCoordinates in.coor\n" + "".join(f"{word} on\n" for word in keywords)
    written = small(commands).binary("out.coor")

    for index, molecule in enumerate(MOLECULES):
        centre = start[molecule].mean(axis=0) - ORIGIN
        shift = -np.round(centre @ np.linalg.inv(BASIS)) @ BASIS
        if "wrapNearest" in keywords:
            others = shift + np.array(list(itertools.product([-1, 0, 1], repeat=3))) @ BASIS
            nearest = min(others, key=lambda other, centre=centre: np.linalg.norm(centre + other))
            assert index > 0 or not np.allclose(nearest, shift)
            shift = nearest
        expected = start[molecule] + (shift if index in wrapped else 0)
        assert written[molecule] == pytest.approx(expected, abs=1e-9)


def test_earlier_files_are_kept(small, tmp_path):
    files = {f"out.{ending}": "earlier" for ending in ["coor", "dcd", "xst"]}
    small("DCDfreq 20; XSTfreq 20; restartFreq 10; restartSave yes; run 20", files=files)
    assert [(tmp_path / f"{name}.BAK").read_text() for name in files] == ["earlier"] * 3
    sets = sorted(path.name for path in tmp_path.glob("out.restart*"))
    assert sets == [f"out.restart.{step}.{ending}" for step in (10, 20) for ending in ENDINGS]


def test_full_disk_stops_every_rank(small):
    simulation = small("XSTfreq 20; XSTfile /dev/full; run 40", ranks=2, check=False)
    assert simulation.error == "cannot write /dev/full: No space left on device."


@pytest.fixture
def killer(program):
    return program("md_kill_at", "-shared", "-fPIC")


def restart_set(folder, name="out.restart"):
    return [(folder / f"{name}.{ending}").read_bytes() for ending in ENDINGS]


def test_restart_set_survives_a_kill_at_any_moment(small, killer, tmp_path):
    small("run 20; output first; run 20; output second")
    first, second = restart_set(tmp_path, "first"), restart_set(tmp_path, "second")
    assert all(old != new for old, new in zip(first, second))

    outcomes = []
    for moment in itertools.count(1):
        # Whatever else the last kill left stays, as it would for a user.
        small("restartFreq 20; run 20")
        assert sorted(path.name for path in tmp_path.glob("out.restart.[cvxw]*[rlcg]")) == [
            f"out.restart.{ending}" for ending in ENDINGS
        ]
        env = {"LD_PRELOAD": killer, "KILL_AT": moment}
        status = small("run 20; restartFreq 20; run 20", env=env, check=False).returncode
        outcomes.append([first, second].index(restart_set(tmp_path)))
        if status == 0:
            break
        assert status == -9
    assert outcomes == sorted(outcomes)
    assert outcomes[0] == 0 and outcomes[-2] == 1
    assert not (tmp_path / "out.restart.coor").is_symlink()


def test_restart_sets_on_a_file_system_without_links(small, killer, tmp_path):
    small("restartFreq 20; run 40", env={"LD_PRELOAD": killer, "NO_LINKS": 1})
    assert restart_set(tmp_path) == restart_set(tmp_path, "out")
    assert read_cells(tmp_path / "out.restart.xsc.old")[0, 0] == 20
    assert len(read_binary(tmp_path / "out.restart.coor.old")) == len(POSITIONS)
    assert not (tmp_path / "out.restart.writing").exists()
