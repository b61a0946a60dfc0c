"""Structures, parameters, coordinates and cells: what is read from them, and what is refused."""

import gzip
import os

import numpy as np
import pytest
import small_system
from launch import run
from md_files import SYSTEMS, needs_systems, read_cells, write_binary
from references import Reference
from small_system import CHARMM, CONFIG, DIHEDRALS, FILES, POSITIONS, XPLOR, energies, pdb, psf

XPLOR_FILES = {"small.prm": XPLOR, "run.namd": CONFIG.replace("paraTypeCharmm on\n", "")}
TIME_UNIT = 48.88821


def check(simulation, expected):
    line = simulation.energies[0]
    assert {term: line[term] for term in expected} == pytest.approx(expected, abs=3e-4)


def test_charmm_parameters(small):
    check(small(), energies())


@pytest.mark.parametrize("repeats", [1, 2])
def test_xplor_torsion_has_a_term_for_each_repeat(small, repeats):
    structure = psf(DIHEDRALS[: repeats - 1] + DIHEDRALS)
    simulation = small(files={**XPLOR_FILES, "small.psf": structure})
    check(simulation, energies(second_term=repeats == 2))


@pytest.mark.parametrize("rule, nearest", [("1-3", 3), ("1-4", 4)])
def test_exclusion_rules(small, rule, nearest):
    check(small("", "--exclude", rule), energies(nearest, scaled=False))


def test_exclusions_listed_in_the_structure(small):
    listed = "2 !NNB\n4 11\n" + "1 1 1 1 1 1 1 2 2 2 2\n"
    check(small(files={"small.psf": psf(exclusions=listed)}), energies(excluded=[(1, 4), (8, 11)]))


def test_numeric_types_and_a_blank_segment(small):
    codes = {name: 11 + index for index, name in enumerate(small_system.WELLS)}
    check(small(files={"small.psf": psf(types=codes).replace(" A    ", "      ")}), energies())


def test_structure_that_lacks_its_cmap_terms_is_warned_of(small):
    simulation = small("", "--check", files={"small.psf": psf().replace("PSF", "PSF CMAP")})
    assert "Warning: small.psf announces CMAP terms" in simulation.stdout


def test_stream_file_adds_to_and_replaces_parameters(small):
    stream = """\
* A stream file
set app
if "@NAT" ne "?NATC" set app append
read rtf card @app
* with a topology
31 1
RESI TIP3 0.0
ATOM OH2 OT -0.834
BOND OH2 H1 OH2 H2
ANGLE H1 OH2 H2
CMAP -C N CA C N CA C +N
END
read para card flex @app
BONDS
HT OT 450.0 0.9572
DIHEDRALS
NX CB CB CA 0.0 3 0.0
end
return
"""
    files = {
        "small.prm": CHARMM.replace("OT HT 450.0", "OT HT 1.0"),
        "more.str": stream,
        "none": "",
    }
    simulation = small("parameters more.str\nparameters none\n", files=files)
    check(simulation, energies(second_term=False))


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\n", "  \n\n").rstrip(),
        lambda text: text.lower().replace("made up", "\xe5ngstr\xf6m").encode("latin-1"),
    ],
    ids=["windows", "old_mac", "blank_lines", "lower_case_latin_1"],
)
def test_files_as_editors_save_them(small, change):
    check(small(files={name: change(text) for name, text in FILES.items()}), energies())


def test_gzipped_files_are_found_with_or_without_their_ending(small):
    files = {f"{name}.gz": gzip.compress(FILES[name].encode()) for name in FILES}
    files.update({"small.psf": None, "small.pdb": None, "small.prm": None})
    check(small("", "--coordinates", "small.pdb.gz", files=files), energies())


def test_pdb_is_read_by_column_and_only_to_its_first_model(small):
    positions = POSITIONS - 200
    text = pdb(positions).replace("ATOM     11", "HETATM186a0").replace("END", "ENDMDL") + pdb()
    assert "-200.000-200.000-200.000" in text
    assert small(files={"small.pdb": text}).binary("out.coor") == pytest.approx(positions, abs=1e-9)


