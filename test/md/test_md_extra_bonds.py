"""extraBonds: each kind of term, at any distance and on any number of ranks."""

import numpy as np
import pytest
import small_system
from md_checks import (
    LAYOUTS,
    SAVINGS,
    check_energies,
    check_finite_differences,
    check_restart,
    check_same_run,
    check_virial,
    drift,
    end_of,
)
from small_system import angle, distance, torsion

EXTRA = "extraBonds yes\nextraBondsFile extra.txt\n"
TERMS = """\
# Atoms count from 0.
BOND 0 10 10.0 2.0
WALL 0 7 3.0 1.0 4.0  # too long
WALL 1 7 4.0 6.0 9.0
WALL 2 7 5.0 0.0 9.0
ANGLE 0 7 10 20.0 100.0
DIHEDRAL 0 2 7 10 5.0 -170.0
DIHEDRAL 0 2 7 4 1.5 3 40.0
IMPROPER 10 1 8 4 7.0 35.0
"""


def harmonic(k, value, degrees):
    return k * ((value - np.radians(degrees) + np.pi) % (2 * np.pi) - np.pi) ** 2


def expected(cosine=True):
    energies = small_system.energies()
    energies["BOND"] += 10 * (distance(1, 11) - 2) ** 2
    energies["BOND"] += 3 * (distance(1, 8) - 4) ** 2 + 4 * (distance(2, 8) - 6) ** 2
    measure = np.cos if cosine else float
    energies["ANGLE"] += 20 * (measure(angle(1, 8, 11)) - measure(np.radians(100))) ** 2
    energies["DIHED"] += harmonic(5, torsion(1, 3, 8, 11), -170)
    energies["DIHED"] += 1.5 * (1 + np.cos(3 * torsion(1, 3, 8, 5) - np.radians(40)))
    energies["IMPRP"] += harmonic(7, torsion(11, 2, 9, 5), 35)
    return energies


@pytest.fixture
def extra(small):
    return lambda commands, text=TERMS, *args, **options: small(
        EXTRA + commands, *args, files={"extra.txt": text}, **options
    )


@pytest.mark.parametrize("keyword", ["", "extraBondsCosAngles on", "extraBondsCosAngles off"])
def test_terms_have_their_energies_and_exclude_nothing(extra, keyword):
    done = extra(f"{keyword}\nrun 0")
    check_energies(done, expected(cosine="off" not in keyword))
    assert ("harmonic in their cosine" in done.stdout) == (not keyword)


@pytest.mark.parametrize("saving", SAVINGS)
def test_several_files_as_people_save_them(small, saving):
    first, second = TERMS.split("ANGLE")
    texts = {"extra.txt": first, "more.txt": "ANGLE" + second, "empty.txt": ""}
    files = {name: SAVINGS[saving](text) for name, text in texts.items()}
    commands = EXTRA + "extraBondsFile more.txt\nextraBondsFile empty.txt\nrun 0"
    check_energies(small(commands, files=files), expected())


@pytest.mark.parametrize(("text", "count"), [("# none\n", 1), ("bond 0 1 0 1\n", 0)])
def test_file_without_a_term_is_warned_of(small, text, count):
    done = small("extraBonds on; extraBondsFile extra.txt", files={"extra.txt": text})
    assert done.lines("Warning: ") == ["extra.txt has no extra bonded term."] * count


def test_file_is_not_read_while_the_feature_is_off(small):
    check_energies(small("extraBonds no\nextraBondsFile absent\nrun 0"), small_system.energies())


@pytest.mark.parametrize("cosine", ["on", "off"])
def test_forces_and_virial_are_the_energys_slopes(extra, tmp_path, cosine):
    def simulate(commands):
        return extra(f"extraBondsCosAngles {cosine}\n{commands}")

    check_finite_differences(simulate, tmp_path, 1e-3)
    check_virial(simulate, tmp_path)


def test_terms_among_fixed_atoms_are_left_out(small):
    files = {"extra.txt": TERMS, "small.pdb": small_system.pdb(occupancy=1)}
    assert small(EXTRA + "fixedAtoms on\nrun 0", files=files).energies[0]["POTENTIAL"] == 0


@pytest.fixture
def tied_water(md, tmp_path):
    """Water in which terms join oxygens all over the cell."""
    chains = 3 * np.random.default_rng(2).permutation(512)[:160].reshape(40, 4)
    lines = [
        f"bond {a} {b} 0.02 12\nangle {a} {b} {c} 2 90\ndihedral {a} {b} {c} {d} 0.3 2 30\n"
        for a, b, c, d in chains
    ]
    (tmp_path / "extra.txt").write_text("".join(lines))
    prologue = EXTRA + "cutoff 4; switchdist 3; langevin off; seed 1; stepspercycle 10\n"
    return lambda commands, *args, **options: md(
        "--demo", 1536, "--outputName", "out", *args, script=prologue + commands, **options
    )


def test_distant_atoms_give_one_run_on_any_ranks(tied_water):
    commands = "minimize 3; reinitvels 300; run 24"
    alone = tied_water(commands)
    assert alone.energies[-1]["BOND"] > 10
    alone = end_of(alone)
    for layout in [*LAYOUTS.values(), {"ranks": 2, "plain": True}]:
        shared = tied_water(commands, **layout)
        assert "PATCH GRID IS 1 BY 1 BY 1" not in shared.stdout
        check_same_run(alone, end_of(shared))
    check_same_run(alone, end_of(tied_water(commands, "--threads", 2)))


def test_terms_join_the_forces_of_a_gpu(extra, gpu):
    on_cpu = end_of(extra("run 10", TERMS, "--gpu", "off"))
    check_same_run(on_cpu, end_of(extra("run 10", TERMS, "--gpu", gpu, timeout=120)))


def test_restart_continues(extra):
    check_restart(lambda commands: extra(f"timestep 0.5\n{commands}"), 33, 80)


def test_energy_is_conserved(extra):
    """With many other seeds three atoms of a torsion line up, where its force has no bound."""
    done = extra("seed 35; timestep 0.25; outputEnergies 10; minimize 50; reinitvels 300; run 4000")
    done.stdout = done.stdout.split("Running")[1]
    assert abs(drift(done)) < 0.01


BAD_LINES = {
    "bond 0 11 1 1": "extra.txt:2: '11' is not an atom. Here they count from 0 to 10",
    "bond 0 1 1": "after 'bond' there must be two atoms, force constant and length",
    "angle 0 1 0 1 90": "the term has atom 0 twice",
    "wall 0 1 1 3 2": "the upper wall, 2, is below the lower, 3",
    "dihedral 0 1 2 3 $FC 60": "'$FC' is not a number",
    "dihedral 0 1 2 3 1 1.5 60": "the multiplicity is 1.5",
    "spring 0 1 1 1": "'spring' is not bond, wall",
}


@pytest.mark.parametrize("line", BAD_LINES)
def test_bad_line_is_named(extra, line):
    ranks = 2 if line.startswith("spring") else None
    assert BAD_LINES[line] in extra("run 0", f"\n{line}\n", ranks=ranks, check=False).error
