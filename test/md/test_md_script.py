"""The configuration as a Tcl script, and the command line."""

import platform
import re

import numpy as np
import pytest
from launch import REPO
from md_files import read_cells
from small_system import CONFIG, FILES, POSITIONS, energies, pdb


def steps(simulation):
    return [int(line["TS"]) for line in simulation.energies]


def test_tcl_and_the_liberties_of_namd(small):
    script = """\
set base small;  # a comment
STRUCTURE $base.psf  # one that only NAMD allows, with "quotes" and words
Coordinates = ${base}.pdb
paratypecharmm=YES
foreach file [glob *.prm] { parameters $file }
exec tr {[:upper:]} {[:lower:]} < box.str | sed -e "s/ =//g" > box.tcl
source box.tcl
exclude Scaled1-4
oneFourScaling 0.5#touching
cutoff [expr {$a / 5}]
switchdist [expr {[cutoff] - 2}]
if {0} { IMDon yes } else { temperature 0 }
colvars off
colvarsConfig absent.in
twoAwayX yes
waterModel TIP3
MTSAlgorithm impulse
outputName {my out}
outputEnergies 1e1
print [isset PME] [istrue switching] [clock format 0 -gmt 1 -format %Y]
parray tcl_platform byteOrder
Run [expr {40 * 0.5}] # steps
"""
    simulation = small(files={"run.namd": script, "box.str": " SET A = 60.0\n"})
    assert simulation.energies[0]["ELECT"] == pytest.approx(energies()["ELECT"], abs=3e-4)
    assert steps(simulation) == [0, 10, 20]
    assert "TCL: 0 1 1970\ntcl_platform(byteOrder)" in simulation.stdout
    assert (simulation.folder / "my out.coor").exists()


def test_paths_start_from_the_script_or_from_where_they_are_typed(md, tmp_path):
    (tmp_path / "job").mkdir()
    for name, text in FILES.items():
        (tmp_path / "job" / name).write_text(text)
    md("job/run.namd", "--steps", 1, "--DCDfreq=1", "--DCDfile", "here.dcd")
    assert (tmp_path / "job/out.coor").exists()
    assert (tmp_path / "here.dcd").exists()


@pytest.mark.parametrize(
    "commands, expected",
    [
        ("firsttimestep 90\nnumsteps 120", [90, 100, 120]),
        ("numsteps 9000\nrun 20\nrun 40", [0, 20, 20, 40, 60]),
        ("run 20\nfirsttimestep 0\noutputEnergies 15\nrun 20", [0, 20, 0, 15, 20]),
        ("run 20\nexit\nrun 20", [0, 20]),
        ("", [0]),
        ("numsteps 40\nreinitvels 200", [0, 20, 40]),
        ("numsteps 20\nstartup\noutput first", [0, 20]),
    ],
)
def test_steps_that_are_run(small, commands, expected):
    simulation = small("outputEnergies 20\n" + commands)
    assert steps(simulation) == expected
    assert read_cells(simulation.folder / "out.xsc")[0, 0] == expected[-1]


def test_steps_that_come_again_get_new_noise(small):
    thermostat = "seed 1\nlangevin on\nlangevinTemp 300\nlangevinDamping 50\noutput start\n"
    again = "reinitatoms start\nfirsttimestep 0\n"
    lines = small(f"{thermostat}run 20\n{again}run 20").energies
    first, second = (line for line in lines if line["TS"] == 20)
    assert abs(first["KINETIC"] - second["KINETIC"]) > 0.01


def test_exit_before_any_run_takes_no_steps(small):
    assert steps(small("numsteps 20\nstartup\nexit")) == []


def test_ignored_steps_option_is_warned_of_before_the_run(small):
    log = small("run 20\nrun 20", "--steps", 5).stdout
    assert log.count("--steps has no effect") == 1
    assert log.index("--steps has no effect") < log.index("ENERGY:")


