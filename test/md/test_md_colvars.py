"""The Colvars module on its own, through colvars/driver.c: values, forces, biases and files."""

from dataclasses import dataclass

import numpy as np
import pytest
from colvars_inputs import (
    ATOMS,
    EVERYTHING,
    FILES,
    MASS,
    POSITIONS,
    REFERENCE,
    SOURCES,
    colvar,
    listed,
)
from launch import MPICC, REPO, run

NO_CELL = np.zeros((4, 3))
SKEWED = np.array([[9.0, 0, 0], [4, 8, 0], [-3, 2, 10], [1, -2, 3]])
A, B, C, D, FIT = (np.arange(*ends) for ends in [(0, 3), (3, 7), (7, 9), (9, 14), (12, 22)])


@dataclass
class Outcome:
    lines: list
    energy: np.ndarray
    virial: np.ndarray
    forces: np.ndarray
    trajectory: str

    @property
    def problems(self):
        return [line[len("problem ") :] for line in self.lines if line.startswith("problem ")]

    def column(self, name):
        rows = [line.split() for line in self.trajectory.splitlines()]
        return np.array([float(row[rows[0].index(name) - 1]) for row in rows if row[0] != "#"])


@pytest.fixture(scope="module")
def driver(wraith_md, tmp_path_factory):
    executable = tmp_path_factory.mktemp("colvars") / "driver"
    flags = ["-std=c11", "-D_GNU_SOURCE", f"-I{REPO}/src", f"-I{REPO}/include"]
    run(
        [MPICC, *flags, *SOURCES, REPO / "test/md/colvars/driver.c", "-o", executable, "-lz", "-lm"]
    )
    return executable


@pytest.fixture
def drive(driver, tmp_path):
    """drive(configuration, *commands) reads bias.in, then obeys the commands or runs `frames`."""
    for name, content in FILES.items():
        (tmp_path / name).write_text(content)

    def obey(configuration, *commands, frames=(POSITIONS,), cells=NO_CELL, refused=False):
        if isinstance(configuration, str):
            configuration = f"colvarsTrajFrequency 1\n{configuration}".encode()
        (tmp_path / "bias.in").write_bytes(configuration)
        cells = np.broadcast_to(cells, (len(frames), 4, 3))
        np.concatenate([cells, frames], axis=1).tofile(tmp_path / "frames")
        done = run([driver, "file", "bias.in", *(commands or ["run", "frames"])], cwd=tmp_path)
        assert ("refused" in done.stdout) == refused, done.stdout
        results = np.fromfile(tmp_path / "results.bin").reshape(-1, 10 + 3 * ATOMS)
        return Outcome(
            done.stdout.splitlines(),
            results[:, 0],
            results[:, 1:10].reshape(-1, 3, 3),
            results[:, 10:].reshape(-1, ATOMS, 3),
            (tmp_path / "out.colvars.traj").read_text(),
        )

    return obey


def group(keyword, atoms, more=""):
    return f"{keyword} {{\n atomNumbers {' '.join(str(atom + 1) for atom in atoms)}\n {more}\n}}\n"


def groups(*lists):
    return "".join(group(f"group{index + 1}", atoms) for index, atoms in enumerate(lists))


def center(atoms, positions=POSITIONS):
    return np.average(positions[atoms], axis=0, weights=MASS[atoms])


def unit(vector):
    return vector / np.linalg.norm(vector)


def fitted(atoms, reference=REFERENCE, translate=True):
    """All positions after Kabsch's fit of some."""
    own, target = POSITIONS[atoms].mean(axis=0), reference[atoms].mean(axis=0)
    left, _, right = np.linalg.svd((POSITIONS[atoms] - own).T @ (reference[atoms] - target))
    rotation = left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right
    return (POSITIONS - own) @ rotation + target if translate else POSITIONS @ rotation


def root_mean_square(vectors):
    return np.sqrt((vectors**2).sum(axis=1).mean())


def across(vector, axis):
    return vector - (vector @ unit(axis)) * unit(axis)


def degrees_between(a, b):
    return np.degrees(np.arccos(unit(a) @ unit(b)))


def torsion(a, b, c, d):
    near, far = across(a - b, c - b), across(d - c, c - b)
    return degrees_between(near, far) * np.sign(np.cross(near, far) @ (c - b))


