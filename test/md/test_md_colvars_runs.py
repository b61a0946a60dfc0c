"""Colvars within wraith-md: its keywords and commands, its files, and restarts."""

import amber_system
import numpy as np
import pytest
from md_checks import check_same_run, end_of
from small_system import POSITIONS, distance, energies

ENDS = """\
colvarsTrajFrequency 5
colvar {
  name ends
  distance {
    group1 { atomNumbers 1 }
    group2 { atomNumbers 5 }
  }
}
"""
PULL = """\
harmonic {
  name pull
  colvars ends
  centers 5
  targetCenters 4
  targetNumSteps 50
  forceConstant 20
  outputCenters on
  outputAccumulatedWork on
}
"""
ON = "colvars on; colvarsConfig ends.in; colvarsConfig pull.in; timestep 0.5; COMmotion yes\n"


@pytest.fixture
def biased(small):
    def simulate(commands, *args, files=None, **options):
        files = {"ends.in": ENDS, "pull.in": PULL, **(files or {})}
        return small(commands, *args, files=files, **options)

    return simulate


def test_trajectory_follows_minimisation_and_dynamics(biased, tmp_path):
    done = biased(ON + "minimize 10; run 10")
    steps, values, centres, _ = np.loadtxt(tmp_path / "out.colvars.traj").T
    assert list(steps) == [0, 5, 10, 10, 15, 20]
    assert centres == pytest.approx(5 - steps / 50)
    last = done.binary("out.coor")
    assert values[[0, -1]] == pytest.approx([distance(1, 5), np.linalg.norm(last[4] - last[0])])
    assert done.energies[-1]["MISC"] == pytest.approx(10 * (values[-1] - 4.6) ** 2, abs=1e-4)


@pytest.mark.parametrize("ranks", [None, 2])
def test_restart_continues_a_moving_restraint(biased, tmp_path, ranks):
    whole = end_of(biased(ON + "restartFreq 25; run 40"))
    expected = np.loadtxt(tmp_path / "out.colvars.traj")[5:]
    again = ON + "colvarsInput out.restart; firsttimestep 25; reinitatoms out.restart; run 15"
    check_same_run(whole, end_of(biased(again, ranks=ranks)))
    assert np.loadtxt(tmp_path / "out.colvars.traj") == pytest.approx(expected, abs=1e-4)


def test_state_is_of_the_restart_sets_step_when_the_counts_differ(biased, tmp_path):
    done = biased(ON + "restartFreq 10; minimize 7; firsttimestep 0; run 15")
    state = (tmp_path / "out.restart.colvars.state").read_text().split()
    saved = done.binary("out.restart.coor")
    assert state[state.index("step") + 1] == "17"
    assert float(state[state.index("x") + 1]) == pytest.approx(np.linalg.norm(saved[4] - saved[0]))


def test_state_of_other_coordinates_stops_every_rank(biased):
    biased(ON + "minimize 150")
    done = biased(ON + "colvarsInput out.colvars.state; run 10", ranks=2, check=False)
    assert "but its state file has" in done.error


def test_commands(biased, tmp_path):
    commands = f"""\
colvars on; outputEnergies 100
cv configfile ends.in
cv update; print [cv colvar ends value]
print [catch {{cv config {{harmonic {{ colvars absent }}}}}}]
cv config {{{PULL}}}
run 0; cv save kept
cv bias pull delete; run 5
cv reset; print [cv getstepabsolute] [catch {{cv colvar ends value}}]
cv configfile ends.in; cv load kept; print [cv getstepabsolute]
"""
    done = biased(commands, ranks=2)
    value, *rest = done.lines("TCL: ")
    assert float(value) == pytest.approx(distance(1, 5))
    assert rest == ["1", "5 1", "0"]
    misc = [line["MISC"] for line in done.energies]
    assert misc == pytest.approx([10 * (distance(1, 5) - 5) ** 2, 0, 0], abs=1e-4)
    assert "name pull" in (tmp_path / "kept.colvars.state").read_text()


def test_file_that_cannot_be_written_stops_every_rank(biased, tmp_path):
    (tmp_path / "out.colvars.traj").mkdir()
    done = biased(ON + "run 100", ranks=2, check=False)
    assert "cannot write out.colvars.traj" in done.error


def test_empty_configuration_is_warned_of(biased):
    assert "defines no variable" in biased(ON, files={"ends.in": "", "pull.in": ""}).stdout


def test_files_are_not_read_while_it_is_off(biased):
    done = biased(ON + "colvars off; colvarsConfig absent; colvarsInput absent; run 0")
    assert done.energies[0]["POTENTIAL"] == pytest.approx(sum(energies().values()), abs=2e-3)


def test_atoms_of_an_amber_system_are_in_the_segment_main(md, tmp_path):
    (tmp_path / "small.parm7").write_text(amber_system.topology())
    (tmp_path / "small.rst7").write_text(amber_system.coordinates(POSITIONS))
    script = "amber on; parmfile small.parm7; ambercoor small.rst7; exclude scaled1-4; cutoff 12\n"
    script += "switching off; temperature 0; outputName out; colvars on\n"
    named = ENDS.replace("atomNumbers 5", "atomNameResidueRange C5 1-1")
    done = md(script=f"{script}cv config {{{named}}}; run 0; print [cv colvar ends value]")
    assert float(done.lines("TCL: ")[0]) == pytest.approx(distance(1, 5))


@pytest.mark.parametrize(
    ("commands", "message"),
    [
        ("cv reset", "`cv` needs `colvars on`"),
        (ON + "cv printframe", "cv takes config TEXT"),
        (ON + "cv bias push delete", "push"),
        (ON + "colvarsInput absent", "absent.colvars.state"),
        (ON + "cv config {abf { colvars ends }}", "abf"),
    ],
    ids=range(5),
)
def test_mistake_is_explained(biased, commands, message):
    assert message in biased(commands, check=False).error
