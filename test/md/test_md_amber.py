"""Amber's topologies and coordinates."""

import amber_system
import numpy as np
import pytest
from amber_system import CONFIG, FILES, TORSIONS, coordinates, energies, topology
from md_checks import (
    LAYOUTS,
    SAVINGS,
    check_energies,
    check_finite_differences,
    check_restart,
    check_virial,
)
from small_system import POSITIONS


@pytest.fixture
def amber(small):
    return lambda commands="run 0", files=None, **options: small(
        files={**FILES, "run.namd": CONFIG + commands, **(files or {})}, **options
    )


def with_sections(**changes):
    return {"small.parm7": topology(**changes)}


UNIFORM = with_sections(
    SCEE_SCALE_FACTOR=[1.2] * len(TORSIONS), SCNB_SCALE_FACTOR=[2.0] * len(TORSIONS)
)
OLD = with_sections(SCEE_SCALE_FACTOR=None, SCNB_SCALE_FACTOR=None)
SCALINGS = {  # keywords, files, the divisors that count, and a warning
    "each_torsion": ("", {}, (), None),
    "pairs_from_the_bonds": ("readexclusions no", {}, (), None),
    "mixed_file_beats_keywords": ("1-4scaling 0.8333; scnb 2", {}, (), "by 1 to 1.2"),
    "uniform_file": ("", UNIFORM, (1.2, 2), None),
    "keywords_that_agree": ("1-4scaling 0.833333; scnb 2", UNIFORM, (1.2, 2), None),
    "keywords_beat_uniform_file": ("1-4scaling 0.5; scnb 4", UNIFORM, (2, 4), "the file's 1.2"),
    "old_file": ("1-4scaling 0.5", OLD, (2, 2), None),
}


@pytest.mark.parametrize("case", SCALINGS)
def test_energies_with_each_rule_for_1_4_pairs(amber, case):
    keywords, files, divisors, warning = SCALINGS[case]
    done = amber(f"{keywords}\nrun 0", files)
    check_energies(done, energies(*divisors))
    assert warning in done.stdout if warning else "Warning" not in done.stdout


def test_files_exclusions_count_only_with_readexclusions(amber):
    listed = amber_system.sections()["EXCLUDED_ATOMS_LIST"]
    files = with_sections(EXCLUDED_ATOMS_LIST=[*listed[:-2], 11, 0])  # a hydrogen and the ion
    check_energies(amber("readexclusions no\nrun 0", files), energies())
    pair = 332.0636 * 0.417 / np.linalg.norm(POSITIONS[9] - POSITIONS[10])
    check_energies(amber(files=files), {"ELECT": energies()["ELECT"] - pair})


@pytest.mark.parametrize("saving", SAVINGS)
def test_files_as_people_save_them(amber, saving):
    files = {name: SAVINGS[saving](FILES[name]) for name in ["small.parm7", "small.rst7"]}
    check_energies(amber(files=files), energies())


def test_forces_and_virial_are_the_energys_slopes(amber, tmp_path):
    check_finite_differences(amber, tmp_path, 1e-3)
    check_virial(amber, tmp_path)


def test_two_nodes_agree(amber):
    check_energies(amber(**LAYOUTS["two-nodes"]), energies())


def test_restart_continues(amber):
    check_restart(lambda commands: amber(f"rigidBonds all\n{commands}"), 33, 80)


def test_extra_point_lies_on_the_bisector_of_a_rigid_water(amber):
    files = {**with_sections(site=True), "small.rst7": coordinates([*POSITIONS, POSITIONS[7]])}
    assert "set `waterModel tip4`" in amber(files=files, check=False).error
    done = amber("waterModel tip4; rigidBonds water; run 10", files)
    oxygen, one, other, _, site = done.binary("out.coor")[7:]
    bisector = (one + other) / 2 - oxygen
    assert np.linalg.norm(one - other) == pytest.approx(1.5136)
    assert site - oxygen == pytest.approx(
        amber_system.SITE_LENGTH * bisector / np.linalg.norm(bisector)
    )


def test_pdb_files_take_their_names_from_the_topology(amber, tmp_path):
    amber("binaryOutput no; run 0")
    text = (tmp_path / "out.coor").read_text()
    assert text.splitlines()[7].startswith("ATOM      8  OH2 WAT     2    -149.000-145.500-152.000")
    config = CONFIG.replace("ambercoor small.rst7", "coordinates again.pdb") + "run 0"
    check_energies(amber(files={"run.namd": config, "again.pdb": text}), energies())


BAD_FILES = {
    "section CHARGE has 2 values, but should have 11": with_sections(CHARGE=[1.0, 2.0]),
    "section DIHEDRALS_INC_HYDROGEN has 0 values": {
        "small.parm7": topology().split("%FLAG DIHEDRALS_INC")[0]
    },
    "section CMAP_INDEX has 12 where": with_sections(CMAP_INDEX=[1, 2, 3, 4, 12, 1]),
    "has atom 1 twice": with_sections(ANGLES_WITHOUT_HYDROGEN=[0, 3, 0, 1, 3, 6, 9, 2]),
    "SCEE and SCNB must be positive": with_sections(SCEE_SCALE_FACTOR=[0.0] * len(TORSIONS)),
    "from CHAMBER or ParmEd": with_sections(CTITLE=["x"]),
    "12-6-4 terms": with_sections(LENNARD_JONES_CCOEF=[1.0]),
    "10-12 terms": with_sections(HBOND_ACOEF=[1.0]),
    "small.parm7:1: this is not an Amber topology": {"small.parm7": "title\n  11   7\n"},
    "the file has 10 atoms, but the topology has 11": {"small.rst7": coordinates(POSITIONS[:10])},
    "small.rst7:3: atom 1 has '************'": {"small.rst7": "\n11\n" + "*" * 72},
    "If it is NetCDF": {"small.rst7": b"CDF\x02\0\0\0\0"},
    "Remove `structure`": {"run.namd": CONFIG + "structure small.psf"},
    "both give the positions": {"run.namd": CONFIG + "coordinates small.pdb"},
}


@pytest.mark.parametrize("message", BAD_FILES)
def test_bad_input_is_named(amber, message):
    assert message in amber(files=BAD_FILES[message], check=False).error
