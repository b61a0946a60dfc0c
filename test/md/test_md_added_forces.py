"""SMD, constant forces, fields, moving restraints, Colvars and Tcl forces as energy terms."""

import numpy as np
import pytest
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
from small_system import ATOMS, GAS, MASSES, POSITIONS, distance, pdb

CHARGES = np.array([atom[2] for atom in ATOMS])
MARKED = np.isin(np.arange(11), [0, 5, 10])
SHIFTED = POSITIONS + [0.5, -0.25, 0.75]
PUSHES = np.round(np.random.default_rng(4).normal(size=(11, 3)), 3)
FILES = {
    "marked.pdb": pdb(SHIFTED, occupancy=2.0 * MARKED),
    "pushes.pdb": pdb(PUSHES, occupancy=2.0 * MARKED),
    "bias.in": """\
colvar {
  name ends
  distance {
    group1 { atomNameResidueRange C1 1-1
             psfSegID a }
    group2 { atomNumbers 5 }
  }
}
harmonic {
  colvars ends
  centers 2.0
  forceConstant 10.0
}
""",
}

SMD = "SMD on; SMDFile marked.pdb; SMDk 3; SMDk2 1.5; SMDVel 0.002; SMDDir 2 1 -2\n"
CONSTANT = "constantForce on; consForceFile pushes.pdb; consForceScaling 0.5\n"
FIELD = "eFieldOn on; eField 1 -2 0.5\n"
ANCHORED = "constraints on; consref marked.pdb; conskfile marked.pdb\n"
SPRING = """\
tclForces on
tclForcesScript {
    addatom 11
    set pair [addgroup {1 6}]
    proc calcforces {} {
        loadcoords at
        set way [vecsub $at(11) $at($::pair)]
        set stretch [expr {[veclength $way] - 2 - 0.001 * [getstep] * $::moving}]
        addenergy [expr {2 * $stretch**2}]
        addforce $::pair [vecscale [expr {4 * $stretch / [veclength $way]}] $way]
        addforce 11 [vecscale $way [expr {-4 * $stretch / [veclength $way]}]]
    }
}
"""
WELL = """\
tclBC on; tclBCArgs 0.01
tclBCScript {
    wrapmode input
    proc calcforces {step unique k} {
        while {[nextatom]} {
            if {[getid] % 2 == 0} { dropatom; continue }
            set weight [expr {$k * [getmass] + [getcharge]**2}]
            addenergy [expr {$weight * [veclength [getcoord]]**2}]
            addforce [vecscale [expr {-2 * $weight}] [getcoord]]
        }
    }
}
"""


def centre(positions, chosen):
    return np.average(positions[chosen], axis=0, weights=np.array(MASSES)[chosen])


def steering(step):
    """The energy and the force."""
    direction, way = np.array([2, 1, -2]) / 3, centre(POSITIONS - SHIFTED, MARKED)
    lag, across = 0.002 * step - way @ direction, way - (way @ direction) * direction
    return 1.5 * lag**2 + 0.75 * across @ across, 3 * lag * direction - 1.5 * across


def restrained(anchors):
    return 2 * np.sum((POSITIONS - anchors)[MARKED] ** 2)


def turned(points, degrees):
    """About z through (1, 2, 0)."""
    plane = (points[:, 0] + 1j * points[:, 1] - 1 - 2j) * np.exp(1j * np.radians(degrees)) + 1 + 2j
    return np.column_stack([plane.real, plane.imag, points[:, 2]])


DIPOLE = CHARGES @ POSITIONS
WELL_ENERGY = ((0.01 * np.array(MASSES) + CHARGES**2) * (POSITIONS**2).sum(axis=1))[::2].sum()
SPRING_LENGTH = np.linalg.norm(POSITIONS[10] - centre(POSITIONS, [0, 5]))

# The keywords, the column, and the energy at step 100.
TERMS = {
    "SMD": (SMD, "MISC", steering(100)[0]),
    "field": (FIELD, "MISC", -DIPOLE @ [1, -2, 0.5]),
    "alternating": (
        FIELD + "eFieldFreq 2; eFieldPhase 30; timestep 0.01\n",
        "MISC",
        -DIPOLE @ [1, -2, 0.5] * np.cos(2 * np.pi * 0.002 - np.radians(30)),
    ),
    "moving": (
        ANCHORED + "movingConstraints on; movingConsVel 0.002 0 -0.004\n",
        "BOUNDARY",
        restrained(SHIFTED + [0.2, 0, -0.4]),
    ),
    "rotating": (
        ANCHORED + "rotConstraints on; rotConsAxis 0 0 2; rotConsPivot 1 2 0; rotConsVel 0.1\n",
        "BOUNDARY",
        restrained(turned(SHIFTED, 10)),
    ),
    "colvars": ("colvars on; colvarsConfig bias.in\n", "MISC", 5 * (distance(1, 5) - 2) ** 2),
    "tclForces": ("set moving 1\n" + SPRING, "MISC", 2 * (SPRING_LENGTH - 2.1) ** 2),
    "tclBC": (WELL, "BOUNDARY", WELL_ENERGY),
}
STILL = SMD + FIELD + "SMDVel 0; set moving 0\n" + SPRING + WELL + TERMS["colvars"][0]
EVERYTHING = CONSTANT + "".join(
    TERMS[name][0] for name in TERMS if name not in ("alternating", "moving")
)


