"""The short-range kernels: every CPU variant, and the offload to OpenCL and CUDA."""

import os
import shutil
import socket
from pathlib import Path

import numpy as np
import pytest
from launch import LAUNCHER, MAY_HAVE_A_GPU, MPI, REPO, run
from md_files import needs_systems
from references import CONFIGURATIONS

SOURCE = REPO / "src"
MEMORY = [SOURCE / "md/base/memory.c", SOURCE / "md/base/fatal.c"]
ONE_THREAD = {"POCL_MAX_PTHREAD_COUNT": 1}
DEMO = ["--demo", 1536, "--seed", 1]


def verdicts(output):
    """{(sample, kernel): its worst error over the limit} from the table of --check."""
    rows = [line.split() for line in output.splitlines() if line.endswith(("ok", "FAILED"))]
    return {(row[0], row[1]): max(map(float, row[2:5])) for row in rows}


def assert_all_agree(output, kernels, samples):
    table = verdicts(output)
    assert len({sample for sample, _ in table}) == samples
    assert len(table) == samples * len({"reference", *kernels})
    assert max(table.values()) <= 1


@pytest.fixture(scope="session")
def kernels(wraith_md, prefix):
    return prefix / "bin/wraith-md-kernels"


@pytest.fixture(scope="session")
def variants(kernels):
    return run([kernels, "--list"]).stdout.split()


@pytest.fixture(scope="session", params=["opencl", "cuda"])
def gpu(request, kernels):
    """The name of a back end that has a device here."""
    probe = [kernels, "--kernel", "none", "--sample", "one-molecule", "--gpu", request.param]
    done = run(probe, check=False, timeout=120)
    absent = ["this build has no", "is not installed", "reports a device", "no CUDA-capable device"]
    absent.append("the toolkit's stub")
    if any(reason in done.stderr for reason in absent):
        pytest.skip(done.stderr.strip())
    assert done.returncode == 0, done.stdout + done.stderr
    return request.param


@pytest.fixture(scope="session")
def simulated_cuda(kernels, tmp_path_factory):
    """An environment in which NVIDIA's driver is kernels/simulated_cuda.cpp, with two devices."""
    probe = [kernels, "--kernel", "none", "--sample", "one-molecule", "--gpu", "cuda"]
    nvcc = shutil.which("nvcc")
    if not nvcc or "this build has no" in run(probe, check=False).stderr:
        pytest.skip("needs nvcc on the PATH and a build with CUDA")
    folder = tmp_path_factory.mktemp("driver")
    flags = ["-std=c++17", "-O1", "-shared", "-cudart", "none", "-Xcompiler", "-fPIC,-pthread"]
    source = REPO / "test/md/kernels/simulated_cuda.cpp"
    run([nvcc, *flags, f"-I{SOURCE}", source, "-o", folder / "libcuda.so.1"])
    return {"LD_LIBRARY_PATH": f"{folder}:{os.environ.get('LD_LIBRARY_PATH', '')}".rstrip(":")}


def test_every_variant_matches_the_reference_kernel(kernels, variants):
    assert variants[-2:] == ["portable", "reference"]
    assert_all_agree(run([kernels, "--check"]).stdout, variants, 11)


def test_neon_matches_the_reference_kernel_under_emulation(tmp_path):
    compiler, emulator = shutil.which("aarch64-linux-gnu-gcc"), shutil.which("qemu-aarch64")
    if not (compiler and emulator):
        pytest.skip("needs Debian's gcc-aarch64-linux-gnu, libc6-dev-arm64-cross and qemu-user")
    folders = [SOURCE / "md/nonbonded", SOURCE / "md/gpu", REPO / "apps/md-kernels"]
    sources = [*MEMORY, *(file for folder in folders for file in folder.glob("*.c"))]
    flags = ["-O0", "-static", "-D_GNU_SOURCE", f"-I{SOURCE}", "-Wall", "-Wextra", "-Werror"]
    run([compiler, *flags, *sources, "-lm", "-o", tmp_path / "kernels"], timeout=180)
    for sample in ["tight-ewald", "vacuum-force-switch"]:
        done = run([emulator, tmp_path / "kernels", "--kernel", "neon", "--sample", sample])
        assert_all_agree(done.stdout, ["neon"], 1)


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


def test_nvidias_own_library_has_every_function_that_is_looked_up(
    kernels, simulated_cuda, tmp_path
):
    """The toolkit's stub exports what the driver does, and fails only when it is called."""
    stub = Path(shutil.which("nvcc")).resolve().parents[1] / "lib64/stubs/libcuda.so"
    if not stub.exists():
        pytest.skip(f"needs {stub}")
    (tmp_path / "libcuda.so.1").symlink_to(stub)
    command = [kernels, "--kernel", "none", "--sample", "one-molecule", "--gpu", "cuda"]
    done = run(command, env={"LD_LIBRARY_PATH": tmp_path}, check=False)
    assert "cannot use a CUDA device: libcuda.so.1 is the toolkit's stub" in done.stderr


