"""The logged pressure against the energy of a strained cell, and the piston against a gas."""

import numpy as np
import pytest
import small_system
from md_files import read_cells, write_binary

BAR = 6.95e4  # in one kcal/mol per cubic angstrom
CELL = np.array([[27.0, 0.0, 1.0], [3.0, 28.0, 0.0], [-2.0, 4.0, 29.0]])
ORIGIN = np.array([9.0, -6.0, 2.0])
DIRECTION = np.array([[1.0, 0.4, -0.7], [-0.2, 0.6, 0.5], [0.9, 0.3, -0.8]])
STEP = 2e-4
BOLTZMANN = 0.001987191
TIME_UNIT = 48.88821
BOX = "cellBasisVector1 30 0 0; cellBasisVector2 0 40 0; cellBasisVector3 0 0 50\n"
EDGES = np.array([30, 40, 50])

# The ion and the water are given in other images than the chain's.
POSITIONS = (
    small_system.POSITIONS + np.array([[0, 0, 0]] * 7 + [[1, 0, -1]] * 3 + [[0, 2, 0]]) @ CELL
)
PARENTS = np.array([0, 1, 2, 3, 4, 0, 2, 7, 7, 7, 10])
MARKED = np.isin(np.arange(len(PARENTS)), [2, 10])

PME = "PME on\nPMEGridSizeX 30\nPMEGridSizeY 30\nPMEGridSizeZ 30\n"
RESTRAINTS = "constraints on\nconsref marks.pdb\nconskfile marks.pdb\nconskcol B\n"
CASES = {
    "cutoff": "",
    "pme": PME,
    "restraints": PME + RESTRAINTS,
    "one_axis_restrained": RESTRAINTS + "selectConstraints on\nselectConstrY on\n",
    "fixed": PME + "fixedAtoms on\nfixedAtomsFile marks.pdb\nfixedAtomsCol B\n",
}


def levers(by_groups, fixed):
    """What the piston multiplies by the strain to move each atom."""
    together = np.equal.outer(PARENTS, PARENTS) if by_groups else np.eye(len(PARENTS))
    weights = together * small_system.MASSES
    centres = weights @ POSITIONS / weights.sum(axis=1, keepdims=True)
    held = together @ (MARKED & fixed) > 0
    return np.where(held[:, None], 0, centres - ORIGIN)


def read_tensor(log, title):
    words = next(line for line in log.splitlines() if line.startswith(f"{title}:")).split()
    return np.array(words[2:], float).reshape(3, 3)


@pytest.mark.parametrize("title", ["PRESSURE", "GPRESSURE"])
@pytest.mark.parametrize("case", CASES)
def test_pressure_is_the_energys_slope_under_strain(small, tmp_path, case, title):
    def strained(amount):
        strain = amount * DIRECTION
        moves = levers(title == "GPRESSURE", case == "fixed") @ strain
        write_binary(tmp_path / "strained.coor", POSITIONS + moves)
        vectors = {f"cellBasisVector{i + 1}": row for i, row in enumerate(CELL + CELL @ strain)}
        commands = "".join(
            f"{name} {x:.12f} {y:.12f} {z:.12f}\n"
            for name, (x, y, z) in {**vectors, "cellOrigin": ORIGIN}.items()
        )
        commands += "binCoordinates strained.coor\noutputPressure 1\noutputEnergiesPrecision 7\n"
        commands += "timestep 0.01\n"  # so that the half steps have no kinetic energy
        marks = small_system.pdb(small_system.POSITIONS + [0.5, -0.8, 0.3], beta=2.0 * MARKED)
        return small(f"{commands}{CASES[case]}run 0\n", files={"marks.pdb": marks})

    slope = (strained(STEP).energies[0]["POTENTIAL"] - strained(-STEP).energies[0]["POTENTIAL"]) / (
        2 * STEP
    )
    virial = read_tensor(strained(0).stdout, title) * np.linalg.det(CELL) / BAR
    assert abs(slope) > 20
    assert np.sum(virial * DIRECTION) == pytest.approx(-slope, abs=0.4)


@pytest.mark.parametrize(
    "keywords",
    ["", "useFlexibleCell yes\nuseConstantArea yes\n"],
    ids=["isotropic", "constant_area"],
)
def test_piston_gives_an_ideal_gas_its_exact_volumes(small, keywords):
    """Volumes of N atoms have the density V^(N - 1) exp(-P V / k T), a gamma distribution."""
    atoms, bar, kelvin = len(PARENTS), 0.2, 300
    commands = "cellBasisVector1 100 0 0\ncellBasisVector2 0 100 0\ncellBasisVector3 0 0 230\n"
    commands += f"langevin on\nlangevinTemp {kelvin}\nlangevinDamping 5\nlangevinPiston on\n"
    commands += f"langevinPistonTarget {bar}\nlangevinPistonTemp {kelvin}\n"
    commands += "langevinPistonPeriod 800\nlangevinPistonDecay 800\nmargin 60\n"
    commands += f"{keywords}seed 1\ntimestep 2.5\noutputEnergies 400\nrun 200000"
    volumes = [line["VOLUME"] for line in small(commands, files=small_system.GAS).energies]
    unit = BOLTZMANN * kelvin * BAR / bar
    assert np.mean(volumes) / unit == pytest.approx(atoms, abs=0.6)
    assert np.var(volumes) / unit**2 == pytest.approx(atoms, rel=0.3)


