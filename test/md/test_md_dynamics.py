"""The physics of a run: derivatives, conservation, ensembles, restarts and blow-ups."""

import re

import numpy as np
import pytest
import small_system
from md_checks import check_finite_differences, column, drift, write_state
from md_files import needs_systems, read_cells, write_binary

BOLTZMANN = 0.001987191  # kcal/mol/K
WATER_MASSES = np.array([15.9994, 1.008, 1.008])
WATER = ["--demo", 1536, "--outputName", "out"]
PISTON = """
langevinPiston on
langevinPistonTarget 1.01325
langevinPistonPeriod 200
langevinPistonDecay 100
langevinPistonTemp 300
"""
RESTRAINTS = "constraints on\nconsref small.pdb\nconskfile k.pdb\nconskcol B\n"


@needs_systems
@pytest.mark.parametrize(
    "name", ["deca-ala/run", "ala3/run", "popc/run-fswitch", "triclinic/run", "ubiquitin/run"]
)
def test_forces_match_finite_differences(on_system, tmp_path, name):
    check_finite_differences(lambda commands: on_system(name, commands), tmp_path, 0.002)


@pytest.mark.parametrize("exponent", [2, 4])
def test_restraint_forces_match_finite_differences(small, tmp_path, exponent):
    anchors = small_system.POSITIONS + np.random.default_rng(2).normal(size=(11, 3)).round(3)
    files = {"k.pdb": small_system.pdb(beta=3.0), "anchors.pdb": small_system.pdb(anchors)}
    setup = RESTRAINTS + f"consref anchors.pdb\nconsexp {exponent}\nconstraintScaling 0.5\n"
    distances = np.linalg.norm(anchors - small_system.POSITIONS, axis=1)
    boundary = small(setup + "run 0", files=files).energies[0]["BOUNDARY"]
    assert boundary == pytest.approx(1.5 * np.sum(distances**exponent), rel=1e-5)
    check_finite_differences(lambda commands: small(setup + commands, files=files), tmp_path, 0.002)


def test_rigid_water_has_one_pressure(md):
    """The constraints' virial must cancel all that separates atoms from molecules, on average."""
    done = md(*WATER, "--steps", 400, "--outputEnergies", 2)
    difference = column(done, "PRESSURE") - column(done, "GPRESSURE")
    assert abs(difference[50:].mean()) < 10


@needs_systems
def test_ala3_drifts_less_than_2_kcal_in_10_ps(on_system):
    assert abs(drift(on_system("ala3/run-rigid", "run 5000", ranks=2, timeout=180))) < 2


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["--fullElectFrequency", 2],
        ["--timestep", 1, "--nonbondedFreq", 2, "--fullElectFrequency", 4],
    ],
    ids=["plain", "slow_mesh", "three_levels"],
)
def test_water_conserves_energy(md, options):
    script = "outputEnergies 20\nrun 800"
    done = md(*WATER, "--langevin", "off", *options, script=script)
    assert abs(drift(done)) < 1
    assert column(done, "TOTAL").std() < 0.02 * column(done, "KINETIC").std()


def test_energy_error_is_of_second_order_in_the_time_step(small):
    def wobble(timestep):
        commands = (
            f"timestep {timestep}\nrigidBonds all\noutputEnergies 1\nrun {int(40 / timestep)}"
        )
        return column(small(commands), "TOTAL").std()

    assert wobble(1.0) / wobble(0.5) == pytest.approx(4, rel=0.1)


def test_thermostat_holds_its_temperature(md):
    script = "langevinTemp 330\nlangevinDamping 50\nlangevinHydrogen on\n"
    done = md(*WATER, script=script + "outputEnergies 10\nrun 2000")
    temperatures = column(done, "TEMP")[50:]
    # 3072 degrees of freedom give a canonical spread of 8.4 K, and these frames a mean good to 1 K.
    assert temperatures.mean() == pytest.approx(330, abs=4)
    assert temperatures.std() == pytest.approx(330 * np.sqrt(2 / 3072), rel=0.3)


def test_thermostat_may_leave_the_hydrogens_alone(small):
    def velocities(commands):
        return small(f"timestep 0.001\n{commands}run 1").binary("out.vel")

    bath = "langevin on\nlangevinTemp 300\nlangevinDamping 100\nlangevinHydrogen off\n"
    kicked = np.linalg.norm(velocities(bath) - velocities(""), axis=1) > 1e-5
    assert list(kicked) == list(small_system.MASSES > 2)


