"""What every term of the potential must pass: derivatives, conservation, ranks and restarts."""

import numpy as np
import pytest
from md_files import read_cells, write_binary

PRESSURE_UNIT = 6.95e4  # bar in one kcal/mol/A^3
CELL = "cellBasisVector1 30 0 0; cellBasisVector2 2 31 0; cellBasisVector3 -1 3 32\n"
LAYOUTS = {"2": {"ranks": 2}, "4": {"ranks": 4}, "two-nodes": {"ranks": 2, "nodes": 2}}

# Files as people save them.
SAVINGS = {
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "lower_case": str.lower,
    "blank_lines": lambda text: text.replace("\n", " \n\n"),
}


def column(simulation, title):
    return np.array([line[title] for line in simulation.energies])


def drift(simulation):
    """The change of the fitted total energy over the whole run."""
    steps = column(simulation, "TS")
    return np.polyfit(steps, column(simulation, "TOTAL"), 1)[0] * (steps[-1] - steps[0])


def write_state(folder, name, positions, extended):
    """A restart set at rest. `extended` is the line of an .xsc file."""
    write_binary(folder / f"{name}.coor", positions)
    write_binary(folder / f"{name}.vel", 0 * positions)
    labels = "step a_x a_y a_z b_x b_y b_z c_x c_y c_z o_x o_y o_z s_x s_y s_z s_u s_v s_w".split()
    numbers = " ".join(f"{number:.17g}" for number in extended)
    header = f"#$LABELS {' '.join(labels[: len(extended)])}"
    (folder / f"{name}.xsc").write_text(f"{header}\n{numbers}\n")


def energies_of(simulate, folder, states, prologue=""):
    """The ENERGY line of each (positions, extended)."""
    for index, state in enumerate(states):
        write_state(folder, f"state{index}", *state)
    commands = "".join(f"reinitatoms state{index}\nrun 0\n" for index in range(len(states)))
    lines = simulate(prologue + commands).energies
    assert len(lines) == len(states)
    return lines


def check_energies(done, wanted):
    assert {title: done.energies[0][title] for title in wanted} == pytest.approx(wanted, abs=2e-3)


def check_finite_differences(simulate, folder, move):
    done = simulate("run 0\noutput withforces start")
    positions, forces = done.binary("start.coor"), done.binary("start.force")
    extended = read_cells(folder / "start.xsc")[0]
    directions = [*np.random.default_rng(1).normal(size=(3, *forces.shape))]
    directions.append(np.sign(forces))
    states = [(positions + sign * move * d, extended) for d in directions for sign in (1, -1)]
    potentials = np.array([line["POTENTIAL"] for line in energies_of(simulate, folder, states)])
    measured = (potentials[1::2] - potentials[::2]) / (2 * move)
    expected = [np.sum(forces * direction) for direction in directions]
    # A random direction sees about the length of the whole force vector.
    assert measured == pytest.approx(expected, rel=1e-3, abs=2e-3 * np.linalg.norm(forces))


def check_virial(simulate, folder, title="PRESSURE", levers=lambda positions: positions):
    """The pressure of atoms at rest is the energy's slope when x, y and z stretch unequally.

    `levers` gives the point with which each atom follows the cell.
    """
    prologue = CELL + "timestep 0.01; outputEnergiesPrecision 7\n"
    done = simulate(prologue + "outputPressure 1; run 0; output start")
    words = next(line for line in done.stdout.splitlines() if line.startswith(f"{title}:")).split()
    positions, extended = done.binary("start.coor"), read_cells(folder / "start.xsc")[0]
    strain, states = 5e-4 * np.array([1, 0.5, -0.7]), []
    for sign in (1, -1):
        cell = extended.copy()
        cell[1:10] *= np.tile(1 + sign * strain, 3)
        states.append((positions + sign * strain * levers(positions), cell))
    wider, narrower = (
        line["POTENTIAL"] for line in energies_of(simulate, folder, states, prologue)
    )
    virial = np.array(words[2:], float)[::4] * done.energies[0]["VOLUME"] / PRESSURE_UNIT
    assert (narrower - wider) / 2 == pytest.approx(virial @ strain, rel=2e-3, abs=5e-5)


def check_same_run(one, other):
    """The two ended in the same state, but for rounding. Each is (energies, velocities)."""
    for title in ["BOND", "ANGLE", "DIHED", "IMPRP", "ELECT", "VDW", "BOUNDARY", "MISC", "KINETIC"]:
        assert other[0][title] == pytest.approx(one[0][title], rel=1e-4, abs=0.05), title
    assert other[0].get("GPRESSURE", 0) == pytest.approx(one[0].get("GPRESSURE", 0), abs=3)
    assert other[1] == pytest.approx(one[1], abs=2e-3)


def end_of(simulation):
    return simulation.energies[-1], simulation.binary("out.vel")


def check_restart(simulate, first, last, start=""):
    """simulate(commands) must continue from step `first` as the unbroken run does."""
    whole = end_of(simulate(f"COMmotion yes; {start}; run {last}"))
    simulate(f"COMmotion yes; {start}; run {first}; output half")
    rest = f"COMmotion yes; firsttimestep {first}; reinitatoms half; run {last - first}"
    check_same_run(whole, end_of(simulate(rest)))