AB = center(A) - center(B)
MAIN_REF = group("main", A) + group("ref", B)
DUMMY = "ref { dummyAtom (1, -2, 0.5) }\n"
FROM_PDB = "refPositionsFile marks.pdb\n"
FRAME = f"centerToReference on\nrotateToReference on\n{group('fittingGroup', FIT)}{FROM_PDB}"
OLD_FRAME = FRAME.replace("ToRef", "Ref").replace("fittingGroup", "refPositionsGroup")
MIRRORED = POSITIONS * [1, 1, -1]
SHUFFLED = FIT[[3, 0, 9, 1, 2, 8, 7, 4, 6, 5]]
RMSD = root_mean_square((fitted(FIT) - REFERENCE)[FIT])
PHI = torsion(*map(center, [A, B, C, D]))

COMPONENTS = {
    "distance": ("distance", groups(A, B), np.linalg.norm(AB)),
    "z": ("distanceZ", MAIN_REF, AB[2]),
    "z-dummy": ("distanceZ", group("main", A) + DUMMY, center(A)[2] - 0.5),
    "z-axis": ("distanceZ", MAIN_REF + "axis (1, 2, 2)", AB @ [1, 2, 2] / 3),
    "z-period": ("distanceZ", MAIN_REF + "period 2\nwrapAround 11", AB[2] % 2 + 10),
    "z-ref2": (
        "distanceZ",
        MAIN_REF + group("ref2", C),
        (center(A) - (center(B) + center(C)) / 2) @ unit(center(C) - center(B)),
    ),
    "xy": ("distanceXY", MAIN_REF, np.linalg.norm(AB[:2])),
    "xy-ref2": (
        "distanceXY",
        MAIN_REF + group("ref2", C),
        np.linalg.norm(across(AB, center(C) - center(B))),
    ),
    "angle": ("angle", groups(A, B, C), degrees_between(AB, center(C) - center(B))),
    "dihedral": ("dihedral", groups(A, B, C, D), PHI),
    "dihedral-wrapped": ("dihedral", groups(A, B, C, D) + "wrapAround 540", PHI % 360 + 360),
    "power": (
        "distance",
        groups(A, B) + "componentCoeff -3\ncomponentExp -2",
        -3 / (AB @ AB),
    ),
    "gyration": (
        "gyration",
        group("atoms", D),
        root_mean_square(POSITIONS[D] - POSITIONS[D].mean(axis=0)),
    ),
    "rmsd": ("rmsd", group("atoms", FIT) + FROM_PDB, RMSD),
    "rmsd-marked": (
        "rmsd",
        group("atoms", SHUFFLED) + FROM_PDB + "refPositionsCol B\nrefPositionsColValue 2",
        RMSD,
    ),
    "rmsd-xyz": ("rmsd", group("atoms", SHUFFLED) + "refPositionsFile fit.xyz", RMSD),
    "rmsd-listed": ("rmsd", group("atoms", SHUFFLED) + listed(REFERENCE[SHUFFLED]), RMSD),
    "rmsd-mirrored": (
        "rmsd",
        group("atoms", FIT) + listed(MIRRORED[FIT]),
        root_mean_square((fitted(FIT, MIRRORED) - MIRRORED)[FIT]),
    ),
    "rmsd-unfitted": (
        "rmsd",
        group("atoms", D, "centerReference off\nrotateReference off") + FROM_PDB,
        root_mean_square((POSITIONS - REFERENCE)[D]),
    ),
    "rmsd-in-frame": (
        "rmsd",
        group("atoms", D, FRAME) + FROM_PDB,
        root_mean_square((fitted(FIT) - REFERENCE)[D]),
    ),
    "z-in-frame": (
        "distanceZ",
        group("main", A, OLD_FRAME) + DUMMY,
        center(A, fitted(FIT))[2] - 0.5,
    ),
    "z-rotated": (
        "distanceZ",
        group("main", D, "rotateToReference on\n" + FROM_PDB) + DUMMY,
        center(D, fitted(D, translate=False))[2] - 0.5,
    ),
    "z-centred": (
        "distanceZ",
        group("main", A, f"centerReference\n{group('fittingGroup', C)}refPositions (0,0,4)")
        + DUMMY,
        center(A)[2] - POSITIONS[C, 2].mean() + 3.5,
    ),
    "z-to-origin": (
        "distanceZ",
        group("main", A, FRAME + "centerToOrigin on") + DUMMY,
        center(A, fitted(FIT))[2] - REFERENCE[FIT, 2].mean() - 0.5,
    ),
}