@pytest.mark.parametrize("order", "<>")
def test_binary_files_in_either_byte_order(small, tmp_path, order):
    velocities = np.random.default_rng(1).normal(0, 0.1, POSITIONS.shape)
    write_binary(tmp_path / "in.coor", POSITIONS + 1 / 3, order)
    write_binary(tmp_path / "in.vel", velocities, order)
    simulation = small("binCoordinates in.coor\nCOMmotion yes\n", "--binVelocities", "in.vel")
    assert simulation.binary("out.coor") == pytest.approx(POSITIONS + 1 / 3, abs=1e-12)
    assert simulation.binary("out.vel") == pytest.approx(velocities, abs=1e-12)
    kinetic = 0.5 * small_system.MASSES @ (velocities**2).sum(axis=1)
    check(simulation, {"KINETIC": kinetic})


def test_velocities_in_a_pdb_file_are_per_picosecond(small):
    files = {"vel.pdb": pdb()}
    simulation = small("COMmotion yes\n", "--velocities", "vel.pdb", files=files)
    assert simulation.binary("out.vel") == pytest.approx(POSITIONS * TIME_UNIT / 1000)


def test_cell_comes_from_the_last_line_and_overrides_the_keywords(small, tmp_path):
    cell = [40.1, 0, 0, 5, 41, 0, -3, 4, 42, 1, 2, 1 / 3]
    text = "# no labels\n0 50 0 0 0 50 0 0 0 50 0 0 0\n700 " + " ".join(map(repr, cell))
    small("cellBasisVector1 30 0 0\nextendedSystem in.xsc\n", files={"in.xsc": text})
    assert list(read_cells(tmp_path / "out.xsc")[0, :13]) == [0, *cell]


def test_restraints_take_anchors_and_constants_from_their_columns(small):
    constants = np.arange(len(POSITIONS)) % 3
    files = {"anchors.pdb": pdb(POSITIONS + [0.5, 0, 1]), "k.pdb": pdb(occupancy=9, beta=constants)}
    commands = "constraints on\nconsref anchors.pdb\nconskfile k.pdb\nconskcol b\n"
    simulation = small(commands + "run 0\nconstraintScaling 0.5\nrun 0\n", files=files)
    expected = [constants.sum() * 1.25, constants.sum() * 0.625]
    assert [line["BOUNDARY"] for line in simulation.energies] == pytest.approx(expected)


def test_fixed_atoms_are_those_marked_in_the_coordinates(small):
    marks = np.arange(len(POSITIONS)) < 4
    simulation = small("fixedAtoms on\nrun 20\n", files={"small.pdb": pdb(occupancy=marks)})
    moved = np.abs(simulation.binary("out.coor") - POSITIONS).max(axis=1) > 1e-9
    assert list(moved) == list(~marks)


def test_damping_of_each_atom_comes_from_its_column(small):
    commands = "langevin on\nlangevinTemp 0\n{}\nrun 20\n"
    common = small(commands.format("langevinDamping 40")).binary("out.vel")
    files = {"damping.pdb": pdb(beta=40)}
    own = small(commands.format("langevinFile damping.pdb\nlangevinCol B"), files=files)
    assert own.binary("out.vel") == pytest.approx(common, abs=1e-9)
    assert small("run 20").binary("out.vel") != pytest.approx(common, abs=1e-3)


def edit(name, old, new):
    assert old in FILES[name]
    return {name: FILES[name].replace(old, new, 1)}


def binary(count, rows, value=1.0, change=bytes):
    data = np.int32(count).tobytes() + np.full((rows, 3), value).tobytes()
    return {"in.coor": change(data), "run.namd": CONFIG + "binCoordinates in.coor"}


def cell(text):
    return {"in.xsc": text, "run.namd": CONFIG + "extendedSystem in.xsc"}