@pytest.fixture
def added(small):
    def simulate(commands, *args, files=None, **options):
        return small(commands, *args, files={**FILES, **(files or {})}, **options)

    return simulate


@pytest.mark.parametrize("name", TERMS)
def test_energy_forces_and_virial(added, tmp_path, name):
    keywords, title, energy = TERMS[name]

    def simulate(commands):
        return added(f"{keywords}firsttimestep 100\n{commands}")

    assert simulate("run 0").energies[0][title] == pytest.approx(energy, abs=2e-4)
    check_finite_differences(simulate, tmp_path, 1e-3)
    check_virial(simulate, tmp_path)


def test_normalized_field_is_a_voltage_without_a_virial(added, tmp_path):
    keywords = FIELD + "eFieldNormalized yes\n"
    cell = "cellBasisVector1 30 0 0; cellBasisVector2 0 40 0; cellBasisVector3 0 0 50\n"
    misc = added(keywords + cell + "run 0").energies[0]["MISC"]
    assert misc == pytest.approx(-DIPOLE @ [1 / 30, -2 / 40, 0.5 / 50], abs=1e-4)
    plain, charged = (added(cell + extra + "run 0").energies[0] for extra in ("", keywords))
    assert charged["PRESSURE"] == pytest.approx(plain["PRESSURE"], abs=0.01)


def test_smd_lines_have_the_centre_and_the_force_in_piconewtons(added):
    done = added(SMD + "SMDOutputFreq 2; firsttimestep 200; run 5")
    lines = done.numbers("SMD  ")
    assert list(lines[:, 0]) == [200, 202, 204]
    expected = [*centre(POSITIONS, MARKED), *(69.479 * steering(200)[1])]
    assert lines[0, 1:] == pytest.approx(expected, rel=1e-5)
    assert len(done.lines("SMDTITLE: TS   CURRENT_POSITION         FORCE")) == 1


def test_constant_forces_are_scaled_replaced_and_in_the_pressure(added):
    commands = f"{CELL}{CONSTANT}timestep 0.001; outputPressure 1; run 0; output onlyforces a\n"
    commands += (
        "consForceScaling -2; consForceConfig {3 10} {{1 2 3} {0 0 -1}}; output onlyforces b\n"
    )
    done = added(commands + "consForceConfig {} {}; output onlyforces c", files=GAS, ranks=2)
    forces = PUSHES * MARKED[:, None]
    assert done.binary("a.force") == pytest.approx(forces, abs=1e-6)
    assert done.binary("b.force")[[3, 10, 0]] == pytest.approx(
        np.array([[-2, -4, -6], [0, 0, 2], [0, 0, 0]])
    )
    assert not done.binary("c.force").any()
    virial = done.numbers("PRESSURE: ")[0, 1:] * done.energies[0]["VOLUME"] / 6.95e4
    assert virial == pytest.approx((POSITIONS.T @ forces).ravel(), abs=1e-3)
    assert done.energies[0]["MISC"] == 0


def test_minimiser_counts_the_work_of_constant_forces(added):
    done = added(ANCHORED + CONSTANT + "minimize 30", files=GAS)
    assert done.binary("out.coor")[MARKED] == pytest.approx(
        (SHIFTED + PUSHES / 4)[MARKED], abs=1e-3
    )


def test_minimiser_follows_anchors_that_move(added):
    done = added(TERMS["moving"][0] + "minimize 100", files=GAS)
    assert done.binary("out.coor")[MARKED] == pytest.approx(
        SHIFTED[MARKED] + [0.2, 0, -0.4], abs=0.01
    )


@pytest.mark.parametrize("saving", SAVINGS)
def test_files_as_people_save_them(added, saving):
    files = {name: SAVINGS[saving](text) for name, text in FILES.items()}
    commands = SMD + CONSTANT + TERMS["colvars"][0] + "run 0; output onlyforces out"
    expected = added(commands).binary("out.force")
    assert added(commands, files=files).binary("out.force") == pytest.approx(expected)