def harmonic(settings, name="x"):
    return f"harmonic {{\n colvars {name}\n {settings}\n}}\n"


@pytest.mark.parametrize("case", COMPONENTS)
def test_value_forces_and_virial(drive, case):
    kind, body, expected = COMPONENTS[case]
    text = colvar("x", kind, body, "width 0.5")
    text += harmonic(f"centers {expected - 0.25}\nforceConstant 3")
    outcome = drive(text)
    assert outcome.column("x") == pytest.approx([expected], abs=1e-9)
    assert outcome.energy == pytest.approx([0.375])

    step = 1e-6
    moves = step * np.eye(3 * ATOMS).reshape(-1, ATOMS, 3)
    frames, cells = [POSITIONS, *(POSITIONS + moves), *(POSITIONS - moves)], [SKEWED]
    cells *= len(frames)
    for strain in step * np.concatenate([np.eye(9), -np.eye(9)]).reshape(-1, 3, 3):
        frames.append(POSITIONS + (POSITIONS - SKEWED[3]) @ strain)
        cells.append(np.vstack([SKEWED[:3] + SKEWED[:3] @ strain, SKEWED[3]]))
    outcome = drive(text, "try", "frames", frames=frames, cells=np.array(cells))
    for ours, energies in [
        (outcome.forces[0], outcome.energy[1:-18]),
        (outcome.virial[0], outcome.energy[-18:]),
    ]:
        plus, minus = energies.reshape(2, -1)
        assert abs(ours).max() > 1e-3
        assert ours.ravel() == pytest.approx(
            (minus - plus) / (2 * step), abs=2e-6 * abs(ours).max()
        )


def test_nearest_image_is_the_shortest_in_a_skewed_cell(drive):
    frames = np.random.default_rng(3).uniform(-12, 12, (100, ATOMS, 3))
    pair = groups([0], [1])
    text = colvar("x", "distance", pair) + colvar("plain", "distance", pair + "forceNoPBC yes")
    outcome = drive(text, frames=frames, cells=SKEWED)
    shifts = (np.indices((13, 13, 13)).reshape(3, -1).T - 6) @ SKEWED[:3]
    plain = frames[:, 1] - frames[:, 0]
    assert outcome.column("plain") == pytest.approx(np.linalg.norm(plain, axis=1))
    assert outcome.column("x") == pytest.approx(
        np.linalg.norm(plain[:, None] + shifts, axis=2).min(1)
    )


def test_components_and_biases_add_up(drive):
    second = f"distanceZ {{\n{MAIN_REF}componentCoeff -2\n}}"
    text = colvar("x", "distance", groups(A, B), second + "\noutputAppliedForce on")
    text += colvar("y", "dihedral", groups(A, B, C, D), "width 10")
    text += harmonic(f"centers 1 {PHI + 340}\nforceConstant 2", "x y") + harmonic("centers 0")
    x = np.linalg.norm(AB) - 2 * AB[2]
    outcome = drive(text)
    assert outcome.energy == pytest.approx([(x - 1) ** 2 + 4 + x**2 / 2])
    assert outcome.column("fa_x") == pytest.approx([-2 * (x - 1) - x])


@pytest.mark.parametrize(
    "kind, body",
    [
        ("distance", groups([0], [0])),
        ("angle", groups([0], [1], [0])),
        ("dihedral", groups([0], [1], [0], [1])),
        ("gyration", group("atoms", [0])),
        ("rmsd", group("atoms", FIT) + listed(POSITIONS[FIT])),
    ],
)
def test_no_force_where_there_is_no_gradient(drive, kind, body):
    outcome = drive(colvar("x", kind, body) + harmonic("centers 1"))
    assert outcome.energy == pytest.approx([0.5])
    assert not outcome.forces.any()


@pytest.mark.parametrize(
    "switch, moved", [("", [*A, *FIT]), ("enableFitGradients no", A), ("enableForces no", [])]
)
def test_forces_can_be_withheld(drive, switch, moved):
    text = colvar("x", "distanceZ", group("main", A, FRAME + switch) + DUMMY)
    forces = drive(text + harmonic("centers 30")).forces[0]
    assert list(np.flatnonzero(forces.any(axis=1))) == list(moved)


