"""The log, trajectories and restart sets, as other programs read them."""

import itertools
import os
import re
import subprocess
import warnings

import numpy as np
import pytest
import small_system
from launch import LAUNCHER, run
from md_files import needs_systems, read_binary, read_cells, write_binary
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


@pytest.mark.parametrize(
    "commands, period",
    [("computeEnergies 1", 1), ("", 10), ("nonbondedFreq 3; stepspercycle 6", 12)],
)
def test_averages_cover_the_steps_since_the_line_before(small, commands, period):
    setup = f"{CELL}temperature 300; seed 1; rigidBonds all; {commands}\n"
    every = small(setup + "outputPressure 7; run 70; run 20").energies
    lines = small(setup + "outputEnergies 50; outputPressure 7; run 70; run 20").energies
    assert [line["TS"] for line in lines] == [0, 50, 70, 70, 90]
    by_step = {line["TS"]: line for line in every}
    for before, line in zip([-1, 0, 50, 69, 70], lines):
        last = int(line["TS"])
        steps = [step for step in range(before + 1, last) if step % period == 0] + [last]
        columns = {"TEMPAVG": "TEMP", "PRESSAVG": "PRESSURE", "GPRESSAVG": "GPRESSURE"}
        for average, value in columns.items():
            expected = np.mean([by_step[step][value] for step in steps])
            assert line[average] == pytest.approx(expected, abs=0.01)
    assert abs(lines[1]["TEMPAVG"] - lines[1]["TEMP"]) > 1


def test_total3_follows_the_kinetic_energy_of_the_half_steps(small):
    steps = 12
    commands = "temperature 300; seed 1; run 0; output onlyforces f0\n"
    commands += "".join(f"run norepeat 1; output onlyforces f{n + 1}\n" for n in range(steps))
    simulation = small(commands)
    lines = simulation.energies
    assert [line["TS"] for line in lines] == list(range(steps + 1))
    forces = np.array([simulation.binary(f"f{n}.force") for n in range(steps + 1)])
    excesses = np.sum(forces**2, axis=2) @ (1 / small_system.MASSES) / 8 / 48.88821**2
    mean = excesses[0]
    for line, excess in zip(lines, excesses):
        mean += (excess - mean) / 16
        assert line["TOTAL3"] == pytest.approx(line["TOTAL"] - excess + 4 * mean / 3, abs=2e-4)
    assert np.ptp(excesses) > 0.01


@needs_systems
def test_total3_with_rigid_bonds_is_that_of_a_published_namd_log(on_system):
    line = on_system("deca-ala/run-rigid", "run 0", "--temperature", 294, "--seed", 1).energies[0]
    assert line["TOTAL3"] - line["TOTAL"] == pytest.approx(248.2025 - 247.2301, abs=0.003)


def test_gpu_resident_log_has_moving_averages(small):
    simulation = small(f"{CELL}GPUResident on; outputEnergies 2; outputTiming 50; run 50")
    lines = simulation.energies
    columns = {"TOTALAVG": "TOTAL", "TEMPAVG": "TEMP", "GPRESSAVG": "GPRESSURE"}
    for end in (3, len(lines)):
        for average, value in columns.items():
            expected = np.mean([line[value] for line in lines[:end][-20:]])
            assert lines[end - 1][average] == pytest.approx(expected, abs=2e-4)
    assert re.search(r"^TIMING: 50 .*/step, \S+ ns/days, 0 hours", simulation.stdout, re.M)


def test_performance_lines_follow_the_timing_lines(small):
    log = small("outputTiming 10; run 20; outputPerformance off; run 20").stdout
    paces = [float(pace) for pace in re.findall(r"^TIMING: .* Wall: \S+ (\S+)/step", log, re.M)]
    means = [float(mean) for mean in re.findall(r"^PERFORMANCE: .* (\S+) sec/step", log, re.M)]
    assert len(paces) == 4
    assert means == pytest.approx([paces[0], np.mean(paces[:2])], rel=1e-4)