def ions(count, bonds=(), masses=(), types=()):
    """A structure of sodium ions, but for the first few, which may have other masses and types."""
    masses, types = [*masses, *[23] * count], [*types, *["SOD"] * count]
    lines = ["PSF", f"{count} !NATOM"]
    lines += [f"{n + 1} A 1 SOD NA {types[n]} 0 {masses[n]} 0" for n in range(count)]
    lines += [f"{len(bonds)} !NBOND", *(f"{i + 1} {j + 1}" for i, j in bonds)]
    return "\n".join([*lines, "0 !NTHETA", "0 !NPHI", "0 !NIMPHI"])


def star(arms, mass):
    return {"small.psf": ions(arms + 1, [(arms, n) for n in range(arms)], [mass] * arms)}


def many_types(count):
    wells = "".join(f"T{n} 0 -0.1 {1 + n / count}\n" for n in range(count))
    structure = ions(count, types=[f"T{n}" for n in range(count)])
    return {"small.psf": structure, "small.prm": "NONBONDED\n" + wells}


def with_wrong_checksum(data):
    packed = gzip.compress(data)
    return packed[:-8] + bytes(4) + packed[-4:]


def rigid_water(angle):
    return {**edit("small.prm", "104.52", angle), "run.namd": CONFIG + "rigidBonds water"}