FLEXIBLE = "useFlexibleCell yes; surfaceTensionTarget 20\n"


@pytest.mark.parametrize(
    "keywords, bodies, targets, rates",
    [
        ("", 10, [100, 100, 100], [3, 3, 3]),
        (FLEXIBLE, 10, [60, 60, 100], [1, 2, 6]),
        (FLEXIBLE + "useConstantRatio yes; COMmotion yes", 11, [60, 60, 100], [1.5, 1.5, 6]),
        ("useFlexibleCell yes; useConstantArea yes", 10, [0, 0, 100], [0, 0, 6]),
        ("fixedAtoms on; useGroupPressure yes", 9, [100, 100, 100], [3, 3, 3]),
    ],
    ids=["isotropic", "flexible", "constant_ratio", "constant_area", "fixed_groups"],
)
def test_piston_has_the_mass_of_namd_on_each_axis(small, keywords, bodies, targets, rates):
    """A gas at rest has no pressure, and without friction there is no noise."""
    commands = f"{BOX}langevinPiston on; langevinPistonTemp 300; langevinPistonTarget 100\n"
    commands += "langevinPistonPeriod 400; langevinPistonDecay 1e18; strainRate 1e-4 2e-4 6e-4\n"
    files = {**small_system.GAS, "small.pdb": small_system.pdb(occupancy=MARKED)}
    done = small(f"{commands}{keywords}\ntimestep 2; run 1", files=files)
    mass = bodies * BOLTZMANN * 300 * 400**2
    pushes = -np.array(targets) / BAR / mass
    halfway = 1e-4 * np.array(rates) + pushes * EDGES.prod()
    final = read_cells(done.folder / "out.xsc")[0]
    assert np.log(final[[1, 5, 9]] / EDGES) == pytest.approx(2 * halfway, abs=1e-9)
    assert final[13:16] == pytest.approx(halfway + pushes * final[[1, 5, 9]].prod(), abs=1e-7)


@pytest.mark.parametrize(
    "keywords, share",
    [("", 1 / 3), ("useFlexibleCell yes", 1), ("useFlexibleCell yes; useConstantRatio yes", 1)],
    ids=["isotropic", "flexible", "constant_ratio"],
)
def test_piston_has_the_noise_of_namd_on_each_axis(small, keywords, share):
    """A heavy piston that forgets at once has only its noise."""
    commands = f"{BOX}langevinPiston on; langevinPistonTemp 300; langevinPistonTarget 0\n"
    commands += "langevinPistonPeriod 1e5; langevinPistonDecay 0.01; seed 1; XSTfreq 1\n"
    done = small(f"{commands}{keywords}\noutputEnergies 1000; run 2000", files=small_system.GAS)
    rates = read_cells(done.folder / "out.xst")[1:, 13:16]
    assert np.var(rates, axis=0) * 10 * 1e5**2 == pytest.approx([share] * 3, rel=0.12)


def test_pressure_has_the_kinetic_energy_of_the_half_steps(small):
    """For atoms at rest that is m (F timestep / 2 m)^2."""
    commands = (
        "outputEnergiesPrecision 6; timestep 2; run 0; timestep 1; run 0; output onlyforces f"
    )
    done = small(BOX + commands)
    longer, shorter = done.energies
    groups = np.equal.outer(np.unique(PARENTS), PARENTS)
    for title, bodies in {"PRESSURE": np.eye(len(PARENTS)), "GPRESSURE": groups}.items():
        squares = np.sum((bodies @ done.binary("f.force")) ** 2, axis=1)
        twice_kinetic = (
            np.sum(squares / (bodies @ small_system.MASSES)) * (1 - 1 / 4) / TIME_UNIT**2
        )
        expected = twice_kinetic / 3 / EDGES.prod() * BAR
        assert longer[title] - shorter[title] == pytest.approx(expected, rel=1e-3)


def test_force_that_a_fixed_atom_takes_up_through_a_rigid_bond_is_not_in_the_pressure(small):
    """Only the first hydrogen is free. Moving the origin along its bond must change nothing."""
    files = {"small.pdb": small_system.pdb(occupancy=np.arange(len(PARENTS)) != 5)}
    bond = small_system.POSITIONS[5] - small_system.POSITIONS[0]

    def pressure(origin):
        commands = "fixedAtoms on; rigidBonds all; cellOrigin {} {} {}".format(*origin)
        return small(BOX + commands, files=files).energies[0]["PRESSURE"]

    assert pressure(10 * bond) == pytest.approx(pressure(0 * bond), abs=0.01)


@pytest.mark.parametrize("commands", ["splitPatch position", "exclude 1-2"])
def test_groups_may_be_single_atoms(small, commands):
    line = small(BOX + commands).energies[0]
    assert line["GPRESSURE"] == line["PRESSURE"] != 0