def test_damping_column_is_that_of_the_coordinates_by_default(small):
    files = {"small.pdb": pdb(beta=50.0)}

    def velocities(damping):
        commands = f"seed 1\nlangevin on\nlangevinTemp 300\n{damping}\nrun 10"
        return small(commands, files=files).binary("out.vel")

    assert velocities("langevinCol B") == pytest.approx(velocities("langevinDamping 50"))


def test_commands_between_runs(small):
    commands = """\
outputEnergies 100
minimize 20
output relaxed
reinitvels 300
run 0
rescalevels 2
run 20
reinitatoms relaxed
run 0
reinitatoms
run 0
"""
    simulation = small(commands)
    start, relaxed, warm, hot, _, again, initial = simulation.energies
    assert relaxed["POTENTIAL"] < start["POTENTIAL"] - 1
    assert hot["KINETIC"] == pytest.approx(4 * warm["KINETIC"], rel=1e-4)
    assert warm["KINETIC"] > 1
    assert again["TOTAL"] == pytest.approx(relaxed["POTENTIAL"], abs=2e-4)
    assert initial["TOTAL"] == pytest.approx(start["TOTAL"], abs=2e-4)
    assert simulation.binary("out.coor") == pytest.approx(POSITIONS, abs=1e-9)


def test_keyword_set_twice_is_warned_of(small):
    simulation = small("cutoff 11\n", "--check")
    assert "Warning: run.namd:11: cutoff 11 replaces 12 from run.namd:7." in simulation.stdout


@pytest.mark.core
def test_side_effects_happen_once_and_an_error_ends_every_rank(small, tmp_path):
    commands = "exec echo once >> marks\nputs hello\nrun 20\nexec echo twice >> marks\ncutof 9\n"
    simulation = small(commands, ranks=2, check=False)
    assert simulation.error == "run.namd:15: unknown keyword 'cutof'. Did you mean 'cutoff'?"
    assert simulation.returncode == 1
    assert simulation.stdout.count("hello") == 1
    assert (tmp_path / "marks").read_text() == "once\ntwice\n"
    assert read_cells(tmp_path / "out.xsc")[0, 0] == 20


@pytest.mark.parametrize(
    "mistake, message",
    [
        ("puts $missing", "no such variable"),
        ("langevin on; run 20", "needs `langevinTemp`"),
        ("output none/a", "cannot write none/a.coor"),
        ("reinitatoms absent", "cannot open absent.xsc"),
        ("outputName none/a; run 20", "the folder none/ does not exist"),
        ("outputName none/a", "cannot write none/a.coor"),
    ],
)
def test_error_after_a_run_keeps_its_result(small, tmp_path, mistake, message):
    simulation = small(f"run 20; output expected; {mistake}", check=False)
    assert message in simulation.error
    assert "Wrote step 20 to out.coor" in simulation.stdout
    for ending in ["coor", "vel", "xsc"]:
        kept, expected = (tmp_path / f"{name}.{ending}" for name in ["out", "expected"])
        assert kept.read_bytes() == expected.read_bytes()


@pytest.mark.parametrize(
    "commands", ["run 0; cutof 9", "run 20; abort", "run 20; timestep 500; run 20"]
)
def test_state_that_is_worthless_is_not_written(small, tmp_path, commands):
    assert small(commands, check=False).error
    assert not list(tmp_path.glob("out*"))