def test_cmap_has_its_column_before_the_impropers(small):
    assert list(small("mergeCrossterms no").energies[0])[3:6] == ["DIHED", "CROSS", "IMPRP"]


def test_momenta_are_logged(small):
    commands = "temperature 300; seed 1; COMmotion yes; outputEnergies 0; outputMomenta 7; run 21"
    simulation = small(commands)
    lines = re.findall(r"^MOMENTUM: (\d+) P: (.*) L: (.*)", simulation.stdout, re.M)
    assert [int(step) for step, _, _ in lines] == [0, 7, 14, 21]
    momenta = small_system.MASSES[:, None] * simulation.binary("out.vel")
    angular = np.cross(simulation.binary("out.coor"), momenta)
    for words, expected in zip(lines[-1][1:], [momenta, angular]):
        assert np.array(words.split(), float) == pytest.approx(expected.sum(axis=0), rel=1e-5)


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


def test_search_for_the_nearest_image_gives_up_in_a_cell_that_is_nearly_flat(small):
    basis = np.array([[2e7, 0, 0], [2e7 + 30, 30, 0], [0, 0, 40]])
    origin = [9e6, 0, 0]
    text = " ".join(map(str, [0, *basis.flat, *origin]))
    commands = "extendedSystem in.xsc; wrapAll on; wrapNearest on"
    written = small(commands, files={"in.xsc": text}).binary("out.coor")
    cells = (written - POSITIONS) @ np.linalg.inv(basis)
    assert cells == pytest.approx(np.round(cells), abs=1e-6)
    assert 0 < np.abs(cells).max() < 1000  # the nearest is 150,000 cells away


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("keyword, ending", [("DCDfreq", "dcd"), ("velDCDfreq", "veldcd")])
def test_trajectory_states_the_interval_of_its_last_frames(
    small, analysis, tmp_path, keyword, ending
):
    log = small(f"{keyword} 5; run 20; run 20; {keyword} 20; timestep 0.5; run 60").stdout
    assert log.count(f"Warning: out.{ending} has frames every 20 steps of 0.5 fs from step 60") == 1
    frames = analysis.coordinates.DCD.DCDReader(str(tmp_path / f"out.{ending}"))
    assert len(frames) == 11
    assert [frame.time for frame in frames[8:]] == pytest.approx([0.03, 0.04, 0.05])


@pytest.mark.parametrize("gap", ["DCDfreq 0; run 20; DCDfreq 5", "firsttimestep 40"])
def test_break_in_a_trajectory_is_warned_of(small, gap):
    simulation = small(f"DCDfreq 5; run 20; {gap}; run 10")
    assert "Warning: out.dcd has frames every 5 steps of 1 fs from step 45" in simulation.stdout
    frames, first, period, last = np.fromfile(simulation.folder / "out.dcd", "i4", 6)[2:]
    assert first + (frames - 1) * period == last == 50


def test_forces_are_text_without_binary_output(small):
    simulation = small("output onlyforces exact; binaryOutput no; output onlyforces text")
    records = (simulation.folder / "text.force").read_text().splitlines()[:-1]
    forces = [[float(line[first : first + 8]) for first in (30, 38, 46)] for line in records]
    assert np.array(forces) == pytest.approx(simulation.binary("exact.force"), abs=6e-4)


def test_earlier_files_are_kept(small, tmp_path):
    files = {f"out.{ending}": "earlier" for ending in ["coor", "dcd", "xst"]}
    small("DCDfreq 20; XSTfreq 20; restartFreq 10; restartSave yes; run 20", files=files)
    assert [(tmp_path / f"{name}.BAK").read_text() for name in files] == ["earlier"] * 3
    sets = sorted(path.name for path in tmp_path.glob("out.[12r]*"))
    assert sets == [f"out.{step}.{ending}" for step in (10, 20) for ending in ENDINGS]