def test_blank_columns_are_zero(added):
    lines = FILES["marked.pdb"].splitlines()
    short = [line[:54] if line[54:60] == "  0.00" else line[:60] + " " * 6 for line in lines]
    files = {"marked.pdb": "\n".join(short)}
    done = added(
        ANCHORED + "fixedAtoms on; fixedAtomsFile marked.pdb; fixedAtomsCol B", files=files
    )
    assert done.energies[0]["BOUNDARY"] == pytest.approx(restrained(SHIFTED), abs=1e-3)
    assert "column B marks no atom" in done.stdout


def test_energy_is_conserved_as_well_as_without(added):
    def measure(keywords):
        keywords += "seed 1; timestep 0.25; outputEnergies 10\n"
        done = added(keywords + "minimize 100; reinitvels 300; run 3000")
        done.stdout = done.stdout.split("Running")[1]
        return abs(drift(done)), np.ptp(column(done, "MISC"))

    (plain, _), (biased, swing) = measure(""), measure(STILL)
    assert swing > 0.5
    assert biased < plain + 0.001


def test_restart_continues(added):
    check_restart(lambda commands: added(f"{EVERYTHING}timestep 0.5\n{commands}"), 33, 80)


def test_terms_join_the_forces_of_a_gpu(added, gpu):
    on_cpu = end_of(added(EVERYTHING + "run 10", "--gpu", "off"))
    check_same_run(on_cpu, end_of(added(EVERYTHING + "run 10", "--gpu", gpu, timeout=120)))


# Its request changes, it pushes atoms that it has not asked for, and it feeds back forces.
RESTLESS = """\
tclForces on
tclForcesScript {
    enabletotalforces
    addgroup {1 400 700 1300}
    proc calcforces {} {
        loadcoords at; loadtotalforces felt
        foreach {atom place} [array get at] {
            addforce $atom [vecscale -0.2 $place]
            addenergy [expr {0.1 * [veclength $place]**2}]
        }
        foreach {atom force} [array get felt] { addforce $atom [vecscale -0.1 $force] }
        addforce [expr {1 + [getstep] * 51}] {3 0 1}
        if {[getstep] % 7 == 6} { clearconfig }
        for {set i 1} {$i < 1536} {incr i 201} { addatom [expr {$i + 3 * [getstep]}] }
    }
}
"""
SHAPE = """\
colvars on
cv config {
    colvar { name size
             gyration { atoms { atomNumbersRange 1-1200 } } }
    harmonic { colvars size
               centers 10
               targetCenters 9
               targetNumSteps 20
               forceConstant 100 }
}
"""


def test_one_run_on_any_ranks(md, tmp_path):
    def simulate(script, *args, **options):
        return md("--demo", 1536, "--outputName", "out", *args, script=script, **options)

    places = [
        f"{'ATOM':30}{x:8.3f}{y:8.3f}{z:8.3f}" for x, y, z in simulate("run 0").binary("out.coor")
    ]
    (tmp_path / "marked.pdb").write_text(
        "".join(f"{place}{0.1 * (n % 90 == 0):6.2f}\n" for n, place in enumerate(places))
    )
    script = (
        "cutoff 4; switchdist 3; langevin off; seed 1; stepspercycle 10; fullElectFrequency 2\n"
    )
    script += SMD + FIELD + TERMS["rotating"][0] + "constantForce on; consForceFile marked.pdb\n"
    script += RESTLESS + WELL.replace("[getid] % 2 == 0", "[getid] % 49") + SHAPE + "run 13; run 11"
    alone = end_of(simulate(script))
    assert alone[0]["MISC"] > 100
    for layout in [*LAYOUTS.values(), {"ranks": 2, "plain": True}]:
        shared = simulate(script, **layout)
        assert "PATCH GRID IS 1 BY 1 BY 1" not in shared.stdout
        check_same_run(alone, end_of(shared))
    check_same_run(alone, end_of(simulate(script, "--threads", 2)))


BAD_SCRIPTS = {
    SMD + "SMDDir 0 0 0": "SMDDir has no length",
    SMD + "SMDFile small.pdb": "small.pdb: SMD has no atom to steer",
    SMD + "SMDFile bias.in": "the PDB file has 0 atoms",
    "SMDk -1; SMDOutputFreq 0\n" + SMD: "SMDOutputFreq must be",
    "eFieldOn on": "needs `eField`",
    FIELD + "eFieldNormalized on": "needs a periodic cell",
    TERMS["moving"][0] + "rotConstraints on": "are both on",
    "consForceConfig 1 {{1 1 1}}": "needs `constantForce on`",
    CONSTANT + "consForceConfig 11 {{1 1 1}}": "11 is not an atom",
    CONSTANT + "consForceConfig {1 2} {{1 1 1}}": "a list of as many forces",
}


@pytest.mark.parametrize("script", BAD_SCRIPTS, ids=range(len(BAD_SCRIPTS)))
def test_mistake_is_explained(added, script):
    assert BAD_SCRIPTS[script] in added(script, check=False).error
