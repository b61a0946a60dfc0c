"""Rescaling thermostats, zeroMomentum, walls, held axes, and a piston that is too light."""

import re

import numpy as np
import pytest
import small_system
from md_checks import (
    CELL,
    LAYOUTS,
    check_finite_differences,
    check_restart,
    check_same_run,
    check_virial,
    column,
    drift,
    end_of,
)
from md_files import needs_systems, read_cells
from small_system import GAS, POSITIONS

WATER = ["--demo", 1536, "--outputName", "out", "--seed", 1]
WARM = "temperature 100; seed 1\n"
COUPLED = {"small.pdb": small_system.pdb(occupancy=5)}
THERMOSTATS = {
    "stochastic": "stochRescale on; stochRescaleTemp 500; stochRescalePeriod 0.05\n",
    "plain": "rescaleFreq 7; rescaleTemp 500\n",
    "coupled": "tCouple on; tCoupleTemp 500\n",
    "momentum": CELL + "PME on; PMEGridSpacing 1.5; zeroMomentum yes; langevin on\n"
    "langevinTemp 300; langevinDamping 20\n",
}


def test_plain_rescaling_goes_by_the_mean_since_the_last(small):
    keywords = WARM + "firsttimestep 5; rescaleTemp 300\n"
    free = column(small(keywords + "run 5"), "TEMP")
    assert np.ptp(free) > 10
    for commands in ("run 5", "run 2; run 2; run 1"):
        scaled = column(small(f"{keywords}rescaleFreq 5; {commands}"), "TEMP")
        assert scaled[-1] == pytest.approx(free[-1] * 300 / free[:-1].mean(), rel=1e-5)
    temperatures = column(
        small(keywords + "rescaleFreq 5; run 7; rescaleTemp 50; run 4", files=GAS), "TEMP"
    )
    assert temperatures[5:] == pytest.approx([300] * 6 + [50] * 2)


def test_stochastic_rescaling_samples_the_canonical_kinetic_energy(small):
    commands = "stochRescale on; stochRescaleTemp 300; stochRescalePeriod 0.004\n"
    commands += "stochRescaleFreq 2; outputEnergies 2; run 12000"
    temperatures = column(small(CELL + WARM + commands, files=GAS), "TEMP")[20:]
    assert temperatures.mean() == pytest.approx(300, rel=0.025)
    assert temperatures.std() == pytest.approx(300 * np.sqrt(2 / 30), rel=0.06)
    memory = np.corrcoef(temperatures[1:], temperatures[:-1])[0, 1]
    assert memory == pytest.approx(np.exp(-0.5), abs=0.04)


def test_coupling_relaxes_the_temperature_at_its_rate(small):
    commands = WARM + THERMOSTATS["coupled"] + "outputEnergies 20; run 200"
    done = small(commands, files={**GAS, **COUPLED})
    gaps = column(done, "TEMP") - 500
    assert gaps == pytest.approx(gaps[0] * np.exp(-2 * 5 * column(done, "TS") / 1000), abs=0.01)


def test_coupling_acts_on_the_atoms_of_its_column(small):
    files = {**GAS, "b.pdb": small_system.pdb(beta=5.0 * (np.arange(11) < 4))}
    commands = THERMOSTATS["coupled"] + "tCoupleFile b.pdb; tCoupleCol B; output start; run 40"
    done = small(WARM + commands, files=files)
    ratios = done.binary("out.vel") / done.binary("start.vel")
    assert np.all(ratios[:4] > 1.1)
    assert ratios[4:] == pytest.approx(1)


@pytest.mark.parametrize("name", ["stochastic", "plain", "coupled"])
def test_atoms_at_rest_stay_at_rest(small, name):
    done = small(THERMOSTATS[name] + "run 21", files={**GAS, **COUPLED})
    assert not column(done, "KINETIC").any()


@pytest.mark.parametrize("idle", ["", "PME off", "fixedAtoms on"])
def test_momentum_is_taken_out_and_nothing_else(small, idle):
    keywords = f"{CELL}{WARM}PME on; PMEGridSpacing 1.5; COMmotion yes; zeroMomentum yes; {idle}\n"
    done = small(keywords + "output start; run 1", files=GAS)
    assert ("zeroMomentum has no effect" in done.stdout) == bool(idle)
    before = done.binary("start.vel")
    assert np.abs(before.mean(axis=0)).max() > 1e-3
    assert done.binary("out.vel") == pytest.approx(before - (not idle) * before.mean(axis=0))


@pytest.mark.parametrize("name", THERMOSTATS)
def test_restart_continues(small, name):
    def simulate(commands):
        return small(f"{WARM}rigidBonds all; {THERMOSTATS[name]}{commands}", files=COUPLED)

    for first in (21, 35) if name == "plain" else (20, 33):
        check_restart(simulate, first, 80)


SPHERE = """\
sphericalBC on; sphericalBCCenter 1, 2, -1
sphericalBCr1 2; sphericalBCk1 -0.5; sphericalBCr2 3; sphericalBCk2 2; sphericalBCexp2 3
"""
CYLINDER = """\
cylindricalBC on; cylindricalBCCenter 1 2 -1; cylindricalBCAxis Y
cylindricalBCr1 1.5; cylindricalBCl1 2; cylindricalBCk1 3
cylindricalBCr2 2.5; cylindricalBCl2 2.5; cylindricalBCk2 1; cylindricalBCexp2 4
"""


def beyond(distances, limit, power):
    return np.sum(np.maximum(distances - limit, 0) ** power)


