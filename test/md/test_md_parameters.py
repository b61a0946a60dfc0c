"""Which entries of the parameter files count, by NAMD's rules."""

import numpy as np
import pytest
from md_files import structure_files
from small_system import (
    ATOMS,
    BONDS,
    CHARMM,
    CONFIG,
    DIHEDRALS,
    IMPROPERS,
    XPLOR,
    distance,
    energies,
    psf,
    torsion,
)

PLAIN = energies()
FIRST, SECOND = (torsion(*atoms) for atoms in DIHEDRALS)
TWIST = torsion(*IMPROPERS[0])


def fourier(angle, k, multiplicity, phase=0):
    return k * (1 + np.cos(multiplicity * angle - np.radians(phase)))


def sodium_well(depth, minimum):
    ratio = (minimum / distance(8, 11)) ** 6
    return depth * (ratio * ratio - 2 * ratio)


def with_nbfix(depth, minimum):
    return {"VDW": PLAIN["VDW"] - sodium_well(0.09, 3.1) + sodium_well(depth, minimum)}


def check(simulation, changed):
    line = simulation.energies[0]
    assert {term: line[term] for term in PLAIN} == pytest.approx({**PLAIN, **changed}, abs=3e-4)


NEW_TERM = "DIHEDRALS\nCA CB CB NX 2.0 2 0.0\n"
WITH_NEW_TERM = {"DIHED": PLAIN["DIHED"] + fourier(FIRST, 2, 2)}

# A second file, and the energies that it changes.
LATER_FILES = {
    "nothing_after_return": (f"read para\nBONDS\nEND\nRETURN\nread para\n{NEW_TERM}END\n", {}),
    "return_without_end": (f"{NEW_TERM} return ! done\nCA CB CB NX 9.0 1 0.0\n", WITH_NEW_TERM),
    "return_in_a_topology": (
        f"read rtf card\n36 1\nreturn\nEND\nread para card\n{NEW_TERM}END\n",
        WITH_NEW_TERM,
    ),
    "return_after_a_topology": (f"read rtf card\n36 1\nEND\nreturn\n{NEW_TERM}", {}),
    "exact_type_beats_a_wildcard": ("NONBONDED\nH* 0.0 -0.9 2.5\n", {}),
    "new_multiplicity_adds": (NEW_TERM, WITH_NEW_TERM),
    "lines_apart_keep_each_other": (
        f"{NEW_TERM}CA CB CB CA 0.2 3 0.0\nNX CB CB CA 1.6 1 30.0\n",
        {"DIHED": WITH_NEW_TERM["DIHED"] + fourier(FIRST, 1, 1, 30)},
    ),
    "first_wildcard_wins": ("DIHEDRALS\nX CB NX CA 5.0 1 0.0\nIMPROPER\nCB CB X HA 7 0 0\n", {}),
    "exact_beats_an_earlier_wildcard": (
        "DIHEDRALS\nCB CB NX CA 5.0 1 0.0\n",
        {"DIHED": PLAIN["DIHED"] - fourier(SECOND, 0.4, 2, 180) + fourier(SECOND, 5, 1)},
    ),
    "improper_has_its_last_line_only": (
        "IMPROPER\nCB X X HA 3.0 2 180.0\nHA X X CB 1.5 3 0.0\n",
        {"IMPRP": fourier(TWIST, 1.5, 3)},
    ),
    "entry_after_end": ("DIHEDRALS\nEND\nset a 1\n31 1\nCA CB CB NX 2.0 2 0.0\n", WITH_NEW_TERM),
    "options_commented_out": (
        "NBFIX nbxmod 5 -\n!cutnb 14.0\nSOD OT -0.5 2.9\n",
        with_nbfix(0.5, 2.9),
    ),
    "nbfix_keeps_its_sign": ("NBFIX\nSOD OT 0.5 2.9\n", with_nbfix(-0.5, 2.9)),
}


@pytest.mark.parametrize("case", LATER_FILES)
def test_later_file(small, case):
    text, changed = LATER_FILES[case]
    simulation = small("parameters more.str", files={"more.str": text})
    check(simulation, changed)
    assert "Warning" not in simulation.stdout


