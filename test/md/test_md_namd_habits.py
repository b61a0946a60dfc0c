"""What NAMD's users rely on: its command line, its log's lines, idle options, and --check."""

import os
import re

import numpy as np
import pytest
from md_checks import CELL
from small_system import CONFIG, FILES


def test_options_of_the_runtime(small):
    options = "+p8 +setcpuaffinity +idlepoll ++local +pemap 0-7 +devices 2,0".split()
    done = small(
        "print $env(CUDA_VISIBLE_DEVICES)",
        *options,
        "--gpu",
        "off",
        env={"CUDA_VISIBLE_DEVICES": "4,5,6"},
    )
    assert done.lines("TCL: ") == ["6,4"]
    assert f"1 RANKS OF {min(8, len(os.sched_getaffinity(0)))} THREADS" in done.stdout
    assert "2 RANKS OF 1 THREADS" in small("", "+p", 2, ranks=2).stdout


def test_commands_and_configurations_run_in_their_order(small, md, tmp_path):
    small("print $n $argc [llength $argv]; outputEnergies 10", "--set", "n 7")
    (tmp_path / "more").mkdir()
    (tmp_path / "more/next.namd").write_text("output here\n")
    done = md("--set", "n 7", "run.namd", "--run", 10, "more/next.namd", "--run", 10)
    assert done.lines("TCL: ") == ["7 0 0"]
    assert [line["TS"] for line in done.energies] == [0, 10, 10, 20]
    assert (tmp_path / "more/here.coor").exists()


def test_tclmain_has_arguments_and_stays_in_the_working_directory(small, md, tmp_path):
    small()
    (tmp_path / "tools").mkdir()
    (tmp_path / "tools/main.tcl").write_text(
        "source run.namd; print $argv0 $argc $argv; run [lindex $argv 0]"
    )
    done = md("--tclmain", "tools/main.tcl", 3, "--check", "two words")
    assert done.lines("TCL: ") == ["tools/main.tcl 3 3 --check {two words}"]
    assert done.energies[-1]["TS"] == 3


def test_cwd_is_where_the_files_are(md, tmp_path):
    (tmp_path / "data").mkdir()
    for name, text in FILES.items():
        (tmp_path / "data" / name).write_text(text)
    md(script=CONFIG + "cwd data")
    assert (tmp_path / "data/out.coor").exists()


def test_stdout_adds_the_rest_of_the_log_to_a_file(small, tmp_path):
    done = small("stdout rest.log; puts hello; run 0", files={"rest.log": "before\n"})
    assert "ENERGY:" not in done.stdout
    assert re.match(
        "before\nhello\n.*ENERGY:.*End of program", (tmp_path / "rest.log").read_text(), re.S
    )


def test_commands_can_be_renamed(small):
    commands = "rename run whole; proc run n { whole [expr {$n / 10}] }; param outputEnergies 50\n"
    assert [line["TS"] for line in small(commands + "run 200").energies] == [0, 20]


def test_numbers_may_have_units(small):
    start = "seed 1; temperature 300; cutoff 5; switchdist 4; timestep 0.5; run 5"
    done = small("seed 1; temperature 300K; cutoff 0.5 nm; switchdist 4A; timestep 5e-1 fs; run 5")
    assert done.energies == small(start).energies


def test_reinitvels_yes_stops_the_atoms_with_a_warning(small):
    done = small("temperature 300; reinitvels yes; run 0")
    assert done.energies[0]["KINETIC"] == 0
    assert "`reinitvels yes` means 0 K" in done.stdout


def test_pressure_averages_are_over_the_steps_between_lines(small):
    start = CELL + "temperature 300; seed 1; outputEnergies 1000\n"
    every, some = (small(f"{start}outputPressure {period}; run 8") for period in (1, 4))
    assert not every.lines("PRESSAVG:")
    for kind in ("", "G"):
        steps = every.numbers(f"{kind}PRESSURE: ")[1:, 1:]
        averages = some.numbers(f"{kind}PRESSAVG: ")
        assert list(averages[:, 0]) == [4, 8]
        assert averages[:, 1:] == pytest.approx(steps.reshape(2, 4, 9).mean(axis=1), abs=0.01)


@pytest.mark.parametrize("unit", ["days/ns", "ns/day"])
def test_benchmark_and_timing_lines(small, unit):
    done = small(
        f"stepspercycle 2; outputEnergies 5; nsPerDay {int(unit == 'ns/day')}; run 35; run 80"
    )
    lines = re.findall(
        rf"^Info: (\w+) time: 1 CPUs (\S+) s/step (\S+) {unit} \S+ MB memory$", done.stdout, re.M
    )
    assert [line[0] for line in lines] == ["Initial"] * 3 + ["Benchmark"] * 6
    pace, speed = np.array(lines[-1][1:], float)
    assert speed == pytest.approx((pace / 0.0864) ** (1 if unit == "days/ns" else -1), rel=1e-4)
    assert [line.split()[0] for line in done.lines("TIMING: ")] == ["50", "100"]
    assert re.search(r"^WallClock: \S+  CPUTime: \S+  Memory: \S+ MB$", done.stdout, re.M)


IDLE = """\
accelMD off; accelMDGcMDSteps 1000; alch off; alchBondLambdaEnd 0.5; fixCellDims no
MSMLevels 3; qmLinkElement {1 H}; mgridforcevoff main 0 0 0; stirK 1; hbCutoffDist 7
SMDk -1; SMDOutputFreq 0; PMEGridSpacing 0; sphericalBCr2 -1; consexp 3; eField none
langevinFile absent.pdb; consForceFile absent.pdb; tclForcesScript absent.tcl
movingConstraints on; sphericalConstraints on; langevinPistonBarrier off; zeroMomentumAlt on
"""