def test_boundaries_have_their_energies(small):
    away = POSITIONS - [1, 2, -1]
    r, across, along = np.linalg.norm(away, axis=1), np.hypot(*away.T[::2]), np.abs(away[:, 1])
    sphere = -0.5 * beyond(r, 2, 2) + 2 * beyond(r, 3, 3)
    cylinder = 3 * (beyond(across, 1.5, 2) + beyond(along, 2, 2))
    cylinder += beyond(across, 2.5, 4) + beyond(along, 2.5, 4)
    for keywords, expected in [(SPHERE, sphere), (CYLINDER, cylinder)]:
        done = small(keywords + "run 0")
        assert done.energies[0]["BOUNDARY"] == pytest.approx(expected, abs=2e-4)


def test_boundaries_forces_and_virial_are_the_energys_slopes(small, tmp_path):
    def simulate(commands):
        return small(SPHERE + CYLINDER + commands)

    check_finite_differences(simulate, tmp_path, 1e-3)
    check_virial(simulate, tmp_path)


def test_boundaries_conserve_energy(small):
    done = small(f"{SPHERE}{CYLINDER}seed 1; timestep 0.25; minimize 50; reinitvels 300; run 4000")
    done.stdout = done.stdout.split("Running")[1]
    assert abs(drift(done)) < 0.01


def test_thermostat_and_walls_give_one_run_on_any_ranks(md):
    script = "langevin off; cutoff 6; switchdist 5; COMmotion yes\n"
    script += "sphericalBC on; sphericalBCCenter 1 2 3; sphericalBCr1 11; sphericalBCk1 0.01\n"
    script += THERMOSTATS["stochastic"] + "zeroMomentum yes; run 45"
    script += "; stochRescale off; rescaleFreq 6; rescaleTemp 400; run 14"
    alone = end_of(md(*WATER, script=script))
    assert alone[0]["BOUNDARY"] > 10
    for layout in LAYOUTS.values():
        check_same_run(alone, end_of(md(*WATER, script=script, **layout)))


PISTON = "langevinPiston on; langevinPistonTemp 300; useFlexibleCell yes\n"


@pytest.mark.parametrize(
    ("keywords", "moved"),
    [
        ("fixCellDims yes; fixCellDimY yes", [1, 0, 1]),
        ("fixCellDims yes; fixCellDimZ yes; useConstantRatio yes", [1, 1, 0]),
        ("fixCellDims no; fixCellDimX yes", [1, 1, 1]),
    ],
)
def test_piston_leaves_the_axes_that_are_held(small, tmp_path, keywords, moved):
    small(f"{CELL}{WARM}{PISTON}{keywords}; strainRate 1e-4 1e-4 1e-4; run 10", files=GAS)
    cell = read_cells(tmp_path / "out.xsc")[0]
    assert list(cell[1:10:4] != [30, 31, 32]) == moved
    assert list(cell[13:16] != 0) == moved


@pytest.mark.parametrize("rates", ["", "s_x s_y s_z s_u s_v s_w "])
def test_cell_from_the_monte_carlo_barostat(small, tmp_path, rates):
    labels = f"#$LABELS step a_x a_y a_z b_x b_y b_z c_x c_y c_z o_x o_y o_z {rates}v_x v_y v_z"
    line = "500 30 0 0 0 31 0 0 0 32 1 2 3 " + "0 " * len(rates.split()) + "297.6 297.6 297.6"
    small("extendedSystem mc.xsc; run 0", files={"mc.xsc": f"{labels}\n{line}\n"})
    cell = read_cells(tmp_path / "out.xsc")[0]
    assert list(cell[1:13]) == [30, 0, 0, 0, 31, 0, 0, 0, 32, 1, 2, 3]
    assert not cell[13:].any()


def check_advice_for_a_light_piston(simulate):
    commands = "langevin on; langevinTemp 60; langevinDamping 1; langevinPiston on\n"
    commands += "timestep 2; fullElectFrequency 4; minimize 20; reinitvels 60\n"
    error = simulate(f"{commands}langevinPistonPeriod 100; run 100", check=False).error
    assert "the piston is too light" in error
    assert "inimize" not in error
    period = re.search(r"raise the period from 100 to (\d+)", error)[1]
    assert simulate(f"{commands}langevinPistonPeriod {period}; run 100").energies[-1]["TS"] == 120


def test_light_piston_gets_advice_that_works(md):
    check_advice_for_a_light_piston(lambda script, **options: md(*WATER, script=script, **options))


@needs_systems
@pytest.mark.long
def test_light_piston_on_ubiquitin(on_system):
    check_advice_for_a_light_piston(
        lambda commands, **options: on_system("ubiquitin/run-rigid", commands, **options)
    )


BAD_SCRIPTS = {
    "stochRescale on; stochRescaleTemp 3": "`stochRescale on` needs `stochRescalePeriod`",
    THERMOSTATS["stochastic"] + "reassignFreq 5": "`stochRescale` and `reassignFreq` are both",
    THERMOSTATS["coupled"] + "rescaleFreq 5": "`tCouple` and `rescaleFreq` are both",
    "tCouple on": "needs `tCoupleTemp`",
    "sphericalBC on": "needs `sphericalBCCenter`",
    SPHERE.replace("sphericalBCk2 2", ""): "needs `sphericalBCk2`",
    CYLINDER.replace("cylindricalBCl1 2", ""): "needs `cylindricalBCl1`",
    CELL + PISTON + "useConstantArea on; fixCellDims on; fixCellDimZ on": "no axis to move",
    CELL + PISTON + "useFlexibleCell no; fixCellDims on; fixCellDimZ on": "needs `useFlexibleCell",
}


@pytest.mark.parametrize("script", BAD_SCRIPTS, ids=range(len(BAD_SCRIPTS)))
def test_keywords_that_do_not_fit_together(small, script):
    assert BAD_SCRIPTS[script] in small(script, check=False).error
