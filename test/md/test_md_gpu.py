"""The offload's forces, on OpenCL, on CUDA and on the simulated driver."""

import re
import shutil

import numpy as np
import pytest
from kernel_checks import DEMO, SOURCE, assert_all_agree
from launch import run
from md_files import needs_systems, read_cells, write_binary
from references import CONFIGURATIONS
from scipy.spatial import cKDTree

ONE_THREAD = {"POCL_MAX_PTHREAD_COUNT": 1}
PISTON = ["--langevin", "on", "--langevinTemp", 300, "--langevinDamping", 1]
PISTON += ["--langevinPiston", "on", "--langevinPistonTemp", 300]


def assert_same_run(on_gpu, on_cpu, lines):
    """Both have left their files under the names gpu and cpu."""
    assert len(on_gpu.energies) == len(on_cpu.energies) == lines
    for got, expected in zip(on_gpu.energies, on_cpu.energies):
        for term, limit in {"VDW": 0.02, "ELECT": 0.09, "PRESSURE": 2, "VOLUME": 0.05}.items():
            assert got[term] == pytest.approx(expected[term], abs=limit), term
    assert np.abs(on_gpu.binary("gpu.coor") - on_cpu.binary("cpu.coor")).max() < 1e-3


# PoCL takes seconds to compile each form of the potential, so rare forms are left to the next test.
@pytest.mark.parametrize("sample", ["switch", "force-switch", "vacuum", "loose-ewald", "fixed"])
def test_offload_matches_the_reference_kernel(kernels, gpu, sample):
    done = run([kernels, "--kernel", "none", "--gpu", gpu, "--sample", sample], timeout=120)
    assert_all_agree(done.stdout, [gpu], 1)


@pytest.mark.parametrize(
    "sample", ["vacuum", "vacuum-force-switch", "vacuum-truncated", "truncated", "fixed"]
)
def test_cuda_back_end_matches_the_reference_on_a_simulated_driver(kernels, simulated_cuda, sample):
    command = [kernels, "--kernel", "none", "--gpu", "cuda", "--sample", sample]
    assert_all_agree(run(command, env=simulated_cuda).stdout, ["cuda"], 1)


@needs_systems
# The X-PLOR files give the kernels the same numbers as apoa1/run, which is slow on PoCL.
@pytest.mark.parametrize("name", [name for name in CONFIGURATIONS if name != "apoa1/run-xplor"])
def test_offload_meets_the_reference_answers(check_reference, gpu, name):
    assert f"({gpu} device" in check_reference(name, "--gpu", gpu, timeout=120).stdout.lower()


@pytest.mark.parametrize(
    "layout", [{}, {"ranks": 2, "nodes": 2, "env": ONE_THREAD}], ids=["alone", "two-nodes"]
)
def test_offloaded_run_follows_the_run_on_the_cpu(md, gpu, layout):
    """Through migrations, with a piston, which needs the virial and new offsets in each step."""
    args = [*DEMO, *PISTON, "--steps", 12, "--stepspercycle", 4, "--outputEnergies", 4]
    on_cpu = md(*args, "--gpu", "off", "--outputName", "cpu")
    on_gpu = md(*args, "--gpu", gpu, "--outputName", "gpu", **layout)
    assert_same_run(on_gpu, on_cpu, 4)


@pytest.mark.parametrize(
    "choices",
    [PISTON, ["--nonbondedFreq", 2, "--fullElectFrequency", 4], ["--minimization", "on"]],
    ids=["piston", "multiple-time-steps", "minimiser"],
)
def test_a_run_with_the_mesh_on_the_gpu_follows_the_cpu(md, simulated_cuda, choices):
    args = [*DEMO, *choices, "--steps", 6, "--stepspercycle", 4, "--outputEnergies", 3]
    on_gpu = md(*args, "--outputName", "gpu", env=simulated_cuda)
    assert "PME ON THE GPU" in on_gpu.stdout
    assert_same_run(on_gpu, md(*args, "--gpu", "off", "--outputName", "cpu"), 3)


def forces_and_log(md, *args, **options):
    done = md(*DEMO, *args, script="outputPressure 1\nrun 0\noutput onlyforces zero", **options)
    return done.binary("zero.force"), done


def pressure_tensor(simulation):
    return np.array(re.search(r"^PRESSURE: 0 (.*)", simulation.stdout, re.M)[1].split(), float)