CELL = "cellBasisVector1 40 0 0; cellBasisVector2 0 40 0; cellBasisVector3 0 0 40\n"
BATH = "langevin on; langevinTemp 300\n"
PISTON = "langevinPiston on; langevinPistonTemp 300; useFlexibleCell on\n"
BAD_SCRIPTS = {
    "TMD on": "run.namd:11: `TMD on` asks for targeted molecular dynamics",
    "if {1} {\n\n  gbis yes\n}": "run.namd:13: `gbis yes` asks for implicit solvent",
    "IMDon on": "interactive molecular dynamics",
    "waterModel swm4": "asks for the Drude force field",
    "callback f": "does not support NAMD's command `callback`",
    "langevnTemp 3": "unknown keyword 'langevnTemp'. Did you mean 'langevinTemp'?",
    "timestep\xa02": "has a no-break space",
    "minimise 10": "Did you mean 'minimize'?",
    "\ntimestep $missing": 'run.namd:12: can\'t read "missing"',
    "source small.pdb": "small.pdb:1: unknown keyword 'REMARK'",
    "timestep 2 K": "run.namd:11: timestep must be a number, not '2 K'",
    "timestep -1": "timestep must be greater than 0",
    "PME maybe": "PME must be on or off",
    "rigidBonds yes": "must be one of: none water all",
    "cellOrigin 1 2": "cellOrigin must be three numbers",
    "DCDfreq 2.5": "DCDfreq must be a whole number",
    "run -5": "run.namd:11: run takes a whole number of steps, not '-5'",
    "switchdist 13": "run.namd:11: switchdist 13 must not exceed cutoff 12",
    "PME on": "run.namd:11: PME needs a periodic cell",
    CELL + "PME on": "needs `PMEGridSpacing` or `PMEGridSizeX`",
    CELL + "PME on; PMEGridSpacing 1e-6": "The limit is 2048",
    "nonbondedFreq 3": "stepspercycle 20 must be a multiple of nonbondedFreq 3",
    "langevin on": "`langevin on` needs `langevinTemp`",
    "binVelocities x": "`temperature` and `binVelocities` both give the initial velocities",
    "firsttimestep 500; numsteps 100": "It is the number of the last step",
    "run 0; cutoff 11": "cutoff cannot be changed after the first run",
    "run 0; constraints on; run 0": "only if it was on for the first run",
    "DCDfreq 5; DCDfile none/a.dcd": "the folder none/ does not exist",
    "langevin on; catch {run 0}; print on": "needs `langevinTemp`",
    "run 20; output none/a": "the folder none/ does not exist",
    "DCDfreq 5; XSTfreq 5; XSTfile out.dcd": "DCDfile and XSTfile are both out.dcd",
    "MTSAlgorithm constant": "asks for slow forces that are not impulses",
    "benchmarkTime 60": "`benchmarkTime 60` asks for a limit to the time of a run",
    CELL + "langevinPistonBarrier off;" + PISTON: "`langevinPistonBarrier off` asks for a piston",
    CELL + "PME on; PMEGridSpacing 1; fullElectFrequency 2; longSplitting c2": "`longSplitting c2`",
    CELL + PISTON + "useConstantArea on; surfaceTensionTarget 5": "cannot act with useConstantArea",
    "constraints on; selectConstraints on": "turn on selectConstrX",
    BATH + "langevinCol B; langevinDamping 1": "`langevinCol` and `langevinDamping` both give",
    BATH + "langevinFile small.pdb; run 0; langevinDamping 1; run 0": "both give the damping",
    CELL + "langevinPiston on; langevinPistonTemp 0": "the piston has no mass at 0 K",
    CELL.replace("0 0 40", "0 0 15"): "15.00 A wide across cellBasisVector3, and a cutoff of 12",
    CELL.replace("0 40 0", "100 40 0"): "14.86 A wide across cellBasisVector1",
    "constraints on; consexp 2147483646": "consexp 2147483646 must be even, and at most 100",
    "cutoff 1e300": "cutoff 1e+300 is beyond the limit of 1e+18",
    "cellOrigin 0 0 1e300": "cellOrigin must be three numbers up to 1e+18",
    "switching off; cutoff 1e-308": "cutoff 1e-308 must be at least 0.01",
    "abort no good": "run.namd:11: the script ended with `abort no good`",
}