BAD_FILES = {
    "run.namd:1: cannot open small.psf: No such file": {"small.psf": None},
    "run.namd:4: cannot open small.prm: No such file": {"small.prm": None},
    "small.psf:1: this is not a PSF file": {"small.psf": pdb()},
    "small.psf: this is a binary or UTF-16": {"small.psf": psf().encode("utf-16")},
    "small.psf: the compressed data is damaged": {"small.psf": gzip.compress(psf().encode())[:200]},
    "small.psf:1: the Drude force field": edit("small.psf", "PSF", "PSF EXT DRUDE"),
    "the file ends within the list of lone pairs": {"small.psf": psf() + "\n 1 4 !NUMLP NUMLPH\n"},
    "small.psf:17: atom 11 has a mass of 0.4": edit("small.psf", "22.9900", "0.4"),
    "small.psf:7: '-0,2' is not a number": edit("small.psf", "-0.200000", "-0,2"),
    "small.psf:19: expected atom 12 of 90000000": edit("small.psf", "11 !NA", "90000000 !NA"),
    "small.psf:21: the list of bonds is longer": edit("small.psf", "8 !NBOND", "4 !NBOND"),
    "small.psf:23: the list of bonds is shorter": edit("small.psf", "8 !NBOND", "9 !NBOND"),
    "small.psf:21: '12' in the list of bonds": edit("small.psf", "8      10", "8      12"),
    "small.psf:21: one of the bonds has atom 8 twice": edit("small.psf", "8      10", "8 8"),
    "the bond between atoms 8 and 9 is listed twice": edit("small.psf", "8      10", "9 8"),
    "is listed 2 times, but its X-PLOR parameters have terms for only 1": {
        **XPLOR_FILES,
        "small.psf": psf(DIHEDRALS + DIHEDRALS[1:]),
    },
    "may have been cut short": {"small.psf": psf().partition("2 !NPHI")[0]},
    "the number 72, which no MASS line defines": edit("small.psf", "NX", "72"),
    "no bond parameters for types CB NX (atoms 3 4)": edit("small.prm", "NX CB 300", "NY CB 300"),
    "no angle parameters for types HT OT HT": edit("small.prm", "HT OT HT", "HT OX HT"),
    "no dihedral parameters for types CB CB NX CA": edit("small.prm", "X  NX", "X  NY"),
    "no improper parameters for types CB CB NX HA": edit("small.prm", "X X HA", "X X HB"),
    "no nonbonded parameters for type SOD (atom 11)": edit("small.prm", "SOD 0.0", "POT 0.0"),
    "small.prm:15: the line is too short for a bond": edit("small.prm", "230.0 1.50", "230.0"),
    "small.prm:29: the multiplicity is 1.5": edit("small.prm", "0.60 1", "0.60 1.5"),
    "after 2 of a CMAP grid's 16": {"small.prm": CHARMM + "CMAP\nA B C D B C D E 4\n1 2\n"},
    "Set `paraTypeCharmm off`": {"small.prm": XPLOR},
    "Set `paraTypeCharmm on`": {"run.namd": XPLOR_FILES["run.namd"]},
    "has 10 atoms, but the structure has 11": {"small.pdb": pdb(POSITIONS[:10])},
    "more atoms than the structure's 11": {"small.pdb": pdb() * 2},
    "small.pdb:3: columns 31 to 38 should hold": edit("small.pdb", "   1.520", "********"),
    "small.pdb:3: the coordinates do not end in": edit("small.pdb", "   1.520", "  1.520"),
    "in.coor: the file has 12 atoms, but the structure has 11": binary(12, 12),
    "in.coor: the file is cut short or damaged after 9 of 11": binary(11, 9),
    "in.coor: atom 1 has the value nan": binary(11, 11, np.nan),
    "in.xsc:1: expected 13 numbers": cell("0 40 0 0 0 40"),
    "in.xsc:1: the cell has 2 basis vectors": cell("0 40 0 0 0 40 0 0 0 0 0 0 0"),
    "in.xsc:1: 1e30 is beyond the limit": cell("0 40 0 5 41 4 422 400 40 0 5 1e30 42"),
    "small.psf:17: 1e308 is beyond the limit of 1e+18": edit("small.psf", "22.9900", "1e308"),
    "small.prm:44: 1E30 is beyond the limit of 1e+18": edit("small.prm", "1.41", "1e30"),
    "should hold the atom's x, but hold '1e300'": edit("small.pdb", "   1.520", "   1e300"),
    "the number 4294967309, which no MASS line": edit("small.psf", "NX", str(2**32 + 13)),
    "the list of bonds is shorter": edit("small.psf", "8 !NBOND", "700000000 !NBOND"),
    "there cannot be 3000000000 exclusions": edit("small.psf", "0 !NNB", "3000000000 !NNB"),
    "100000001 atoms are declared": edit("small.psf", "11 !NA", "100000001 !NA"),
    "a grid size from 4 to 360": {"small.prm": CHARMM + "CMAP\nA B C D B C D E 361\n"},
    "atom 34 has 33 bonds, and the limit is 32": star(33, 23),
    "atom 9 has 8 hydrogens, and the limit is 7": star(8, 1),
    "a torsion may have at most 8 terms": {
        "small.prm": "DIHE\n" + "".join(f"A B C D 1 {n} 0\n" for n in range(9))
    },
    "2049 distinct Lennard-Jones types": many_types(2049),
    "an H-H distance of 1.9144 A make no triangle": rigid_water("180"),
    "in.coor: the file goes on after its 11 atoms": binary(11, 12),
    "in.coor: the compressed data": binary(11, 11, change=lambda data: gzip.compress(data)[:-4]),
    "in.coor: the compressed data is damaged": binary(11, 11, change=with_wrong_checksum),
    "small.psf:2: the line is longer than 262144": {"small.psf": "PSF\n" + "x" * 262145},
    "small.prm:1: the line has more than 128 words": {"small.prm": "x " * 129},
    "the path for coordinates is longer than 4095": {"run.namd": "coordinates " + "x" * 4096},
}


@pytest.mark.parametrize("message", BAD_FILES)
def test_bad_file_is_explained(small, tmp_path, message):
    assert message in small(files=BAD_FILES[message], check=False).error
    assert not list(tmp_path.glob("out*"))


def test_line_of_the_greatest_length_is_read(small):
    check(small(files={"small.prm": "!" * 262144 + "\r\n" + CHARMM}), energies())