@pytest.mark.parametrize(
    "selection, atoms",
    [
        ("atomNumbers 5 2 5\natomNumbers {\n 9\n 1\n}", [1, 2, 5, 9]),
        ("atomNumbersRange 3-5\natomNumbersRange { 5 - 6 }", [3, 4, 5, 6]),
        ("psfSegID A B\natomNameResidueRange CA 1-2\natomNameResidueRange N 4-4", [2, 6, 13]),
        ("atomsFile marks.pdb\natomsCol B\natomsColValue 1.0", A + 1),
        ("atomsFile marks.pdb\natomsCol beta", [*A + 1, *FIT + 1]),
        ("indexGroup Second", [4, 5, 20]),
        ("atomsOfGroup earlier\natomNumbers 1", [1, 8, 9]),
    ],
)
def test_atom_selections(drive, selection, atoms):
    text = "indexFile index.ndx\n" + colvar("first", "gyration", group("atoms", C, "name earlier"))
    text += colvar("x", "distanceZ", f"main {{\n{selection}\n}}\n{DUMMY}")
    outcome = drive(text, "atoms", "run", "frames")
    assert outcome.lines == ["atoms " + " ".join(map(str, sorted({*atoms, *C + 1})))]
    assert outcome.column("x") == pytest.approx([center(np.array(atoms) - 1)[2] - 0.5])


def height(settings="", component=""):
    """The colvar x, which is the height of the first atom."""
    body = f"main {{ atomNumbers 1 }}\nref {{ dummyAtom (0, 0, 0) }}\n{component}"
    return colvar("x", "distanceZ", body, settings)


def at_heights(heights):
    return np.array(heights, float)[:, None, None] * np.ones((ATOMS, 3))


def walls(settings):
    return f"harmonicWalls {{\n colvars x\n {settings}\n}}\n"


@pytest.mark.parametrize(
    "text, energies",
    [
        (height() + walls("lowerWalls -1\nupperWalls 2\nforceConstant 2"), [4, 0, 1]),
        (height("width 2") + walls("upperWalls 2\nupperWallConstant 8"), [0, 0, 1]),
        (height() + walls("lowerWalls -1\nupperWalls 2\nlowerWallConstant 6"), [12, 0, 0.5]),
        (height("width 0.1\nlowerWall -1\nlowerWallConstant 2"), [4, 0, 0]),
        (height("lowerBoundary 1\nupperBoundary 2\nupperWallConstant 2"), [0, 0, 1]),
        (height("", "period 10") + walls("lowerWalls 9.5\nupperWalls 12.5"), [3.125, 0, 0.125]),
    ],
)
def test_walls(drive, text, energies):
    outcome = drive(text, frames=at_heights([-3, 0, 3]))
    assert outcome.energy == pytest.approx(energies)
    assert list(np.sign(outcome.forces[:, 0, 2])) == list(np.sign(energies) * [1, 0, -1])