def test_auto_takes_a_cuda_device(md, simulated_cuda):
    on_cpu = md(*DEMO, "--steps", 0, "--gpu", "off", env=simulated_cuda)
    on_gpu = md(*DEMO, "--steps", 0, env=simulated_cuda)
    assert "simulator" not in on_cpu.stdout
    assert "simulator (CUDA device 0)" in on_gpu.stdout
    assert on_gpu.energies[0]["POTENTIAL"] == pytest.approx(on_cpu.energies[0]["POTENTIAL"], 1e-5)


def test_auto_warns_of_an_unusable_device_and_runs_without(md, simulated_cuda):
    simulation = md(*DEMO, "--steps", 0, env={**simulated_cuda, "SIMULATED_CUDA_FAULT": "load"})
    assert "not using simulator (CUDA device 0): a simulated fault" in simulation.stderr
    assert simulation.energies


def test_auto_warns_of_a_broken_driver_but_not_of_hidden_devices(md, simulated_cuda):
    broken = md(*DEMO, "--steps", 0, env={**simulated_cuda, "SIMULATED_CUDA_FAULT": "start"})
    hidden = md(*DEMO, "--steps", 0, env={**simulated_cuda, "SIMULATED_CUDA_FAULT": "hidden"})
    assert broken.energies and hidden.energies
    assert "warning" not in hidden.stderr
    # On a real GPU, OpenCL may take CUDA's place.
    warning = f"warning: {socket.gethostname()} cannot use CUDA: a simulated fault."
    assert (warning in broken.stderr) != ("OpenCL device" in broken.stdout)


def one_faulty_rank(wraith_md, simulated_cuda, fault, *args):
    """The launcher's words for two ranks, of which the first has the fault."""
    rank = ["-n", 1, "env", f"LD_LIBRARY_PATH={simulated_cuda['LD_LIBRARY_PATH']}"]
    program = [wraith_md, *DEMO, "--steps", 0, *args]
    return [*rank, f"SIMULATED_CUDA_FAULT={fault}", *program, ":", *rank, *program]


def test_the_log_says_if_only_some_ranks_have_a_gpu(wraith_md, simulated_cuda, tmp_path):
    ranks = one_faulty_rank(wraith_md, simulated_cuda, "hidden")
    (tmp_path / "no-drivers").mkdir()
    done = run([*LAUNCHER, *ranks], cwd=tmp_path, env={"OCL_ICD_VENDORS": tmp_path / "no-drivers"})
    assert "Warning: only 1 of the 2 ranks could take a GPU" in done.stdout


def test_a_failed_kernel_ends_the_run(md, simulated_cuda):
    env = {**simulated_cuda, "SIMULATED_CUDA_FAULT": "kernel"}
    error = md(*DEMO, "--gpu", "cuda", env=env, check=False).error
    assert error.startswith("CUDA failed in the force kernel: a simulated fault.")


@pytest.mark.skipif(MPI.is_open_mpi, reason="its launcher always ends the other ranks")
def test_a_failed_kernel_ends_the_other_ranks(wraith_md, simulated_cuda, tmp_path):
    """Under a launcher that would let them run on."""
    ranks = one_faulty_rank(wraith_md, simulated_cuda, "kernel", "--gpu", "cuda")
    done = run([*LAUNCHER, "-disable-auto-cleanup", *ranks], cwd=tmp_path, check=False)
    assert done.returncode != 0
    assert "CUDA failed in the force kernel" in done.stderr


def test_benchmark_times_each_job(kernels, variants):
    done = run([kernels, "--bench", "--sample", "dhfr-size", "--kernel", variants[0]])
    sample, atoms, *times, kernel = done.stdout.splitlines()[-1].split()
    assert (sample, atoms, kernel) == ("dhfr-size", "24000", variants[0])
    assert len(times) == 4
    assert min(map(float, times)) > 0


@pytest.mark.parametrize(
    ("args", "status", "message"),
    [
        (["--kernel", "mmx"], 1, 'no short-range kernel "mmx". Choose from auto,'),
        (["--gpu", "metal"], 2, 'cuda, opencl or off, not "metal"'),
        (["--seed", "-1"], 2, 'a whole number, not "-1"'),
        (["--sample", "tea"], 2, 'no sample "tea"'),
        (["--kernel"], 2, 'missing after "--kernel"'),
    ],
)
def test_wrong_options_are_named(kernels, args, status, message):
    done = run([kernels, *args], check=False)
    assert done.returncode == status
    assert message in done.stderr


@needs_systems
def test_every_variant_meets_the_reference_answers(check_reference, variants):
    for kernel in variants[1:]:
        for name in ["deca-ala/run", "ala3/run"]:
            check_reference(name, "--gpu", "off", "--kernel", kernel)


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
    piston = ["--langevin", "on", "--langevinTemp", 300, "--langevinDamping", 1]
    piston += ["--langevinPiston", "on", "--langevinPistonTemp", 300]
    args = [*DEMO, *piston, "--steps", 12, "--stepspercycle", 4, "--outputEnergies", 4]
    on_cpu = md(*args, "--gpu", "off", "--outputName", "cpu")
    on_gpu = md(*args, "--gpu", gpu, "--outputName", "gpu", **layout)
    assert len(on_gpu.energies) == len(on_cpu.energies) == 4
    for got, expected in zip(on_gpu.energies, on_cpu.energies):
        for term, limit in {"VDW": 0.02, "ELECT": 0.05, "PRESSURE": 2, "VOLUME": 0.05}.items():
            assert got[term] == pytest.approx(expected[term], abs=limit), term
    assert np.abs(on_gpu.binary("gpu.coor") - on_cpu.binary("cpu.coor")).max() < 1e-3