@pytest.mark.parametrize("commands", BAD_SCRIPTS)
def test_bad_script_is_explained(small, commands):
    simulation = small(commands, "--check", check=False)
    assert BAD_SCRIPTS[commands] in simulation.errors[0]
    assert "The input is in order." not in simulation.stdout


def test_missing_keyword_is_named(small):
    files = {"run.namd": CONFIG.replace("exclude", "#")}
    assert small(files=files, check=False).error == "the configuration must set `exclude`."


@pytest.mark.parametrize(
    "arguments, message",
    [
        ([], "name a NAMD configuration, or try --demo"),
        (["--dem"], "unknown option '--dem'. Did you mean '--demo'?"),
        (["--demo", "2e9"], "--demo takes a whole number from 1 to 100000000"),
        (["--demo", "--gpu", "yes"], "must be one of: auto cuda opencl off"),
        (["--demo", "--steps"], "--steps needs a value"),
        (["+p0", "run.namd"], "+p takes a whole number from 1 on"),
        (["+replicas", "4", "run.namd"], "several copies of a simulation"),
        (["+fast", "run.namd"], "does not know NAMD's option '+fast'"),
    ],
)
def test_bad_command_line_is_explained(md, arguments, message):
    simulation = md(*arguments, check=False)
    assert message in simulation.error
    assert (simulation.returncode, simulation.stdout) == (2, "")


@pytest.mark.parametrize(
    "arguments, message",
    [(["--kernel", "mmx"], 'kernel "mmx"'), (["--PMETolerance", "1e-16"], "PMETolerance")],
)
def test_check_refuses_what_the_kernels_would(md, arguments, message):
    error = md("--demo", "--check", *arguments, check=False).error
    assert message in error
    assert error == md("--demo", *arguments, check=False).error


def test_check_accepts_a_kernel_that_only_the_compute_nodes_may_have(md):
    kernel = {"x86_64": "avx512", "aarch64": "neon"}.get(platform.machine(), "portable")
    assert "The input is in order." in md("--demo", "--check", "--kernel", kernel).stdout


def test_manual_has_every_option_and_keyword(md):
    manual = (REPO / "docs/reference/wraith-md.md").read_text()
    options = set(re.findall(r"--[a-z][a-z-]+", md("--help").stdout)) - {
        "--cutoff",
        "--numsteps",
        "--run",
    }
    keywords = [line.split()[0] for line in md("--keywords").stdout.splitlines()[1:]]
    assert len(keywords) > 90
    assert [word for word in [*options, *keywords] if f"`{word}" not in manual] == []


def test_demo_is_liquid_water_of_about_the_size_asked_for(md, tmp_path):
    (tmp_path / "box.psf").write_text("an earlier structure")
    simulation = md("--demo", 2000, "--steps", 200, "--outputName", "box")
    assert (tmp_path / "box.psf.BAK").read_text() == "an earlier structure"
    molecules = len(simulation.binary("box.coor")) // 3
    assert molecules == 640
    last = simulation.energies[-1]
    assert molecules * 18.0154 / 0.60221 / last["VOLUME"] == pytest.approx(0.98, abs=0.005)
    assert -12 < last["POTENTIAL"] / molecules < -9
    assert 220 < last["TEMP"] < 330


def test_demo_starts_with_four_hydrogen_bonds_to_a_molecule_and_no_dipole(md):
    atoms = md("--demo", 1, "--steps", 0, "--outputName", "box").binary("box.coor")
    oxygens, hydrogens = atoms[::3], np.delete(atoms, np.s_[::3], axis=0)
    apart = (oxygens[:, None] - hydrogens + 12.5) % 25 - 12.5
    distances = np.linalg.norm(apart, axis=2)
    assert set((distances < 1).sum(axis=1)) == {2}
    assert set((distances < 1.8).sum(axis=1)) == {4}
    assert hydrogens.mean(axis=0) == pytest.approx(oxygens.mean(axis=0), abs=1e-9)
