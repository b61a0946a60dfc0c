"""However the work is divided and sent, the trajectory is the same."""

import json
import os
import re

import numpy as np
import pytest
from md_files import needs_systems, read_binary

# A thermostat, a piston, slow forces, three migrations and a balancing, on 3 x 3 x 3 patches.
DEMO = ["--demo", 8232, "--outputName", "out"]
THERMOSTAT = "stepspercycle 8\nfullElectFrequency 2\noutputEnergies 5\n"
PISTON = """langevinPiston on
langevinPistonTarget 1
langevinPistonPeriod 200
langevinPistonDecay 100
langevinPistonTemp 300
"""
SCRIPT = f"{THERMOSTAT}minimize 3\nreinitvels 300\nrun 29\n{PISTON}run 8\n"


@pytest.fixture
def serial(md, tmp_path, answers={}):  # noqa: B006 (one run serves every test)
    if not answers:
        done = md(*DEMO, "--gpu", "off", script=SCRIPT)
        answers.update(energies=done.energies, positions=read_binary(tmp_path / "out.coor"))
    return answers


LAYOUTS = {
    "two_ranks": ([], {"ranks": 2}),
    "three_nodes": ([], {"ranks": 3, "nodes": 3}),
    "five_ranks": (["--no-balance"], {"ranks": 5, "nodes": 2}),
    "standard_under_wraith": (["--exchange", "mpi"], {"ranks": 4, "nodes": 2}),
    "plain": ([], {"ranks": 3, "plain": True}),
    "threads": (["--threads", 3], {}),
    "threads_and_ranks": (["--threads", 2], {"ranks": 2}),
}


@pytest.mark.core
@pytest.mark.parametrize("layout", LAYOUTS)
def test_trajectory_is_that_of_one_rank(md, serial, layout):
    arguments, options = LAYOUTS[layout]
    done = md(*DEMO, *arguments, script=SCRIPT, env={"OMP_WAIT_POLICY": "passive"}, **options)
    assert np.abs(done.binary("out.coor") - serial["positions"]).max() < 1e-3
    assert len(done.energies) == len(serial["energies"])
    for line, expected in zip(done.energies, serial["energies"]):
        assert line == pytest.approx(expected, rel=1e-5, abs=0.2)
    pooled = options.get("ranks", 1) > options.get("nodes", 1) and "--no-balance" not in arguments
    assert ("COMPUTES FOR OTHERS OF THEIR NODE" in done.stdout) == pooled


@needs_systems
def test_bonded_terms_follow_their_atoms(on_system):
    """Small patches, and a migration at every step."""
    commands = "cutoff 7\nswitchdist 6\nstepspercycle 1\nnonbondedFreq 1\nrun 40\n"
    moved = on_system("ubiquitin/run", commands + "output withforces end", ranks=4, nodes=2)
    fresh = on_system("ubiquitin/run", "cutoff 7\nswitchdist 6\nreinitatoms end\nrun 0")
    for term in ("BOND", "ANGLE", "DIHED", "IMPRP", "VDW", "ELECT"):
        assert moved.energies[-1][term] == pytest.approx(fresh.energies[0][term], abs=0.05)


def test_more_ranks_than_patches(md):
    script = "outputEnergies 10\nstepspercycle 4\nrun 30"
    alone = md("--demo", 1536, script=script)
    assert "PATCH GRID IS 1 BY 1 BY 1" in alone.stdout
    shared = md("--demo", 1536, script=script, ranks=4, nodes=2)
    assert shared.energies[-1] == pytest.approx(alone.energies[-1], rel=1e-5, abs=0.2)
    # Only the balancer can have given work to the three ranks without a patch.
    assert int(re.search(r"AFTER (\d+) MOVES", shared.stdout)[1]) > 0


def test_patches_that_fill_and_empty(md):
    """A hot slab boils into the vacuum beside it, and its new patches outgrow their buffers."""
    box = ["--demo", 1536, "--cellBasisVector1", "110 0 0", "--PME", "off", "--timestep", 1]
    script = (
        "temperature 5000\nlangevinTemp 5000\nlangevinDamping 3\nrun 1210\noutput withforces end"
    )
    hot = md(*box, script=script, ranks=3, nodes=2)
    assert np.sum(np.abs(hot.binary("end.coor")[:, 0]) > 14) > 400
    fresh = md(*box, script="reinitatoms end\nrun 0\noutput onlyforces again")
    assert fresh.binary("again.force") == pytest.approx(hot.binary("end.force"), abs=0.1)