STEPS = np.arange(13)
HEIGHTS = 5 + 0.1 * np.sin(STEPS)
LAMBDA = np.minimum(STEPS / 8, 1)
STAGE = np.minimum(STEPS // 3, 3)
SMOOTH = "targetNumSteps 8\noutputAccumulatedWork on\n"
STAGED = "targetNumSteps 3\ntargetNumStages 3\n"
AT_ONE = "centers 1\nforceConstant 2\n"

# The bias, and its centre and force constant at each step.
MOVES = {
    "centers": (harmonic(AT_ONE + SMOOTH + "targetCenters 4"), 1 + 3 * LAMBDA, 2),
    "centers-staged": (harmonic(AT_ONE + STAGED + "targetCenters 4"), 1 + STAGE, 2),
    "constant": (
        harmonic(AT_ONE + SMOOTH + "targetForceConstant 7\ntargetForceExponent 2"),
        1,
        2 + 5 * LAMBDA**2,
    ),
    "constant-staged": (harmonic(AT_ONE + STAGED + "targetForceConstant 8"), 1, 2 + 2 * STAGE),
    "schedule": (
        harmonic(AT_ONE + "targetForceConstant 3\ntargetNumSteps 3\nlambdaSchedule 1 0.7 0.1 0"),
        1,
        2 + np.array([1, 0.7, 0.1, 0])[STAGE],
    ),
    "decoupling": (harmonic(AT_ONE + SMOOTH + "decoupling on"), 1, 2 - 2 * LAMBDA),
    "wall": (walls("upperWalls 1\ntargetUpperWalls 4\ntargetNumSteps 8"), 1 + 3 * LAMBDA, 1),
    "wall-constant": (
        walls(SMOOTH + "lowerWalls 0\nupperWalls 1\nforceConstant 0\ntargetForceConstant 3"),
        1,
        3 * LAMBDA,
    ),
}


@pytest.mark.parametrize("case", MOVES)
def test_moving_bias_and_its_restart(drive, tmp_path, case):
    bias, centers, k = MOVES[case]
    text = height("outputVelocity on") + bias.replace("{", "{\n name b\n outputEnergy on")
    whole = drive(text, "timestep", "2", "run", "frames", "save", "end", frames=at_heights(HEIGHTS))
    centers, k = np.broadcast_arrays(centers, k, STEPS)[:2]
    away = HEIGHTS - centers
    assert whole.column("E_b") == pytest.approx(k / 2 * away**2)
    assert whole.column("v_x") == pytest.approx([0, *np.diff(HEIGHTS) / 2])
    assert any("dA/dlambda" in line for line in whole.lines) == (
        case in ["constant-staged", "schedule"]
    )
    if SMOOTH in bias:
        work = -(k * away)[1:] * np.diff(centers) + away[1:] ** 2 / 2 * np.diff(k)
        assert whole.column("W_b") == pytest.approx([0, *np.cumsum(work)])

    for cut in 3, 5, 10:
        first = ["timestep", "2", "run", "frames", "save", "cut.colvars.state"]
        drive(text, *first, frames=at_heights(HEIGHTS[: cut + 1]))
        second = ["timestep", "2", "load", "cut", "run", "frames", "save", "again"]
        rest = drive(text, *second, frames=at_heights(HEIGHTS[cut:]))
        assert rest.trajectory.splitlines()[1:] == whole.trajectory.splitlines()[1 + cut :]
        assert np.array_equal(rest.forces, whole.forces[cut:])
        assert (tmp_path / "again").read_text() == (tmp_path / "end").read_text()


def test_a_step_that_is_evaluated_again_does_no_more_work(drive, tmp_path):
    text = height() + MOVES["centers"][0]
    np.concatenate([[NO_CELL] * 2, at_heights([9, 5])], axis=1).tofile(tmp_path / "trials")
    commands = ["run", "frames", "try", "trials", "run", "frames"]
    work = drive(text, *commands, frames=at_heights([5] * 3)).column("W_harmonic1")
    assert work == pytest.approx(
        drive(text, frames=at_heights([5] * 5)).column("W_harmonic1")[[0, 1, 2, 2, 3, 4]]
    )


def test_a_centre_moves_through_the_period(drive):
    move = "centers 4\ntargetCenters 8\noutputCenters on\n" + SMOOTH
    outcome = drive(height("", "period 10") + harmonic(move), frames=at_heights([6] * 9))
    centers = 4 + STEPS[:9] / 2
    assert outcome.column("x0_x") == pytest.approx((centers + 5) % 10 - 5)
    assert outcome.column("W_harmonic1")[-1] == pytest.approx(sum(centers[1:] - 6) / 2)


def test_configurations_in_turn(drive):
    later = harmonic("centers 0\ntargetCenters 2\ntargetNumSteps 2\nname late")
    broken = colvar("y", "gyration", group("atoms", D)) + harmonic("centers a", "y")
    commands = ["run", "frames", "text", broken, "atoms", "text", later, "run", "frames"]
    commands += ["delete", "late", "run", "frames", "value", "x"]
    outcome = drive(height(), *commands, frames=at_heights([2] * 3), refused=True)
    assert outcome.lines[-2:] == ["atoms 1", "value 2"]
    assert outcome.energy == pytest.approx([0, 0, 0, 2, 0.5, 0, 0, 0, 0])
    assert outcome.trajectory.count("#") == 3


def test_total_force_keeps_its_column(drive):
    outcome = drive(
        height("outputTotalForce on\noutputAppliedForce on") + harmonic("centers 3"),
        frames=at_heights([1]),
    )
    assert outcome.trajectory.split() == [
        "#",
        "step",
        "x",
        "ft_x",
        "fa_x",
        "0",
        f"{1:.14e}",
        "nan",
        f"{2:.14e}",
    ]
    assert outcome.lines[0].startswith("Warning: the total force on colvar x is not computed.")


def test_layout_of_the_files(drive, tmp_path):
    move = "centers 1\ntargetCenters 3\noutputCenters on\noutputEnergy on\n" + SMOOTH
    text = "colvarsTrajFrequency 2\ncolvarsRestartFrequency 3\n"
    text += height("outputAppliedForce on\nupperWall 9\nupperWallConstant 1") + harmonic(move)
    commands = ["step", "3", "run", "frames", "save", "state"]
    outcome = drive(text.encode(), *commands, frames=at_heights([2] * 4))
    assert outcome.lines == ["state due at 6"]
    assert outcome.trajectory.splitlines() == [
        f"# step         {'x':22}{'fa_x':23}{'E_harmonic1':22}{'x0_x':22}{'W_harmonic1':22}",
        "           4    2.00000000000000e+00  0.00000000000000e+00   0.00000000000000e+00"
        "  2.00000000000000e+00  0.00000000000000e+00 ",
        "           6    2.00000000000000e+00  5.00000000000000e-01   1.25000000000000e-01"
        "  2.50000000000000e+00  1.87500000000000e-01 ",
    ]
    assert " ".join((tmp_path / "state").read_text().split()) == (
        "configuration { step 6 dt 1.000000e+00 version 2025-08-30 } "
        "colvar { name x x 2.0000000000000000e+00 } "
        "restraint { configuration { step 6 name harmonic1 firstStep 0 "
        "centers 2.5000000000000000e+00 accumulatedWork 1.8750000000000000e-01 } } "
        "restraint { configuration { step 6 name xw } }"
    )


OLD_STATE = """configuration {
  step 500
  dt 2.000000e+00
}
colvar {
  name x
  x 5.1
}
metadynamics { configuration { name other } }
harmonic {
  configuration {
    name harmonic1
    centers 3.5
    accumulatedWork -7
  }
}
"""


def test_state_of_an_older_colvars(drive, tmp_path):
    (tmp_path / "old.colvars.state").write_text(OLD_STATE)
    commands = ["load", "old.colvars.state", "run", "frames"]
    outcome = drive(height() + MOVES["centers"][0], *commands, frames=at_heights([5, 5]))
    assert list(outcome.column("step")) == [500, 501]
    assert list(outcome.column("W_harmonic1")) == [-7, -7]
    assert list(outcome.energy) == [2.25, 2.25]


@pytest.mark.parametrize(
    "old, new, message, step",
    [
        ("x 5.1", "x 5.6", "the colvar x is 5, but its state file has 5.6.", 500),
        ("centers 3.5", "centers 1 2", "old:13: centers needs 1 number, but has 2.", 0),
        ("centers 3.5", "", "old:11: harmonic1 moves its centers, but did not", 0),
        ("  }\n}\n", "", "old:10: the block that begins here lacks a '}'.", 0),
        ("dt", "units gromacs\ndt", "old:3: units is 'gromacs'.", 0),
        (OLD_STATE, "", "old: this is not a state file", 0),
    ],
)
def test_bad_state(drive, tmp_path, old, new, message, step):
    (tmp_path / "old").write_text(OLD_STATE.replace(old, new))
    commands = ["load", "old", "run", "frames"]
    outcome = drive(height() + MOVES["centers"][0], *commands, frames=at_heights([5]), refused=True)
    assert outcome.lines[-1].startswith("refused " + message)
    assert list(outcome.column("step")) == [step]


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\n", " ;# a } remark\n\n").replace(" ", "\t").rstrip(),
        lambda text: text.replace(" {", "\n{").replace(" ", "\u00a0"),
        lambda text: text.replace(" {\n", "{").replace("\n}", "}"),
        lambda text: text.replace("colvar", "COLVAR")
        .replace("atom", "Atom")
        .replace(" on", " Yes"),
    ],
)
def test_files_as_people_save_them(drive, tmp_path, resave):
    plain = drive(EVERYTHING.encode())
    assert plain.energy[0] > 0
    for name, content in FILES.items():
        (tmp_path / name).write_bytes(content.replace("\n", "\r\n").encode("utf-8-sig"))
    assert drive(resave(EVERYTHING).encode()).trajectory == plain.trajectory
    assert drive(b"", "text", resave(EVERYTHING), "run", "frames").trajectory == plain.trajectory