@pytest.mark.parametrize("nodes", [1, 2])
def test_return_and_split_torsion_on_several_ranks(small, nodes):
    text, changed = LATER_FILES["lines_apart_keep_each_other"]
    files = {"more.str": f"{text}END\nreturn\nDIHEDRALS\nCA CB CB NX 9.0 4 0.0\n"}
    commands = "parameters more.str\nPME on; PMEGridSpacing 1.5\n"
    commands += "cellBasisVector1 40 0 0; cellBasisVector2 0 40 0; cellBasisVector3 0 0 40"
    line = small(commands, files=files, ranks=2, nodes=nodes).energies[0]
    assert line["DIHED"] == pytest.approx(changed["DIHED"], abs=3e-4)


@pytest.mark.parametrize(
    "text, warning",
    [
        ("NBFIX\nOT SOD -0.5 2.9\n", "more.str:2: as in NAMD, the earlier NBFIX for SOD OT stays"),
        ("NONBONDED\nOT 0.0 0.9 2.5\n", "more.str:2: as in NAMD, this line is ignored"),
        ("NONBONDED\nCA 0 -0.9 2.5 0 0.1 2\n", "more.str:2: as in NAMD, this line is ignored"),
        ("set a 1\nif @a eq 1 goto last\n", "more.str:2: IF is not carried out"),
    ],
)
def test_line_without_effect_is_warned_of(small, text, warning):
    simulation = small("parameters more.str", files={"more.str": text})
    check(simulation, {})
    assert f"Warning: {warning}" in simulation.stdout


def test_xplor_well_of_negative_depth_is_ignored(small):
    files = {"small.prm": XPLOR, "run.namd": CONFIG.replace("paraTypeCharmm on\n", "")}
    files["small.prm"] += "nonb OT -0.9 3.15 0.1521 3.15\n"
    simulation = small(files=files)
    assert simulation.energies[0]["VDW"] == pytest.approx(PLAIN["VDW"], abs=3e-4)
    assert "the well depth of OT has the wrong sign" in simulation.stdout


SODIUM = "SOD 0.0 -0.0469 1.41\n"


@pytest.mark.parametrize(
    "lines, match",
    [
        ("S* 0.0 -0.0469 1.41\n", "S*"),
        ("S* 0.0 -0.0469 1.41\nSO* 0.0 -0.9 2.5\n", "S*"),
        ("S1 0.0 -0.9 2.5\nS* 0.0 -0.9 2.5\nSO* 0.0 -0.0469 1.41\n", "SO*"),
        ("S1 0.0 -0.9 2.5\nS* 0.0 -0.0469 1.41\n", "S*"),
    ],
    ids=["alone", "first", "first_is_off_the_search_path", "all_are_off_the_search_path"],
)
def test_nonbonded_wildcard_serves_a_type_and_keeps_its_nbfix(small, lines, match):
    simulation = small(files={"small.prm": CHARMM.replace(SODIUM, lines)})
    check(simulation, {})
    assert f"type SOD takes the nonbonded parameters of {match}." in simulation.stdout


def test_nbfix_may_name_the_wildcard(small):
    parameters = CHARMM.replace(SODIUM, SODIUM.replace("SOD", "S*"))
    parameters = parameters.replace("SOD OT  -0.09 3.1", "S* OT -0.5 2.9")
    check(small(files={"small.prm": parameters}), with_nbfix(0.5, 2.9))


def test_only_repeats_in_a_row_are_one_torsion(small):
    first, second = DIHEDRALS
    simulation = small(files={"small.psf": psf([first, first, second, first])})
    check(simulation, {"DIHED": 2 * PLAIN["DIHED"] - fourier(SECOND, 0.4, 2, 180)})


def test_xplor_entry_has_the_terms_of_its_most_repeated_torsion(small):
    parameters = XPLOR.replace("dihedral CA CB CB NX", "dihedral CA CB CB CA")
    parameters += "dihe X CB CB X multiple= 2 0.6 1 30.0\n0.25 3 0.0\n"
    once = (1, 2, 3, 7)
    files = {
        "small.prm": parameters,
        "small.psf": psf([once, DIHEDRALS[0], DIHEDRALS[0]]),
        "run.namd": CONFIG.replace("paraTypeCharmm on\n", ""),
    }
    angles = np.array([torsion(*once), FIRST])
    expected = fourier(angles, 0.6, 1, -30) + fourier(angles, 0.25, 3)
    check(small(files=files), {"DIHED": expected.sum()})