def test_no_pair_is_lost_when_atoms_would_outrun_their_patches(md):
    """The run ends one step short of the migration that a cool liquid would have."""
    box = ["--demo", 6591, "--PME", "off", "--timestep", 0.5, "--stepspercycle", 100]
    box += ["--cutoff", 9, "--switchdist", 5]
    hot = md(*box, script="langevin off\ntemperature 100000\nrun 99\noutput withforces end")
    fresh = md(*box, script="reinitatoms end\nrun 0\noutput onlyforces again")
    assert fresh.binary("again.force") == pytest.approx(hot.binary("end.force"), abs=0.03, rel=1e-4)


def test_report_accounts_for_the_whole_step_and_the_trace_has_its_phases(md, tmp_path):
    done = md(
        *DEMO, "--steps", 20, "--gpu", "off", ranks=2, nodes=2, env={"WRAITH_TRACE": "t.json"}
    )
    assert "EXCHANGE BY wraith" in done.stdout
    rows = re.findall(
        r"^Info:   ([A-Za-z ]+?) +(-?[\d.]+) +-?[\d.]+ +-?[\d.]+%$", done.stdout, re.M
    )
    times = {name: float(mean) for name, mean in rows}
    whole, exposed = times.pop("whole step"), times.pop("exposed communication")
    assert sum(times.values()) == pytest.approx(whole, abs=0.002)
    assert exposed == pytest.approx(times["send"] + times["wait"] + times["collectives"], abs=0.001)
    marked = {
        event["name"] for event in json.loads((tmp_path / "t.json").read_text())["traceEvents"]
    }
    assert {"nonbonded", "PME spread", "PME FFT", "integrate", "migrate"} <= marked & set(times)


def test_pme_alone(md):
    done = md(*DEMO, "--pme-bench", 3, ranks=2)
    assert "OVER 3 STEPS" in done.stdout
    assert "PME FFT" in done.stdout
    assert "  nonbonded" not in done.stdout
    assert "PME on" in md(*DEMO, "--pme-bench", "--PME", "off", check=False).error


def test_extensions_without_wraith_are_refused(md):
    done = md(*DEMO, "--exchange", "wraith", ranks=2, plain=True, check=False)
    assert "wraith-run" in done.error


# Open MPI would give each rank one core.
UNBOUND = {
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "PRTE_MCA_hwloc_default_binding_policy": "none",
}


@pytest.mark.parametrize("option", ["--threads {}", "--threads={}"])
def test_a_ghost_takes_no_core_that_a_thread_needs(md, option):
    words = option.format(len(os.sched_getaffinity(0))).split()
    env = {"WRAITH_VERBOSE": 1, "WRAITH_GHOSTS": 1, **UNBOUND}
    done = md("--demo", 1536, "--steps", 0, *words, ranks=1, env=env)
    assert "ghost (shared with ranks)" in done.stderr
    assert "may use only" not in done.stdout


@pytest.mark.parametrize(("option", "per_core"), [("--threads={}", 2), ("+ppn{}", 1)])
def test_threads_without_cores_get_a_remedy(small, option, per_core):
    cores = len(os.sched_getaffinity(0))
    done = small("", option.format(2 * cores), env={"OMP_WAIT_POLICY": "passive"})
    (warning,) = done.lines("Warning: ")
    assert f"only {cores} core" in warning
    assert f"`-L --bind-to -L none` or `-L --map-by -L slot:pe={2 * cores}`" in warning
    assert f"1 RANKS OF {per_core * cores} THREADS" in done.stdout


def test_threads_that_openmp_binds_have_their_cores(small):
    cores = len(os.sched_getaffinity(0))
    done = small("", f"+p{cores}", env={"OMP_PROC_BIND": "true"})
    assert f"1 RANKS OF {cores} THREADS" in done.stdout
    assert not done.lines("Warning: ")