def test_auto_does_not_take_a_cpu_for_a_gpu(md):
    if MAY_HAVE_A_GPU:
        pytest.skip("this machine may have a real GPU")
    simulation = md(*DEMO, "--steps", 0, "--gpu", "auto")
    assert simulation.energies
    assert "OpenCL" not in simulation.stdout


@pytest.mark.parametrize("ranks", [None, 2])
@pytest.mark.parametrize(("choice", "name"), [("cuda", "a CUDA"), ("opencl", "an OpenCL")])
def test_a_missing_device_is_a_clear_error(md, tmp_path, choice, name, ranks):
    (tmp_path / "no-drivers").mkdir()
    hidden = {"CUDA_VISIBLE_DEVICES": "", "OCL_ICD_VENDORS": tmp_path / "no-drivers"}
    error = md(*DEMO, "--gpu", choice, ranks=ranks, env=hidden, check=False).error
    assert error.startswith(f"cannot use {name} device: ")
    assert "--gpu off" in error


def test_no_gpu_library_is_linked(wraith_md):
    libraries = run(["readelf", "--dynamic", wraith_md]).stdout.lower()
    assert "libc.so" in libraries
    assert "cuda" not in libraries
    assert "opencl" not in libraries


def two_sockets():
    """hwloc's XML for sockets of four CPUs each, with GPUs on buses 10 and 11, and on 20 and 21."""

    def sets(cpu_bits, node_bits):
        return (
            f'cpuset="{cpu_bits:#x}" complete_cpuset="{cpu_bits:#x}" '
            f'nodeset="{node_bits:#x}" complete_nodeset="{node_bits:#x}"'
        )

    def package(index, buses):
        own = sets(0xF << 4 * index, 1 << index)
        cpus = "".join(
            f'<object type="PU" os_index="{cpu}" {sets(1 << cpu, 1 << index)}/>'
            for cpu in range(4 * index, 4 * index + 4)
        )
        gpus = "".join(
            f'<object type="PCIDev" pci_busid="0000:{bus}:00.0" '
            'pci_type="0302 [10de:2330] [10de:16c1] a1"/>'
            for bus in buses
        )
        return (
            f'<object type="Package" os_index="{index}" {own}>'
            f'<object type="NUMANode" os_index="{index}" {own}/>{cpus}{gpus}</object>'
        )

    machine = f'<object type="Machine" os_index="0" {sets(0xFF, 3)}>'
    sockets = package(0, [10, 11]) + package(1, [20, 21])
    return f'<topology version="2.0">\n{machine}{sockets}</object></topology>\n'


def test_ranks_take_the_nearest_gpus_in_turn(tmp_path):
    (tmp_path / "machine.xml").write_text(two_sockets())
    hwloc = run(["pkg-config", "--cflags", "--libs", "hwloc"]).stdout.split()
    sources = [REPO / "test/md/kernels/nearest.c", SOURCE / "md/gpu/nearest.c", *MEMORY]
    flags = ["-D_GNU_SOURCE", "-DMD_HAVE_HWLOC", f"-I{SOURCE}"]
    run(["cc", *flags, *sources, *hwloc, "-o", tmp_path / "nearest"])

    def buses_of_ranks(masks, buses):
        command = [tmp_path / "nearest", masks, *(f"0000:{bus}:00.0" for bus in buses)]
        env = {"HWLOC_COMPONENTS": "xml,stop", "HWLOC_XMLFILE": tmp_path / "machine.xml"}
        done = run(command, env=env)
        return [int(address.split(":")[1]) for address in done.stdout.split()]

    assert buses_of_ranks("1,2,4", [20, 10, 11]) == [10, 11, 10]
    assert buses_of_ranks("10,20,40", [10, 20, 11]) == [20, 20, 20]
    assert buses_of_ranks("10,20,40", [10, 11]) == [10, 11, 10]
    # Launchers deal ranks to the sockets in blocks or in turn, and no GPU may be left idle.
    assert buses_of_ranks("1,2,10,20", [10, 11, 20, 21]) == [10, 11, 20, 21]
    assert buses_of_ranks("1,10,2,20", [10, 11, 20, 21]) == [10, 20, 11, 21]
    # Unbound ranks, with and without a core that the system keeps, and ranks that spill over.
    assert buses_of_ranks("ff,ff,ff,ff", [10, 20]) == [10, 20, 10, 20]
    assert buses_of_ranks("7f,7f,7f,7f", [10, 20]) == [10, 20, 10, 20]
    assert buses_of_ranks("1f,1f", [10, 20]) == [10, 10]