@pytest.mark.parametrize(
    "entries, expected",
    [
        ({"NX CB CB CA CB CB NX CA": 2.5}, 2.5),
        ({"X CB CB X X CB NX X": 1.5, "CA CB CB NX X CB NX CA": 2.5}, 1.5),
        ({"X CB CB X X CB NX X": 1.5, "CA CB CB NX CA NX CB CB": 2.5}, 2.5),
    ],
    ids=["reversed", "first_wildcard", "exact"],
)
def test_cmap_is_matched_as_a_torsion_is(small, entries, expected):
    """The maps are flat, and the term is listed twice."""
    maps = "".join(f"{types} 4\n" + f"{value}\n" * 16 for types, value in entries.items())
    files = {
        "small.prm": f"{CHARMM}CMAP\n{maps}",
        "small.psf": psf() + "\n2 !NCRTERM\n" + "1 2 3 4 2 3 4 5\n" * 2,
    }
    line = small("mergeCrossterms no", files=files).energies[0]
    assert line["CROSS"] == pytest.approx(expected, abs=1e-4)


def test_bond_without_a_force_constant_excludes_nothing(small):
    structure = psf().replace("8 !NBOND\n", "9 !NBOND\n8 11\n")
    files = {"small.psf": structure, "small.prm": CHARMM + "BONDS\nOT SOD 0.0 2.3\n"}
    simulation = small(files=files)
    check(simulation, {})
    assert "Warning: small.psf: 1 bonds have a force constant of 0" in simulation.stdout


def test_molecular_hydrogen_is_rigid(small):
    rows = [f"{n + 1} A 1 H2 H HA 0.0 1.008 0" for n in range(len(ATOMS))]
    lists = ["1 !NBOND", "{} {}".format(*BONDS[0]), "0 !NTHETA", "0 !NPHI", "0 !NIMPHI"]
    files = {
        "small.psf": "\n".join(["PSF", f"{len(rows)} !NATOM", *rows, *lists]),
        "small.prm": CHARMM + "BONDS\nHA HA 350.0 0.74\n",
    }
    positions = small("rigidBonds all", files=files).binary("out.coor")
    assert np.linalg.norm(positions[0] - positions[1]) == pytest.approx(0.74, abs=1e-7)


# A chain of four atoms whose torsion angle is 90 degrees, and a later file for it.
CHAIN = [(-0.5, 1.35, 0), (0, 0, 0), (1.35, 0, 0), (1.9, 0, 1.4)]
CHAIN_PARAMETERS = "BONDS\nTA TB 0 1.4\nTB TC 0 1.4\nTC TD 0 1.4\nDIHEDRALS\nX TB TC X 0.14 3 0\n"
CHAIN_PARAMETERS += "NONBONDED\n" + "".join(f"T{name} 0 -0.1 1\n" for name in "ABCD")
CHAIN_CASES = {
    "term_repeated_further_down": (
        "DIHEDRALS\nTA TB TC TD 1.6 1 0\nTA TB TC TD 2.5 2 180\nTA TB TC TA 0.2 3 0\n"
        "TD TC TB TA 1.6 1 0\nEND\n",
        1.6 + 2 * 2.5,
    ),
    "second_model_after_return": (
        "read para card\nBONDS\nTA TB 0 1.4\nEND\nreturn\n"
        "read para card\nDIHEDRALS\nTA TB TC TD 0.9 1 0\nEND\nreturn\n",
        0.14,
    ),
}


@pytest.mark.parametrize("case", CHAIN_CASES)
def test_torsion_of_a_chain(small, case):
    later, expected = CHAIN_CASES[case]
    atoms = [(f"T{name}", 0, 12.011) for name in "ABCD"]
    terms = {"NBOND": [(1, 2), (2, 3), (3, 4)], "NPHI": [(1, 2, 3, 4)]}
    files = {**structure_files(atoms, CHAIN, terms), "small.prm": CHAIN_PARAMETERS}
    done = small("parameters later.str\nrun 0", files={**files, "later.str": later})
    assert done.energies[0]["DIHED"] == pytest.approx(expected, abs=1e-4)
