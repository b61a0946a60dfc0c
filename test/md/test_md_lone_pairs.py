"""Lone pairs: their places, exclusions and forces, and liquids that have them."""

import itertools

import numpy as np
import pytest
import small_system
from lone_pair_systems import LIQUID, SITE_CHARGES, SITES, liquid_files, placed, small_files
from md_checks import (
    CELL,
    LAYOUTS,
    SAVINGS,
    check_finite_differences,
    check_restart,
    check_same_run,
    check_virial,
    column,
    drift,
    end_of,
)

TIP4P = LIQUID + "waterModel tip4\n"


@pytest.fixture
def sites(small):
    return lambda commands, files=None, **options: small(
        commands, files={**small_files(), **(files or {})}, **options
    )


def coulomb(nearest, scale):
    """A lone pair is as many bonds from another atom as its first host is."""
    hosts = [*range(11), *(members[1] - 1 for members, _ in SITES)]
    charges = [atom[2] for atom in small_system.ATOMS] + SITE_CHARGES
    apart, positions, total = small_system.bonds_apart(), placed(small_system.POSITIONS), 0
    for i, j in itertools.combinations(range(len(hosts)), 2):
        bonds, r = apart[hosts[i], hosts[j]], np.linalg.norm(positions[i] - positions[j])
        factor = (bonds >= nearest) * (scale if bonds == 3 else 1)
        total += factor * 332.0636 * charges[i] * charges[j] / r * (1 - (r / 12) ** 2) ** 2
    return total


@pytest.mark.parametrize(
    ("rule", "nearest", "scale"), [("scaled1-4", 3, 0.5), ("1-4", 4, 1), ("1-2", 2, 1)]
)
def test_sites_take_their_places_and_their_hosts_exclusions(sites, rule, nearest, scale):
    done = sites(f"exclude {rule}\nrun 0")
    assert done.binary("out.coor") == pytest.approx(placed(small_system.POSITIONS), abs=1e-9)
    assert done.energies[0]["ELECT"] == pytest.approx(coulomb(nearest, scale), abs=2e-3)
    assert "Info: 30 DEGREES OF FREEDOM" in done.stdout


@pytest.mark.parametrize("saving", SAVINGS)
def test_structure_as_people_save_it(sites, saving):
    done = sites("run 0", {"small.psf": SAVINGS[saving](small_files()["small.psf"])})
    assert done.energies[0]["ELECT"] == pytest.approx(coulomb(3, 0.5), abs=2e-3)


def group_centres(positions):
    """The lone pairs tie the whole chain together."""
    centres, masses = positions.copy(), np.append(small_system.MASSES, [0] * len(SITES))
    for group in [[0, 1, 2, 3, 4, 5, 6, 11, 12, 14], [7, 8, 9, 13]]:
        centres[group] = np.average(positions[group], axis=0, weights=masses[group])
    return centres


@pytest.mark.parametrize("keywords", ["", "PME on; PMEGridSpacing 0.5; nonbondedFreq 2\n"])
def test_forces_and_virial_are_the_energys_slopes(sites, tmp_path, keywords):
    def simulate(commands):
        return sites(CELL + keywords + commands)

    check_finite_differences(simulate, tmp_path, 1e-3)
    check_virial(simulate, tmp_path)
    check_virial(simulate, tmp_path, "GPRESSURE", group_centres)


@pytest.mark.parametrize("rigid", ["none", "all"])
def test_sites_follow_minimisation_and_dynamics_without_velocity(sites, rigid):
    done = sites(f"seed 1; rigidBonds {rigid}; minimize 30; output low; reinitvels 300; run 30")
    assert np.all(np.diff(column(done, "POTENTIAL")[:31]) <= 0)
    for name in ["low.coor", "out.coor"]:
        assert done.binary(name) == pytest.approx(placed(done.binary(name)), abs=1e-9)
    assert not done.binary("out.vel")[11:].any()