def bomb(start, line, mebibytes):
    """gzip reads its members one after the other."""
    return gzip.compress(start.encode()) + gzip.compress(line * (2**20 // len(line))) * mebibytes


LONG_LINE = b"#" * 1023 + b"\n"
TOO_LARGE = {
    "a PSF is 16 MiB and 2 KiB for each atom": ("small.psf", "PSF\n90000000 !NATOM\n", b"\n"),
    "the 11 atoms read so far": (
        "small.psf",
        psf().split("8 !NB")[0] + "9999999 !NBOND\n",
        b"1 2\n",
    ),
    "a PDB file is 16 MiB and 2 KiB for each atom": ("small.pdb", pdb(), b"END\n"),
    "a parameter file is 32 MiB": ("small.prm", CHARMM, LONG_LINE),
    "an .xsc or .xst file is 256 MiB": ("in.xsc", "", LONG_LINE),
    "the line is longer than 262144": ("small.pdb", "", b"x"),
}


@pytest.mark.parametrize("message", TOO_LARGE)
def test_gzip_bomb_is_refused_at_the_limit(small, message):
    name, start, line = TOO_LARGE[message]
    files = {**cell("0 40 0 0 0 40 0 0 0 40 0 0 0"), name: bomb(start, line, 4096)}
    error = small(files=files, check=False).error
    assert error.startswith(name) and message in error


def test_configuration_past_its_limit_is_refused(small):
    error = small(LONG_LINE.decode() * 16384, check=False).error
    assert "The limit for a configuration is 16 MiB" in error


@pytest.mark.parametrize(
    "keyword", ["structure", "parameters", "coordinates", "binVelocities", "extendedSystem", None]
)
def test_what_is_no_file_is_refused(small, md, tmp_path, keyword):
    os.mkfifo(tmp_path / "fifo")
    (tmp_path / "folder").mkdir()
    for path, kind in {"/dev/zero": "device", "fifo": "pipe", "folder": "folder"}.items():
        if keyword:
            simulation = small("", f"--{keyword}", path, check=False)
        else:
            simulation = md(path, check=False)
        assert f"{os.path.basename(path)}: it is a {kind}" in simulation.error


def test_pipe_from_the_shell_will_do_for_a_file_that_is_read_once(small, wraith_md, tmp_path):
    small("parameters /dev/null")

    def through_pipe(keyword, text):
        command = [wraith_md, "--check", f"--{keyword}", "/dev/stdin", "run.namd"]
        return run(command, stdin=text, cwd=tmp_path, check=False)

    assert "The input is in order" in through_pipe("structure", psf()).stdout
    assert "/dev/stdin: it is a pipe" in through_pipe("coordinates", pdb()).stderr


def test_binary_file_whose_count_looks_like_gzip(small, tmp_path):
    count = 35615
    write_binary(tmp_path / "in.coor", np.ones((count, 3)))
    assert (tmp_path / "in.coor").read_bytes().startswith(gzip.compress(b"")[:2])
    simulation = small("binCoordinates in.coor", "--check", files={"small.psf": ions(count)})
    assert "The input is in order" in simulation.stdout


def test_bonds_that_would_exclude_nearly_every_pair_are_refused(small):
    count = 5000
    strides = np.random.default_rng(1).choice(range(1, count // 2), 16, replace=False)
    bonds = [(atom, (atom + stride) % count) for atom in range(count) for stride in strides]
    error = small(files={"small.psf": ions(count, bonds)}, check=False).error
    assert "more than 4500000 excluded pairs, the limit for 5000 atoms" in error


@needs_systems
def test_real_structure_with_numeric_types(check_reference):
    structure = SYSTEMS / "ala3/ala3-numeric-types.psf"
    simulation = check_reference("ala3/run", "--structure", structure)
    counts = Reference(SYSTEMS, "ala3/run").facts["counts"]
    assert f"Info: {counts['excluded_12_13']} EXCLUDED PAIRS\n" in simulation.stdout
    assert f"Info: {counts['pairs_14']} 1-4 PAIRS\n" in simulation.stdout