def test_full_disk_stops_every_rank(small):
    simulation = small("XSTfreq 20; XSTfile /dev/full; run 40", ranks=2, check=False)
    assert simulation.error == "cannot write /dev/full: No space left on device."


def test_pipe_that_nobody_reads_is_an_error(small, tmp_path):
    os.mkfifo(tmp_path / "out.dcd")
    assert "cannot write out.dcd: No such device" in small("DCDfreq 1; run 1", check=False).error


def test_frame_past_the_limit_on_file_size_is_taken_away(small, tmp_path):
    header, frame = 276, 3 * (4 * len(POSITIONS) + 8)
    limit = f"exec prlimit --pid [pid] --fsize={header + 5 * frame + 100}"
    simulation = small(f"DCDfreq 1; restartFreq 1; run 1; {limit}; run 9", check=False)
    assert simulation.error == "cannot write out.dcd: File too large."
    data = (tmp_path / "out.dcd").read_bytes()
    assert (len(data), np.frombuffer(data, "i4", 3)[2]) == (header + 5 * frame, 5)
    assert read_cells(tmp_path / "out.restart.xsc")[0, 0] == 5


@pytest.mark.parametrize(
    "mishap, cause",
    [
        ("catch {exec head -c 100000 /dev/zero > disk/filler}", "No space left on device"),
        ("exec mount -o remount,ro disk", "Read-only file system"),
    ],
    ids=["full", "read_only"],
)
def test_disk_that_takes_no_more_keeps_its_restart_set(wraith_md, tmp_path, mishap, cause):
    """The disk is a small tmpfs, in a mount namespace of the job's own."""
    (tmp_path / "disk").mkdir()
    mount = "mount -t tmpfs -o size=64k none disk"
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    probe = run([*private, mount], cwd=tmp_path, check=False)
    if probe.returncode != 0:
        pytest.skip(f"cannot mount a small file system: {probe.stderr}")
    commands = f"restartName disk/a; restartFreq 10; run 20; output kept; {mishap}; run 20"
    for name, text in {**small_system.FILES, "run.namd": small_system.CONFIG + commands}.items():
        (tmp_path / name).write_text(text)
    rank = ["sh", "-c", '"$0" run.namd; echo "status $?"', wraith_md]
    job = f'{mount} && "$@" && cp -r disk copy'
    done = run([*private, job, "sh", *LAUNCHER, "-n", 2, *rank], cwd=tmp_path)
    assert done.stderr.count(f"wraith-md: cannot write disk/a.coor: {cause}.\n") == 1
    assert done.stdout.count("status 1") == 2
    assert restart_set(tmp_path / "copy", "a") == restart_set(tmp_path, "kept")
    assert read_cells(tmp_path / "copy/a.xsc.old")[0, 0] == 10
    assert not (tmp_path / "copy/a.writing").exists()


@pytest.mark.parametrize("links", [{}, {"NO_LINKS": 1}], ids=["links", "no_links"])
def test_restart_set_survives_a_full_disk_at_any_moment(small, program, tmp_path, links):
    small("run 20; output first; run 20; output second")
    first, second = restart_set(tmp_path, "first"), restart_set(tmp_path, "second")
    env = {"LD_PRELOAD": program("md_disk_full", "-shared", "-fPIC"), **links}
    for moment in itertools.count(1):
        for ending, content in zip(ENDINGS, first):
            (tmp_path / f"out.restart.{ending}").write_bytes(content)
        commands = "run 20; restartFreq 20; run 20"
        simulation = small(commands, env={**env, "FULL_AT": moment}, check=False)
        if "the disk is full" not in simulation.stderr:
            break
        assert re.fullmatch(r"cannot write out\.restart\S+: No space left.*", simulation.error)
        assert restart_set(tmp_path) in (first, second)
        assert not (tmp_path / "out.restart.writing").exists()
    assert moment > 10
    assert restart_set(tmp_path) == second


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
