"""The geometric rule for radii, and the correction for what lies beyond the cutoff."""

import itertools

import numpy as np
import pytest
import small_system
from md_checks import CELL, PRESSURE_UNIT
from small_system import ATOMS, WELLS, distance


def well(s, t, geometric=False, one_four=False):
    if {s, t} == {"SOD", "OT"}:
        return 0.09, 3.1
    p, q = WELLS[s][2 * one_four :], WELLS[t][2 * one_four :]
    return np.sqrt(p[0] * q[0]), 2 * np.sqrt(p[1] * q[1]) if geometric else p[1] + q[1]


def test_radii_may_combine_geometrically(small):
    apart, expected = small_system.bonds_apart(), 0
    for i, j in itertools.combinations(range(len(ATOMS)), 2):
        depth, minimum = well(ATOMS[i][1], ATOMS[j][1], True, apart[i, j] == 3)
        ratio = (minimum / distance(i + 1, j + 1)) ** 6
        expected += (apart[i, j] >= 3) * depth * (ratio * ratio - 2 * ratio)
    assert abs(expected - small_system.energies()["VDW"]) > 0.01
    done = small("vdwGeometricSigma yes\nrun 0")
    assert done.energies[0]["VDW"] == pytest.approx(expected, abs=2e-4)


def computed(r, power, switching):
    """What the engine makes of r^-power, with a cutoff of 12 and switching from 10."""
    plain, half = r**-power, power / 2
    if switching == "vdwForceSwitching on":
        outer = (r**-half - 12**-half) ** 2 / (1 - (10 / 12) ** half)
        return np.where(r < 10, plain - 120**-half, outer)
    factor = (144 - r * r) ** 2 * (144 + 2 * r * r - 300) / 44**3
    return plain * np.where((r < 10) | (switching == "switching off"), 1, factor)


def tail(power, switching):
    """2 pi times the integral of r^2 times what is left out, and the same for the virial."""
    r = np.arange(0.0005, 12, 0.001)
    missing = np.where(r < 9, 9**-power - computed(np.array(9.0), power, switching), 0)
    missing += (r >= 9) * (r**-power - computed(r, power, switching))
    energy = 2 * np.pi * (np.sum(r * r * missing) * 0.001 + 12 ** (3 - power) / (power - 3))
    return np.array([energy, energy * power / 3 if switching == "switching off" else energy])


@pytest.mark.parametrize(
    ("keyword", "switching", "ranks"),
    [
        ("LJcorrection", "switching on", 2),
        ("LJcorrection", "switching off", None),
        ("LJcorrection", "vdwForceSwitching on", None),
        ("LJcorrectionAlt", "switching on", None),
    ],
)
def test_correction_is_the_integral_of_what_is_left_out(small, keyword, switching, ranks):
    types = [atom[1] for atom in ATOMS]
    alt = keyword.endswith("Alt")
    pairs = itertools.product(types, repeat=2) if alt else itertools.permutations(types, 2)
    depths, minima = np.array([well(*pair) for pair in pairs]).T
    sums = np.mean(depths * minima**12) * tail(12.0, switching)
    sums -= np.mean(2 * depths * minima**6) * tail(6.0, switching)

    commands = f"{CELL}{switching}; outputEnergiesPrecision 10\n"
    without = small(f"{commands}run 0", ranks=ranks).energies[0]
    corrected = small(f"{commands}{keyword} yes; run 0", ranks=ranks).energies[0]
    energy, virial = sums * len(types) ** 2 / without["VOLUME"]
    assert corrected["VDW"] - without["VDW"] == pytest.approx(energy, rel=1e-3)
    for title in ["PRESSURE", "GPRESSURE"]:
        expected = PRESSURE_UNIT * virial / without["VOLUME"]
        assert corrected[title] - without[title] == pytest.approx(expected, rel=2e-2)


def test_correction_needs_a_cell(small):
    assert "LJcorrection needs a periodic cell" in small("LJcorrection on", check=False).error
