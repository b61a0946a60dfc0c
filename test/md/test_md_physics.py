"""PME, the bonded terms and the constraints, each against the plain formulas in physics/."""

import pytest
from launch import LAUNCHER, run

BOX, SKEWED, OPEN = range(3)
STANDARD_MPI = 1
each_build = pytest.mark.parametrize("portable", [0, 1], ids=["fastest", "portable"])

# In kcal/mol and angstrom: about five times what single precision leaves. The mesh energy of the
# random charges is some hundreds, and their forces reach 20.
PME_LIMITS = {"energy": 2e-3, "force": 1.5e-4, "virial": 2e-3, "lost": 0, "stray_missed": 0}


@pytest.fixture
def measure(wraith_md, prefix):
    """measure(part, name=number, ...) runs one check and returns its greatest errors."""

    def errors(part, *, launcher=(), threads=1, **options):
        words = [f"{name}={value}" for name, value in options.items()]
        program = prefix / "libexec/wraith/check-md-physics"
        env = {"OMP_NUM_THREADS": threads, "OMP_WAIT_POLICY": "passive"}
        lines = run([*launcher, program, part, *words], env=env).stdout.splitlines()
        return {name: float(value) for name, value in map(str.split, lines)}

    return errors


def assert_within(errors, limits):
    assert {name: errors[name] for name in limits if errors[name] > limits[name]} == {}


def name_case(options):
    return "-".join(f"{name}{value}" for name, value in options.items())


@each_build
@pytest.mark.parametrize(
    "options",
    [
        {"cell": BOX},
        {"cell": BOX, "x": 4, "y": 4, "z": 4, "switching": 0, "threads": 3},
        {"cell": SKEWED, "x": 4, "y": 2, "z": 3, "switching": 2},
        {"cell": OPEN, "x": 2, "y": 3, "z": 5, "shifted": 1},
    ],
    ids=name_case,
)
def test_bonded_terms_match_their_formulas_and_finite_differences(measure, portable, options):
    relative = dict.fromkeys(["bond", "angle", "dihedral", "improper"], 2e-6)
    absolute = dict.fromkeys(["cmap", "electrostatic", "van_der_waals"], 1e-3)
    limits = {**relative, **absolute, "force": 2e-3, "virial": 1e-5, "miscounted": 0}
    assert_within(measure("bonded", portable=portable, **options), limits)


@each_build
@pytest.mark.parametrize("options", [{"fixed": 0}, {"fixed": 1, "shuffled": 1}], ids=name_case)
def test_constraints_match_plain_shake_and_name_a_failing_group(measure, portable, options):
    limits = {"initial": 1e-10, "positions": 1e-10, "velocities": 1e-8}
    errors = measure("constraints", portable=portable, **options)
    assert_within(errors, {**limits, "failed": 0, "failure_missed": 0})


@each_build
@pytest.mark.parametrize(
    "options",
    [
        {"order": 4},
        {"order": 4, "cell": SKEWED, "x": 27, "y": 15, "z": 18, "threads": 5},
        {"order": 5, "cell": SKEWED, "x": 21, "y": 24, "z": 19},
        {"order": 6, "x": 16, "y": 25, "z": 32, "threads": 3},
        {"order": 7, "x": 18, "y": 22, "z": 17},
        {"order": 8, "x": 8, "y": 8, "z": 8},
    ],
    ids=name_case,
)
def test_pme_matches_the_sum_over_interpolated_waves(measure, portable, options):
    assert_within(measure("pme", portable=portable, **options), PME_LIMITS)


def test_pme_converges_to_the_ewald_sum(measure):
    errors = measure("pme", order=8, cell=SKEWED, x=32, y=32, z=32)
    assert_within(errors, {"ewald_energy": 2e-3, "ewald_force": 1.5e-4})


@pytest.mark.parametrize(
    ("ranks", "nodes", "options", "shape"),
    [
        (3, 1, {"order": 6, "x": 9, "threads": 2}, (3, 1)),
        (4, 2, {"pencils": 2, "idle": 1, "cell": SKEWED, "x": 21, "y": 25, "z": 19}, (2, 2)),
        (4, 1, {"workers": 2}, (2, 1)),
        (2, 2, {"workers": 1, "exchange": STANDARD_MPI}, (1, 1)),
        (6, 1, {"x": 10, "y": 12, "z": 10}, (3, 2)),
    ],
    ids=["slabs", "pencils", "some_ranks", "one_rank", "pencils_by_choice"],
)
def test_pme_is_the_same_however_it_is_divided(measure, prefix, ranks, nodes, options, shape):
    launcher = [prefix / "bin/wraith-run", "-n", ranks]
    launcher += ["--simulate-nodes", nodes] if nodes > 1 else []
    errors = measure("pme", launcher=launcher, **options)
    assert (errors["rows"], errors["columns"]) == shape
    assert_within(errors, PME_LIMITS)


def test_pme_runs_on_plain_mpi(measure):
    errors = measure("pme", launcher=[*LAUNCHER, "-n", 2])
    assert errors["rows"] == 2
    assert_within(errors, PME_LIMITS)
