"""The commands of tclForces and tclBC, NAMD's vector commands, and scripts that fail."""

import re

import numpy as np
import pytest
from md_checks import CELL
from small_system import GAS, MASSES, POSITIONS, angle, distance, pdb, torsion


def forces_script(body, setup=""):
    return f"tclForces on\ntclForcesScript {{\n{setup}\nproc calcforces {{}} {{\n{body}\n}}\n}}\n"


def boundary_script(body, setup=""):
    procedure = f"proc calcforces {{step unique args}} {{\n{body}\n}}"
    return f"tclBC on\ntclBCScript {{\n{setup}\n{procedure}\n}}\n"


def printed(simulation):
    return [
        np.array(re.sub("[{}]", " ", line).split(), float) for line in simulation.lines("TCL: ")
    ]


def point(number):
    return "{" + " ".join(map(str, POSITIONS[number - 1])) + "}"


def test_vector_commands(small):
    quarter = [0, -1, 0, 0, 1, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]
    commands = {
        "vecadd {1 2} {3 4} {5 6}": [9, 12],
        "vecsub {1 2 3} {3 2 1}": [-2, 0, 2],
        "vecscale 2 {1 2 3}": [2, 4, 6],
        "vecscale {1 2 3} 2": [2, 4, 6],
        "veclength {3 4}": [5],
        "vecsum {3 4}": [7],
        "vecmean {3 4}": [3.5],
        "vecstddev {3 4}": [0.5],
        "transabout {0 0 2} 90": quarter,
        "transmult [transabout {0 0 1} 0.25 pi] [transabout {0 0 1} 0.7853981634 rad]": quarter,
        "vectrans [transvec {2 1 -2}] {3 0 0}": [2, 1, -2],
        "vectrans [transvecinv {2 1 -2}] {2 1 -2}": [3, 0, 0],
        f"getbond {point(1)} {point(5)}": [distance(1, 5)],
        f"getangle {point(1)} {point(2)} {point(3)}": [np.degrees(angle(1, 2, 3))],
        f"getdihedral {' '.join(map(point, [1, 2, 3, 4]))}": [np.degrees(torsion(1, 2, 3, 4))],
        "catch {vecadd {1 2} {1 2 3}}": [1],
    }
    done = small("".join(f"print [{command}]\n" for command in commands))
    for (command, expected), result in zip(commands.items(), printed(done), strict=True):
        assert result == pytest.approx(expected, abs=1e-9), command


@pytest.mark.parametrize(("name", "count"), [("angle", 3), ("dihedral", 4)])
def test_gradients_are_the_slopes(small, name, count):
    def words(points):
        return " ".join("{" + " ".join(map(str, row)) + "}" for row in points)

    points, move = POSITIONS[[0, 6, 3, 8][:count]], np.random.default_rng(1).normal(size=(count, 3))
    commands = f"print [{name}grad {words(points)}]\n"
    commands += "".join(f"print [get{name} {words(points + h * move)}]\n" for h in (1e-6, -1e-6))
    gradient, ahead, behind = printed(small(commands))
    assert gradient @ move.ravel() == pytest.approx(np.radians(ahead - behind)[0] / 2e-6, rel=1e-6)


def test_script_from_a_file_sees_names_masses_and_forces(small):
    script = """\
addatom [atomid a 1 n4]; addgroup {1 6}; enabletotalforces
proc calcforces {} {
    loadmasses mass; loadcoords at; loadforces given; loadtotalforces felt
    if {[getstep] == 0} { print $mass(4) $mass(g1) $at(g1) [array size given] [array size felt] }
    if {[getstep] == 1} { print $given(4) $felt(4) $felt(g1) }
    addforce 4 {1 0 0}; addforce 4 {0 2 0}
}
"""
    files = {"forces.tcl": script.replace("\n", "\r\n").encode("utf-8-sig")}
    plain = small("run 0; output onlyforces out").binary("out.force")
    first, second = printed(small("tclForces on; tclForcesScript forces.tcl; run 1", files=files))
    masses = np.array(MASSES)[[0, 5]]
    centre = np.average(POSITIONS[[0, 5]], axis=0, weights=masses)
    assert first == pytest.approx([MASSES[3], masses.sum(), *centre, 0, 0])
    expected = [1, 2, 0, *(plain[3] + [1, 2, 0]), *(plain[0] + plain[5])]
    assert second == pytest.approx(expected, abs=1e-3)