@pytest.mark.parametrize("baoab, heat", [("on", 1), ("off", 4 / 3)])
def test_baoab_gives_springs_their_exact_energy(small, baoab, heat):
    """The time step is 1 / omega. Otherwise the positions are hot by 1 / (1 - (omega dt / 2)^2)."""
    commands = f"constraints on; constraintScaling {39.948 * 4.888821**2 / 2}; timestep 10\n"
    commands += f"langevin on; langevinTemp 300; langevinDamping 50; langevinBAOAB {baoab}\n"
    files = {**small_system.GAS, "small.pdb": small_system.pdb(occupancy=1)}
    energies = column(
        small(commands + "seed 1; outputEnergies 5; run 5000", files=files), "BOUNDARY"
    )
    assert energies[10:].mean() / (33 * BOLTZMANN * 300 / 2) == pytest.approx(heat, rel=0.04)


def test_loaded_velocities_lose_their_momentum_under_the_thermostat_too(small, tmp_path):
    velocities = np.random.default_rng(1).normal(0.2, 0.1, (11, 3))
    write_binary(tmp_path / "in.vel", velocities)
    done = small("langevin on; langevinTemp 300; langevinDamping 1", "--binVelocities", "in.vel")
    drift = np.average(velocities, axis=0, weights=small_system.MASSES)
    assert done.binary("out.vel") == pytest.approx(velocities - drift, abs=1e-12)


def test_run_that_repeats_nothing_keeps_its_velocities(small):
    commands = "reassignFreq 10; reassignTemp 300; run 10; rescalevels 0; run {} 0"
    assert small(commands.format("")).binary("out.vel").any()
    assert not small(commands.format("norepeat")).binary("out.vel").any()


def test_rigid_bonds_may_go_on_without_converging(small):
    commands = "rigidBonds all; rigidIterations 1; rigidTolerance 1e-13; run 20"
    assert "cannot be held" in small(commands, check=False).error
    positions = small(f"rigidDieOnError off; {commands}").binary("out.coor")
    assert np.linalg.norm(positions[0] - positions[5]) == pytest.approx(1.11, abs=1e-6)


def test_line_search_goes_on_to_its_goal(small):
    def slope_that_is_left(commands):
        done = small(f"output onlyforces start; {commands}; minimize 1; output onlyforces end")
        start = done.binary("start.force")
        return abs(np.sum(start * done.binary("end.force")) / np.sum(start**2)), done.stdout

    rough, quiet = slope_that_is_left("")
    fine, verbose = slope_that_is_left("minLineGoal 1e-3; minVerbose on")
    assert fine < 1e-3 < rough
    assert verbose.count("LINE MINIMIZER: POSITION") > 2
    assert "LINE MINIMIZER" not in quiet


def test_piston_finds_the_density_of_water(md, tmp_path):
    """Too short for the 1% of `benchmark.py density`: the mean of this run is good to 0.7%."""
    script = PISTON + "cutoff 12\nswitchdist 10\npairlistdist 14\nfullElectFrequency 2\n"
    script += "langevinTemp 450\nrun 1000\nlangevinTemp 298\noutputEnergies 20\nrun 6000"
    done = md(*WATER, script=script, ranks=2, timeout=180)
    volumes = column(done, "VOLUME")[column(done, "TS") > 3000]
    assert 512 * WATER_MASSES.sum() * 1.66054 / volumes.mean() == pytest.approx(0.982, rel=0.03)


@pytest.mark.parametrize(
    "keywords, pattern",
    [
        ("", "aaa"),
        ("useFlexibleCell yes", "abc"),
        ("useFlexibleCell yes\nuseConstantRatio yes", "aab"),
        ("useFlexibleCell yes\nuseConstantArea yes", "11a"),
    ],
)
def test_piston_moves_the_axes_that_it_may(md, tmp_path, keywords, pattern):
    md(*WATER, script=f"{PISTON}{keywords}\nlangevinPistonTarget 20000\nrun 60")
    stretches = read_cells(tmp_path / "out.xsc")[0][[1, 5, 9]] / 25
    assert stretches.prod() < 0.97
    for stretch, letter in zip(stretches, pattern):
        assert (stretch == 1) == (letter == "1")
        assert [stretch == other for other in stretches] == [letter == other for other in pattern]


