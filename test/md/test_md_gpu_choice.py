"""Which device a rank takes, and what happens if it is missing or fails."""

import re
import shutil
import socket
from pathlib import Path

import pytest
from kernel_checks import DEMO, MEMORY, SOURCE
from launch import LAUNCHER, MAY_HAVE_A_GPU, MPI, REPO, run
from references import read_energies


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


def two_ranks(wraith_md, simulated_cuda, faults, *args):
    """The launcher's words for two ranks, each with its fault or with ""."""
    rank = ["-n", 1, "env", f"LD_LIBRARY_PATH={simulated_cuda['LD_LIBRARY_PATH']}"]
    program = [wraith_md, *DEMO, *(args or ["--steps", 0])]
    first, second = ([*rank, f"SIMULATED_CUDA_FAULT={fault}", *program] for fault in faults)
    return [*first, ":", *second]


def test_the_log_says_if_only_some_ranks_have_a_gpu(wraith_md, simulated_cuda, tmp_path):
    ranks = two_ranks(wraith_md, simulated_cuda, ["hidden", ""])
    (tmp_path / "no-drivers").mkdir()
    done = run([*LAUNCHER, *ranks], cwd=tmp_path, env={"OCL_ICD_VENDORS": tmp_path / "no-drivers"})
    assert "Warning: only 1 of the 2 ranks could take a GPU" in done.stdout


def test_work_leaves_a_gpu_that_is_slower_than_a_cpu(md, wraith_md, simulated_cuda, tmp_path):
    """The only patch, and so all the work, starts on the first rank."""
    steps = ["--steps", 8, "--stepspercycle", 2, "--outputEnergies", 8]
    ranks = two_ranks(wraith_md, simulated_cuda, ["slow", "hidden"], *steps)
    (tmp_path / "no-drivers").mkdir()
    done = run([*LAUNCHER, *ranks], cwd=tmp_path, env={"OCL_ICD_VENDORS": tmp_path / "no-drivers"})
    assert int(re.search(r"AFTER (\d+) MOVES", done.stdout)[1]) > 0
    alone = md(*DEMO, *steps, "--gpu", "off")
    assert read_energies(done.stdout)[-1]["TOTAL"] == pytest.approx(
        alone.energies[-1]["TOTAL"], 1e-5
    )


def test_the_mesh_stays_on_the_cpu_if_cufft_cannot_be_used(md, simulated_cuda):
    done = md(*DEMO, "--steps", 0, env={**simulated_cuda, "SIMULATED_CUDA_FAULT": "plan"})
    assert "PME stays on the CPU, which is slower: cuFFT cannot plan" in done.stdout
    alone = md(*DEMO, "--steps", 0, "--gpu", "off")
    assert done.energies[0]["ELECT"] == pytest.approx(alone.energies[0]["ELECT"], 1e-5)


def test_a_failed_kernel_ends_the_run(md, simulated_cuda):
    env = {**simulated_cuda, "SIMULATED_CUDA_FAULT": "kernel"}
    error = md(*DEMO, "--gpu", "cuda", env=env, check=False).error
    assert error.startswith("CUDA failed in a kernel: a simulated fault.")


@pytest.mark.skipif(MPI.is_open_mpi, reason="its launcher always ends the other ranks")
def test_a_failed_kernel_ends_the_other_ranks(wraith_md, simulated_cuda, tmp_path):
    """Under a launcher that would let them run on."""
    ranks = two_ranks(wraith_md, simulated_cuda, ["kernel", ""])
    done = run([*LAUNCHER, "-disable-auto-cleanup", *ranks], cwd=tmp_path, check=False)
    assert done.returncode != 0
    assert "CUDA failed in a kernel" in done.stderr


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
