"""The CPU kernels' approximations, pair by pair, against the formulas in double precision."""

import math
import platform
import shutil

import numpy as np
import pytest
from launch import REPO, run

SOURCES = [
    REPO / f"src/md/{name}.c" for name in ["nonbonded/tabulate", "base/memory", "base/fatal"]
]
SOURCES.append(REPO / "test/md/kernels/pair_terms.c")
# With -flto the kernel's loops, which are not used here, are dropped before they take any time.
FLAGS = ["-std=c11", "-D_GNU_SOURCE", "-O2", "-flto", "-ffp-contract=fast", f"-I{REPO}/src"]
CUTOFFS = [4, 7, 9, 12, 16, 30]
LAST_BIT = 2.0**-23


@pytest.fixture(scope="module", params=["avx512", "avx2", "neon", "portable"])
def terms(request, tmp_path_factory):
    """terms(cases) has, for each case, r and the pairs (force, energy) of pair_terms.c."""
    kernel, machine = request.param, platform.machine()
    compiler, emulator = ["cc"], []
    if kernel == "neon" and machine != "aarch64":
        compiler, emulator = ["aarch64-linux-gnu-gcc", "-static"], ["qemu-aarch64"]
        if not (shutil.which(compiler[0]) and shutil.which(emulator[0])):
            pytest.skip("needs Debian's gcc-aarch64-linux-gnu, libc6-dev-arm64-cross and qemu-user")
    if kernel.startswith("avx") and machine != "x86_64":
        pytest.skip("needs an x86 processor")
    program = tmp_path_factory.mktemp(kernel) / "pair_terms"
    choice = f'-DKERNEL="md/nonbonded/kernel_{kernel}.c"'
    run([*compiler, *FLAGS, choice, *SOURCES, "-lm", "-o", program])

    def compute(cases):
        words = [" ".join(map(str, case)) for case in cases]
        output = run([*emulator, program, *words]).stdout
        if output == "unusable\n":
            pytest.skip(f"this processor has no {kernel}")
        tables = np.array(output.split(), dtype=float).reshape(len(cases), -1, 7)
        return [(np.sqrt(table[:, 0]), *table.T[1:].reshape(3, 2, -1)) for table in tables]

    return compute


def assert_within(got, right, limit, case):
    assert np.max(np.abs(got - right) / limit) <= 1, case


def ewald_beta(cutoff, tolerance):
    low, high = 0, 10
    for _ in range(60):
        middle = (low + high) / 2
        low, high = (
            (middle, high) if math.erfc(middle * cutoff) > tolerance * cutoff else (low, middle)
        )
    return low


# The fit's share of the error, in units of the bare force and energy at the cutoff.
@pytest.mark.parametrize(
    ("tolerances", "force_fit", "energy_fit"),
    [([1e-3, 1e-5, 1e-6], 5e-6, 5e-7), ([10.0**-n for n in range(7, 15)], 3e-5, 2e-6)],
    ids=["usual", "tight"],
)
def test_ewald(terms, tolerances, force_fit, energy_fit):
    cases = [(c, c, 0, ewald_beta(c, tolerance)) for c in CUTOFFS for tolerance in tolerances]
    for case, (r, (force, energy), _, _) in zip(cases, terms(cases)):
        c, _, _, beta = case
        right = np.vectorize(math.erfc)(beta * r) / r
        right_force = (right + 2 * beta / math.sqrt(math.pi) * np.exp(-((beta * r) ** 2))) / r**2
        assert_within(force * r, right_force * r, 8 * LAST_BIT / r**2 + force_fit / c**2, case)
        assert_within(energy, right, 4 * LAST_BIT / r + energy_fit / c, case)


def test_coulomb_without_a_mesh(terms):
    cases = [(c, s, 0, 0) for c in CUTOFFS for s in (c - 1, c)]
    for case, (r, (force, energy), _, _) in zip(cases, terms(cases)):
        c, s, _, _ = case
        shift = c**-2 if s < c else 0
        rest = 1 - shift * r**2
        assert_within(force, rest * (rest / r**2 + 4 * shift) / r, 8 * LAST_BIT / r**3, case)
        assert_within(energy, rest**2 / r, 4 * LAST_BIT / r, case)


def switched(n, r, c, s):
    """The force over r, and the energy, of r^-(2 n)."""
    u = np.maximum(r**2 - s**2, 0) / (c**2 - s**2) if s < c else 0 * r
    factor, plain = 1 - 3 * u**2 + 2 * u**3, r ** (-2 * n)
    slope = 12 * (u - u**2) / (c**2 - s**2) if s < c else 0
    return plain * (2 * n * factor / r**2 + slope), plain * factor


def force_switched(n, r, c, s):
    gain, excess = 1 / (1 - (s / c) ** n), r**-n - c**-n
    force = 2 * n * r ** (-n - 2) * np.where(r < s, r**-n, gain * excess)
    return force, np.where(r < s, r ** (-2 * n) - (c * s) ** -n, gain * excess**2)


@pytest.mark.parametrize(
    ("formula", "widths"),
    [(switched, [0, 1e-5, 1e-3, 0.5, 1.5, 3]), (force_switched, [0.5, 1.5, 3])],
)
def test_lennard_jones(terms, formula, widths):
    cases = [(c, c - width, int(formula is force_switched), 0) for c in CUTOFFS for width in widths]
    for case, (r, _, repulsion, dispersion) in zip(cases, terms(cases)):
        c, s, _, _ = case
        # An error in r grows with the power, and within the switch with its steepness.
        steepness = np.where(r > s, c / (c - s or c), 0)
        for n, (force, energy) in ((6, repulsion), (3, -dispersion)):
            right_force, right = formula(n, r, c, s)
            limit = (4 * n + 2 * steepness) * LAST_BIT * r ** (-2 * n)
            assert_within(energy, right, limit, case)
            assert_within(force, right_force, limit * (2 * n + 2 * steepness) / r**2, case)