def test_grid_follows_a_shrinking_cell(md):
    """The box holds two patches at first, and one once the piston has squeezed it."""
    script = PISTON + "langevinPistonTarget 20000\nrun 200\noutput withforces end\n"
    done = md("--demo", 3000, "--margin", 2.3, script=script, ranks=2)
    assert "PATCH GRID IS 2 BY 2 BY 2" in done.stdout
    assert done.energies[-1]["VOLUME"] < (2 * 15.3) ** 3
    again = md("--demo", 3000, script="reinitatoms end\nrun 0\noutput onlyforces again")
    assert again.binary("again.force") == pytest.approx(done.binary("end.force"), abs=0.01)


def test_quick_piston_calls_for_a_new_grid_at_once(md):
    """The patches are too thin long before the cycle ends."""
    script = PISTON + "langevinPistonPeriod 50\nlangevinPistonTarget 20000\nuseFlexibleCell yes\n"
    done = md("--demo", 3000, "--margin", 2.3, script=script + "run 3\noutput withforces end")
    assert done.energies[-1]["VOLUME"] < 0.93 * done.energies[0]["VOLUME"]
    assert "Info:   migrate " in done.stdout
    again = md("--demo", 3000, script="reinitatoms end\nrun 0\noutput onlyforces again")
    assert again.binary("again.force") == pytest.approx(done.binary("end.force"), abs=0.02)


def test_velocities_are_reassigned_on_schedule(md):
    script = "langevin off\nreassignFreq 5\nreassignTemp 100\nreassignIncr 100\nreassignHold 350\n"
    done = md(*WATER, script=script + "outputEnergies 5\nrun 20")
    assert column(done, "TEMP") == pytest.approx([100, 200, 300, 350, 350], rel=0.1)


@pytest.mark.parametrize(
    "keywords, first, ranks",
    [
        ("langevin off\n", 40, None),
        ("langevin off\nfullElectFrequency 4\n", 33, 2),
        (PISTON + "fullElectFrequency 2\nlangevinHydrogen off\nwrapAll on\n", 27, 2),
        (PISTON + "useFlexibleCell yes\nlangevinBAOAB on\n", 30, None),
    ],
    ids=["constant_energy", "inside_a_cycle", "thermostat_and_piston", "flexible_cell_and_baoab"],
)
def test_restart_continues_the_unbroken_run(md, keywords, first, ranks):
    keywords += "COMmotion yes\n"
    keywords += "computeEnergies 0\n"  # or the averages would span different steps
    whole = md(*WATER, script=f"{keywords}wrapAll off\nrun 80\noutput whole")
    md(*WATER, script=f"{keywords}run {first}\noutput half")
    script = f"{keywords}firsttimestep {first}\nbinCoordinates half.coor\nbinVelocities half.vel\n"
    script += f"extendedSystem half.xsc\nwrapAll off\nrun {80 - first}"
    rest = md(*WATER, script=script, ranks=ranks)
    expected = {**whole.energies[-1], "TOTAL3": rest.energies[-1]["TOTAL3"]}  # it has a memory
    assert rest.energies[-1] == pytest.approx(expected, rel=1e-4, abs=0.5)
    assert rest.energies[-1]["TOTAL"] == pytest.approx(whole.energies[-1]["TOTAL"], abs=0.05)
    assert rest.binary("out.vel") == pytest.approx(whole.binary("whole.vel"), abs=2e-3)
    edge = read_cells(rest.folder / "whole.xsc")[0][1]
    apart = rest.binary("out.coor") - whole.binary("whole.coor")
    assert np.abs(apart - edge * np.round(apart / edge)).max() < 1e-3


def test_output_does_not_disturb_the_run(md):
    quiet = md(*WATER, script="fullElectFrequency 4\nrun 40\noutput quiet").binary("quiet.coor")
    script = "fullElectFrequency 4\noutputEnergies 3\nDCDfreq 7\nrun 13\nrun 0\nrun 27"
    assert md(*WATER, script=script).binary("out.coor") == pytest.approx(quiet, abs=1e-3)


@pytest.mark.parametrize("rigid", ["none", "all"])
def test_minimisation_never_rises_and_ends_at_rest(small, rigid):
    commands = f"rigidBonds {rigid}\noutputEnergies 1\nminimize 600\noutput withforces low"
    done = small(commands)
    potentials = column(done, "POTENTIAL")
    assert np.all(np.diff(potentials) <= 0)
    assert potentials[-1] < potentials[0] - 10
    assert not done.binary("low.vel").any()
    positions, forces = done.binary("low.coor"), done.binary("low.force")
    if rigid == "none":
        assert np.abs(forces).max() < 0.2
    else:
        assert np.linalg.norm(positions[7] - positions[8]) == pytest.approx(0.9572, abs=1e-5)
        assert np.abs(forces[7:10].sum(axis=0)).max() < 0.2