def test_request_changes_at_the_next_step_and_between_runs(small):
    body = "loadcoords at; print [getstep] {*}[lsort [array names at]]\n"
    body += "if {[getstep] == 0} {addatom 2} elseif {[getstep] == 1} clearconfig"
    done = small(forces_script(body, "addatom 1") + "run 2; addatom 3; run 0")
    assert done.lines("TCL: ") == ["0 1", "1 1 2", "2", "2 3"]


def test_script_runs_without_a_run_command(small):
    assert small(forces_script("getstep") + "numsteps 2").lines("TCL: ") == ["0", "1", "2"]


def test_boundary_script_wraps_drops_and_takes_arguments(small):
    body = """\
while {[nextatom]} {
    if {[getid] == 1} {
        foreach mode {input patch cell nearest} { wrapmode $mode; lappend seen [getcoord] }
        print $step $unique $args $seen [getcell]
    }
    dropatom
}
if {$step == 1} cleardrops
"""
    files = {**GAS, "small.pdb": pdb(POSITIONS + [31, 0, 0])}
    done = small(
        CELL + boundary_script(body) + "tclBCArgs {7 8}; run 1; tclBCArgs 9; run 0", files=files
    )
    rest = [31, 0, 0, *[1, 0, 0] * 3, 0, 0, 0, 30, 0, 0, 2, 31, 0, -1, 3, 32]
    first, second = printed(done)
    assert first == pytest.approx([0, 1, 7, 8, *rest])
    assert second == pytest.approx([1, 1, 9, *rest])


def test_every_rank_finds_the_boundary_script_beside_the_configuration(md, tmp_path):
    (tmp_path / "job").mkdir()
    (tmp_path / "job/bc.tcl").write_text("proc calcforces {step unique} { addenergy 1.5 }\n")
    (tmp_path / "job/run.namd").write_text("tclBC on; tclBCScript {source bc.tcl}; run 0\n")
    assert md("--demo", 1536, "job/run.namd", ranks=2).energies[0]["BOUNDARY"] == 3


FAILING = {
    forces_script("if {[getstep] == 3} {expr 1/0}")
    + "run 100": 'at step 3, tclForces: divide by zero (procedure "calcforces" line 2)',
    forces_script("if {[getstep] == 3} {abort enough}") + "minimize 100": "`abort enough`",
    boundary_script("if {$step == 3 && !$unique} getid")
    + "run 100": "at step 3, tclBC: there is no current atom",
    boundary_script("", "source absent.tcl"): "tclBCScript: couldn't read file",
}


@pytest.mark.parametrize("script", FAILING, ids=range(len(FAILING)))
def test_error_ends_every_rank_and_leaves_no_files(small, tmp_path, script):
    assert FAILING[script] in small("restartFreq 10\n" + script, ranks=2, check=False).error
    assert not list(tmp_path.glob("out*"))


MISTAKES = {
    "tclForces on": "needs `tclForcesScript`",
    "tclForces on; tclForcesScript absent.tcl": "run.namd:11: tclForcesScript: couldn't read file",
    "tclForces on; tclForcesScript {\n}": "must define the procedure `calcforces`",
    forces_script("", "addatom 12"): "'12' is not an atom. Here they count from 1 to 11",
    forces_script("", "atomid A 9 CA"): "there is no atom CA in residue 9 of segment A",
    forces_script("", "addgroup {}"): "a group needs an atom that has a mass",
    forces_script("", "addforce 1 {1 1 1}"): "only within calcforces",
    forces_script("addforce g1 {1 1 1}"): "there is no group 'g1'",
    forces_script("addforce 1 {1 Inf 1}"): "is not a vector of three finite numbers",
    forces_script("loadtotalforces felt"): "needs enabletotalforces",
    forces_script("run 1"): "cannot be used while the forces are",
    boundary_script("") + "tclBCArgs " + "1" * 256: "longer than 255 bytes",
}


@pytest.mark.parametrize("script", MISTAKES, ids=range(len(MISTAKES)))
def test_mistake_is_explained(small, script):
    assert MISTAKES[script] in small(script, check=False).error