def test_options_of_features_that_are_off_change_nothing(small):
    assert small(IDLE + "run 2").energies == small("run 2").energies


def test_bad_option_counts_once_its_feature_is_on(small):
    done = small(
        "langevinTemp 1; langevinDamping 1; langevinHydrogen maybe\nrun 0; langevin on; run 0",
        check=False,
    )
    assert done.error == "run.namd:11: langevinHydrogen must be on or off, not 'maybe'."


def test_check_lists_everything(small):
    commands = """\
GBIS on
alch on
MSM on
drude on
qmForces on
timestp 2
catch {measure}
langevin on
nonbondedFreq 3
constraints on; consref absent.pdb
extraBonds on; extraBondsFile extra.txt
colvars on; colvarsConfig bias.in
binCoordinates small.pdb
DCDfreq 5; DCDfile none/a.dcd
run 10
callback f
cv config {histogram { colvars x }}
reinitvels hot
run 10
"""
    files = {"extra.txt": "bond 0 99 1 1\n", "bias.in": "abf {\n}\nmetadynamics {\n}\n"}
    done = small(commands, "--check", files=files, ranks=2, check=False)
    expected = [
        "(GBIS)",
        "alchemical",
        "(MSM)",
        "Drude",
        "QM/MM",
        "'timestp'",
        "absent.pdb",
        "nonbondedFreq 3",
    ]
    expected += [
        "`langevinTemp`",
        "`langevinDamping`",
        "none/",
        "'99' is not an atom",
        "abf",
        "metadynamics",
    ]
    expected += ["small.pdb", "`callback`", "histogram", "a temperature"]
    check_errors(done, expected)
    assert small(commands, files=files, check=False).error == done.errors[0]


def check_errors(done, expected):
    assert len(done.errors) == len(expected), done.errors
    for part, error in zip(expected, done.errors):
        assert part in error


BAD_FILES = {
    "bad.prm": "BONDS\nCA CB stiff 1\n",
    "worse.prm": "ANGLES\nCA CB CB wide 1\n",
    "extra.txt": "bond 0 99 1 1\n",
    "bias.in": "abf {\n}\n",
}
USES_ATOMS = """\
extraBonds on; extraBondsFile extra.txt; colvars on; colvarsConfig bias.in
fixedAtoms on; fixedAtomsFile bias.in; binCoordinates small.pdb
"""


@pytest.mark.parametrize(
    ("commands", "parameters", "expected"),
    [
        ("parameters bad.prm; parameters worse.prm", "NX", ["bad.prm:2", "worse.prm:2"]),
        ("parameters absent.prm; parameters bad.prm", "NX", ["absent.prm", "bad.prm:2"]),
        ("SMD on; SMDk 1; SMDVel 1; SMDDir 1 0 0", "NY", ["`SMDFile`", "no bond parameters"]),
    ],
    ids=["bad", "absent", "lacking"],
)
def test_check_reads_every_file_without_the_parameters(small, commands, parameters, expected):
    text = FILES["small.prm"].replace("NX CB 300", f"{parameters} CB 300")
    files = {**BAD_FILES, "small.prm": text}
    done = small(USES_ATOMS + commands, "--check", files=files, check=False)
    check_errors(done, [*expected, "'99' is not an atom", "0 atoms", "abf", "small.pdb"])


def test_check_goes_on_after_errors_of_tcl(small):
    commands = """\
timestep $step
# {
if 1 {
    source absent.tcl
}
GBIS on
source more.tcl
langevin on; langevinTemp 300
return
alch on
"""
    done = small(commands, "--check", files={"more.tcl": "\nexpr {1 / 0}\n"}, check=False)
    expected = ['run.namd:11: can\'t read "step"', "run.namd:13: couldn't read file"]
    expected += ["run.namd:16: `GBIS on`", "more.tcl:2: divide by zero", "`langevinDamping`"]
    check_errors(done, expected)


@pytest.mark.parametrize(
    ("command", "more"),
    [
        ("exec rm small.psf", []),
        ("file delete small.psf", []),
        ("open small.psf w", []),
        ("read [open {|rm small.psf}]", []),
        ("error enough", ["run.namd:12: enough"]),
        ("if 1 {", ["run.namd:12: missing close-brace"]),
    ],
)
def test_check_changes_no_file_after_an_error(small, tmp_path, command, more):
    done = small(f"cd absent\n{command}\nGBIS on", "--check", check=False)
    check_errors(done, ["absent", *more])
    assert ("Warning: run.namd:12: this is not run" in done.stdout) == (not more)
    assert (tmp_path / "small.psf").read_text() == FILES["small.psf"]


def test_check_leaves_the_log_of_stdout_alone(small, tmp_path):
    assert "in order" in small("stdout rest.log", "--check").stdout
    assert not (tmp_path / "rest.log").exists()
    assert "none/" in small("stdout none/rest.log", "--check", check=False).error


def test_check_leaves_a_loop_that_only_a_run_would_end(small):
    assert "'long'" in small("while 1 { timestep long }", "--check", check=False).error
    assert "--check stops here" in small("while 1 { run 10 }", "--check").stdout


def test_missing_parameters_are_listed_together(small):
    parameters = FILES["small.prm"].replace("NX CB 300", "NY CB 300").replace("OT HT", "OX HT")
    error = small(
        "", "--check", files={"small.prm": parameters.replace("X X HA", "X X HB")}, check=False
    ).error
    assert "no bond parameters for types CB NX (atoms 3 4)" in error
    assert error.endswith("too: bond OT HT, angle HT OT HT, improper CB CB NX HA.")


def test_check_ends_a_script_that_only_makes_mistakes(small):
    assert (
        len(small("while 1 { nonsense [incr n]; timestep x$n }", "--check", check=False).errors)
        == 100
    )