def test_site_is_fixed_only_through_its_hosts(sites):
    records = small_files()["small.pdb"].splitlines()
    marks = [line[:54] + f"{n in (4, 5, 13):6.2f}" for n, line in enumerate(records, 1)]
    done = sites("fixedAtoms on; run 20", {"small.pdb": "\n".join(marks)})
    moved = np.linalg.norm(done.binary("out.coor") - placed(small_system.POSITIONS), axis=1)
    assert moved[11] < 1e-9 < moved[12]
    assert "Info: 27 DEGREES OF FREEDOM" in done.stdout


@pytest.fixture
def liquid(small):
    """The liquid, once it has been minimised and given velocities."""
    files = liquid_files()
    small(TIP4P + "minimize 30; reinitvels 300; output warm", files=files)
    return lambda commands, *args, **options: small(TIP4P + commands, *args, files=files, **options)


def test_tip4p_is_the_same_from_its_bond_and_from_the_list(small):
    by_bond = small(TIP4P + "run 0", files=liquid_files())
    assert f"Info: {6 * 496 + 8 * 8 - 3} DEGREES OF FREEDOM" in by_bond.stdout
    assert "Info: 496 WATERS" in by_bond.stdout
    by_list = small(LIQUID + "run 0", files=liquid_files(listed=True))
    assert by_list.energies[0] == pytest.approx(by_bond.energies[0], rel=1e-6)


PISTON = "langevinPiston on; langevinPistonTemp 300; fullElectFrequency 2\n"


def test_liquid_gives_one_run_on_any_ranks(liquid):
    commands = PISTON + "reinitatoms warm; run 30"
    alone = end_of(liquid(commands))
    for layout in LAYOUTS.values():
        shared = liquid(commands, **layout)
        assert "PATCH GRID IS 2 BY 2 BY 2" in shared.stdout
        check_same_run(alone, end_of(shared))


def test_liquid_gives_the_same_run_on_a_gpu(liquid, gpu):
    commands = "reinitatoms warm; run 12"
    on_cpu = end_of(liquid(commands, "--gpu", "off"))
    check_same_run(on_cpu, end_of(liquid(commands, "--gpu", gpu, timeout=120)))


def test_restart_continues(liquid):
    check_restart(lambda commands: liquid(PISTON + commands), 13, 30, start="reinitatoms warm")


@pytest.mark.parametrize("steps", [400, pytest.param(5000, marks=pytest.mark.long)])
def test_liquid_drifts_no_more_than_without_lone_pairs(small, steps):
    commands = "minimize 30; reinitvels 300; timestep 1; run 200; outputEnergies 5\n"
    drifts = []
    for keywords, files in [(TIP4P, liquid_files()), (LIQUID, liquid_files(lone_pairs=False))]:
        done = small(f"{keywords}outputEnergies 100; {commands}run {steps}", files=files)
        done.stdout = done.stdout.split("Running")[2]
        drifts.append(abs(drift(done)))
    print("drifts with and without lone pairs:", drifts)
    assert drifts[0] < drifts[1] + 0.1


def edited(old, new):
    text = small_files()["small.psf"]
    assert old in text
    return {"small.psf": text.replace(old, new, 1)}


BAD_SITES = {
    "atom 15 has a mass of 0, but no hosts that place it. For TIP4P": small_files(SITES[:3]),
    "atom 11 is listed as a lone pair, but has a mass": edited("12 5 4", "11 5 4"),
    "atom 13 has no mass, so it cannot be a host": edited("12 5 4", "12 5 13"),
    "atom 12 is listed twice": edited("15 1 2", "12 1 2"),
    "a lone pair and its hosts have atom 5 twice": edited("12 5 4", "12 5 5"),
    "must have 2 or 3 hosts and no weighting": edited("2 1 F", "2 1 T"),
    "place in the list of hosts should be 4": edited("3 4 F", "3 5 F"),
}


@pytest.mark.parametrize("message", BAD_SITES)
def test_bad_lone_pair_is_named(sites, message):
    assert message in sites("run 0", BAD_SITES[message], check=False).error


@pytest.mark.parametrize(
    ("keyword", "message"),
    [("lonePairs off", "small.psf has 4"), ("waterModel tip4", "TIP4P water is rigid")],
)
def test_keyword_that_cannot_hold(sites, keyword, message):
    assert message in sites(keyword, check=False).error