@needs_systems
def test_minimisation_rescues_an_unrelaxed_membrane(on_system):
    commands = "coordinates popc-unminimised.pdb\nrigidBonds all\ntimestep 2\n"
    done = on_system("popc/run", commands + "minimize 100\nreinitvels 300\nrun 100", ranks=2)
    assert done.energies[-1]["POTENTIAL"] < min(0, done.energies[0]["POTENTIAL"])
    assert done.energies[-1]["TEMP"] < 400


@pytest.mark.parametrize("steps", [0, 1])
def test_atoms_that_were_minimised_migrate_before_they_drift_further(small, steps):
    done = small(f"stepspercycle 20\nminimize {steps}\nrun 2")
    assert ("Info:   migrate " in done.stdout) == (steps > 0)


@pytest.mark.parametrize("rigid", ["none", "all"])
def test_fixed_atoms_stay_until_they_are_released(small, rigid):
    marks = np.array([1, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0])
    commands = f"rigidBonds {rigid}\nfixedAtoms on\nfixedAtomsFile marks.pdb\nfixedAtomsCol B\n"
    commands += "cellBasisVector1 30 0 0\ncellBasisVector2 0 30 0\ncellBasisVector3 0 0 30\n"
    commands += f"cellOrigin 17 17 17\nlangevin on\nlangevinTemp 300\nlangevinDamping 5\n{PISTON}"
    commands += "minimize 20\nreinitvels 300\nrun 50\noutput held\nfixedAtoms off\nrun 50"
    done = small(commands, files={"marks.pdb": small_system.pdb(beta=marks)})
    stayed = np.all(done.binary("held.coor") == small_system.POSITIONS, axis=1)
    assert list(stayed) == list(marks)
    assert np.all(done.binary("out.coor") != small_system.POSITIONS)
    distances = 5 if rigid == "all" else 0
    for step, atoms in ((70, 8), (120, 11)):
        line = [line for line in done.energies if line["TS"] == step][0]
        freedom = 2 * line["KINETIC"] / (BOLTZMANN * line["TEMP"])
        assert freedom == pytest.approx(3 * atoms - distances, rel=1e-3)


def test_molecule_without_a_cell_may_fly_away(small, tmp_path):
    """It leaves its grid many times over, and its inner motion must not notice."""
    commands = "COMmotion yes\nreinitatoms start\nrun 400"
    write_state(tmp_path, "start", small_system.POSITIONS, [0])
    resting = small(commands).binary("out.coor")
    write_binary(tmp_path / "start.vel", np.tile([0.25 * 48.88821, 0, 0], (11, 1)))
    flying = small(commands, ranks=2).binary("out.coor")
    assert flying == pytest.approx(resting + [100, 0, 0], abs=0.01)


@pytest.mark.core
@pytest.mark.parametrize("ranks, nodes", [(None, 1), (4, 2)])
def test_blow_up_names_the_atom_and_the_step(md, tmp_path, ranks, nodes):
    velocities = md("--demo", 3000, script="run 0\noutput start").binary("start.vel")
    velocities[1233:1236] = [400, 0, 0]
    velocities[1234] = [500, 0, 0]
    write_binary(tmp_path / "start.vel", velocities)
    script = "COMmotion yes\nbinVelocities start.vel\nrigidBonds none\nfirsttimestep 7\n"
    script += "outputName out\nrestartFreq 10\nrun 100"
    done = md("--demo", 3000, script=script, ranks=ranks, nodes=nodes, check=False)
    assert re.search(r"atom 1235 is moving too fast at step 8\b", done.error)
    assert not list(tmp_path.glob("out*.coor"))


def test_too_long_a_time_step_stops_the_run(md):
    done = md(*WATER, "--timestep", 20, "--steps", 200, ranks=2, check=False)
    assert re.search(r"atom \d+ .* at step \d+", done.error)
    assert "nan" not in done.stdout


@pytest.mark.parametrize("command", ["run 0", "minimize 5"])
def test_atoms_on_top_of_each_other(small, command):
    positions = small_system.POSITIONS.copy()
    positions[10] = positions[0]
    done = small(command, files={"small.pdb": small_system.pdb(positions)}, check=False)
    assert re.search(r"force on atom 1 is not finite at step 0", done.error)


def test_bond_across_many_patches_is_refused(small):
    positions = small_system.POSITIONS.copy()
    positions[4] += [90, 0, 0]
    done = small("run 0", files={"small.pdb": small_system.pdb(positions)}, check=False, ranks=2)
    assert "more than a patch apart" in done.error