@pytest.mark.parametrize(
    ("order", "grid"),
    [(4, (24, 27, 25)), (5, (20, 24, 30)), (6, (25, 20, 21)), (7, (21, 21, 18)), (8, (9, 30, 24))],
)
def test_the_mesh_on_the_gpu_has_every_order_and_shape(md, simulated_cuda, order, grid):
    args = ["--PMEInterpOrder", order, "--cellBasisVector2", "0 27 0", "--dielectric", 1.5]
    args += ["--PMEGridSpacing", 4]
    args += ["--cellBasisVector3", "3 0 27", "--cellOrigin", "1.3 -40 7"]
    for axis, size in zip("XYZ", grid):
        args += [f"--PMEGridSize{axis}", size]
    expected, on_cpu = forces_and_log(md, *args, "--gpu", "off", "--kernel", "reference")
    forces, on_gpu = forces_and_log(md, *args, env=simulated_cuda)
    assert "PME ON THE GPU" in on_gpu.stdout
    assert on_gpu.energies[0]["ELECT"] == pytest.approx(on_cpu.energies[0]["ELECT"], abs=0.02)
    assert forces == pytest.approx(expected, abs=0.003, rel=1e-4)
    assert pressure_tensor(on_gpu) == pytest.approx(pressure_tensor(on_cpu), abs=0.5, rel=1e-5)


@needs_systems
@pytest.mark.parametrize(
    "name",
    [
        name if name.startswith(("ala3", "tri")) else pytest.param(name, marks=pytest.mark.long)
        for name in CONFIGURATIONS
    ],
)
def test_the_simulated_driver_meets_the_reference_answers(check_reference, simulated_cuda, name):
    done = check_reference(name, "--gpu", "cuda", env=simulated_cuda, timeout=300)
    assert ("PME ON THE GPU" in done.stdout) != name.startswith("deca-ala")


def test_the_order_of_the_warps_changes_no_bit(md, simulated_cuda):
    backwards, first = forces_and_log(md, env=simulated_cuda)
    forwards, second = forces_and_log(md, env={**simulated_cuda, "SIMULATED_CUDA_FORWARDS": 1})
    assert "PME ON THE GPU" in first.stdout
    assert np.array_equal(forwards, backwards)
    assert first.energies == second.energies


@pytest.mark.parametrize("distance", [1.0, 0.3, 0.1])
def test_a_clash_has_its_force_however_large(md, gpu, tmp_path, distance):
    """Those of the last two are beyond what fixed point holds."""
    positions = md(*DEMO, "--steps", 0, "--gpu", "off", "--outputName", "at").binary("at.coor")
    positions[300:303] += positions[0] - positions[300] + [0, 0, distance]
    write_binary(tmp_path / "clash.coor", positions)
    expected, on_cpu = forces_and_log(md, "--binCoordinates", "clash.coor", "--gpu", "off")
    forces, on_gpu = forces_and_log(md, "--binCoordinates", "clash.coor", "--gpu", gpu)
    assert np.abs(expected).max() > 5e6 / distance**13
    assert forces == pytest.approx(expected, abs=0.01, rel=1e-3)
    assert on_gpu.energies[0]["VDW"] == pytest.approx(on_cpu.energies[0]["VDW"], rel=1e-3)


def assert_little_is_wasted(simulation, cutoff):
    """For a rectangular cell, whose final state is in out.*."""
    edges = read_cells(simulation.folder / "out.xsc")[0, [1, 5, 9]]
    tree = cKDTree(simulation.binary("out.coor") % edges, boxsize=edges)
    within = (tree.count_neighbors(tree, cutoff) - tree.n) / 2
    line = r"IN (\d+) OF (\d+) STEPS, AND EVALUATED (\d+).*\n.*TOOK (\d+) BYTES AND GAVE (\d+)"
    searches, steps, pairs, up, down = map(int, re.search(line, simulation.stdout).groups())
    print(f"{searches} searches in {steps} steps, {pairs / within:.2f} pairs for each that counts")
    assert searches - 1 <= (steps - 1) / 10
    assert within < pairs <= 2.5 * within
    assert 12 * tree.n <= up <= 13 * tree.n
    assert down == up * (1 + ("PME ON THE GPU" in simulation.stdout))


def test_a_step_reuses_its_list_and_moves_only_positions_and_forces(md, gpu):
    args = ["--demo", 1536, "--cutoff", 12, "--switchdist", 10, "--pairlistdist", 14, "--seed", 1]
    done = md(*args, "--timestep", 1, "--steps", 20, "--gpu", gpu, "--outputName", "out")
    assert_little_is_wasted(done, 12)


@needs_systems
@pytest.mark.long
def test_apoa1_wastes_as_little(on_system, gpu):
    assert_little_is_wasted(on_system("apoa1/run", "run 60", "--gpu", gpu, timeout=900), 12)


@pytest.mark.parametrize("chip", [pytest.param("sm_80", marks=pytest.mark.long), "sm_90"])
def test_no_kernel_spills_registers(chip, tmp_path):
    if not shutil.which("nvcc"):
        pytest.skip("needs nvcc on the PATH")
    flags = ["-x", "cu", "-cubin", "-ftz=true", f"-arch={chip}", "-Xptxas=-v", f"-I{SOURCE}"]
    done = run(["nvcc", *flags, SOURCE / "md/gpu/kernels.cl", "-o", tmp_path / "out"], timeout=120)
    spills = re.findall(r"(\d+) bytes (?:stack frame|spill)", done.stdout + done.stderr)
    assert len(spills) >= 30
    assert set(spills) == {"0"}