def atoms_of(selection):
    return colvar("x", "gyration", f"atoms {{ {selection} }}")


PROBLEMS = [
    (height() + "abf { colvars x }", "Colvars' abf is not supported."),
    (height() + "metadynamics { colvars x }", "Colvars' metadynamics is not supported."),
    (
        colvar("x", "distanceVec", "") + harmonic("centers (1, 0, 0)"),
        "distanceVec is not supported.",
    ),
    (height("extendedLagrangian on\nextendedTemp 300"), "extendedLagrangian is not supported."),
    (height("runAve yes"), "runAve is not supported."),
    (height("timeStepFactor 2"), "timeStepFactor is not supported."),
    (height("width 0"), "bias.in:4: width is '0'. It must be a positive number."),
    (height("width 1\nWidth 2"), "bias.in:5: Width is given again, after line 4."),
    (height("outputValue maybe"), "It must be on or off."),
    (height("lowerWall 1"), "lowerWall needs lowerWallConstant."),
    (height("", "axis (0, 0, 0)"), "the axis has no length."),
    (height("", "wrapAround 3"), "wrapAround needs a period."),
    (height() * 2, "another colvar is named x."),
    (height() + "}", "this '}' closes nothing."),
    ("colvar {\n name x\n", "bias.in:2: the block that begins here lacks a '}'."),
    ("colvar { name x }", "the colvar has no component."),
    (colvar("x", "distance", groups(A)), "distance needs group2."),
    (colvar("x", "rmsd", group("atoms", A)), "rmsd needs one of refPositions and"),
    (colvar("x", "rmsd", group("atoms", A) + listed(REFERENCE[C])), "needs 9 numbers, but has 6."),
    (
        colvar("x", "rmsd", group("atoms", A) + FROM_PDB + "refPositionsCol B"),
        "marks.pdb gives 13 positions, but the group has 3 atoms.",
    ),
    (atoms_of("atomNumbers 25"), "has atom 25, but the structure's atoms are 1 to 24."),
    (atoms_of("atomNumbers 1-5"), "'1-5' in atomNumbers is not an atom's number."),
    (atoms_of("atomNumbersRange 5-2"), "needs a rising range"),
    (atoms_of("atomNameResidueRange CA 1-2"), "no atom CA in residue 1 of segment MAIN."),
    (atoms_of("atomsFile absent.pdb\natomsCol B"), "cannot open absent.pdb"),
    (atoms_of("atomsFile marks.pdb\natomsCol B\natomsColValue 7"), "atoms has no atoms."),
    (atoms_of("indexGroup absent"), "no indexFile has a group named 'absent'."),
    (height() + harmonic("centers 1", "X"), "there is no colvar named 'X'."),
    (height() + harmonic("centers 1,5"), "centers needs 1 number, but has 2."),
    (height() + harmonic("centers 1\nforceConstant $fc"), "forceConstant is '$fc'."),
    (height() + harmonic("centers 1\ntargetCenters 2"), "a moving bias needs targetNumSteps."),
    (height() + walls("lowerWalls 2\nupperWalls 1"), "must be above the lower one."),
    (height("", "period 5") + walls("lowerWalls 2"), "x is periodic, so it needs both walls."),
    ("".join(height().replace("name x", f"name x{i}") for i in range(10001)), "than 10000 colvars"),
]


@pytest.mark.parametrize("text, message", PROBLEMS, ids=[message for _, message in PROBLEMS])
def test_one_cause_gives_one_problem(drive, text, message):
    (problem,) = drive(text, "atoms", refused=True).problems
    assert problem.startswith("bias.in:")
    assert message in problem


def test_all_problems_are_listed(drive):
    text = "abf { colvars x }\n" + atoms_of("atomNumbers 0") + harmonic("centres 1")
    outcome = drive(text, "atoms", refused=True)
    assert [problem.split(":")[1] for problem in outcome.problems] == ["2", "7", "10", "12"]
    assert outcome.problems[-1] == "bias.in:12: 'centres' is not a keyword of harmonic."
    assert outcome.lines[-2:] == ["refused " + outcome.problems[0], "atoms"]
