"""The CPU's short-range kernels, and the program that checks them."""

import shutil

import pytest
from kernel_checks import MEMORY, SOURCE, assert_all_agree
from launch import REPO, run
from md_files import needs_systems


@pytest.fixture(scope="session")
def variants(kernels):
    return run([kernels, "--list"]).stdout.split()


def test_every_variant_matches_the_reference_kernel(kernels, variants):
    assert variants[-2:] == ["portable", "reference"]
    assert_all_agree(run([kernels, "--check"]).stdout, variants, 11)


def test_neon_matches_the_reference_kernel_under_emulation(tmp_path):
    compiler, emulator = shutil.which("aarch64-linux-gnu-gcc"), shutil.which("qemu-aarch64")
    if not (compiler and emulator):
        pytest.skip("needs Debian's gcc-aarch64-linux-gnu, libc6-dev-arm64-cross and qemu-user")
    folders = [SOURCE / "md/nonbonded", SOURCE / "md/gpu", REPO / "apps/md-kernels"]
    sources = [file for folder in folders for file in folder.glob("*.c")]
    sources += [*MEMORY, SOURCE / "md/base/splines.c"]
    flags = ["-O0", "-static", "-D_GNU_SOURCE", f"-I{SOURCE}", "-Wall", "-Wextra", "-Werror"]
    run([compiler, *flags, *sources, "-lm", "-o", tmp_path / "kernels"], timeout=180)
    for sample in ["tight-ewald", "vacuum-force-switch"]:
        done = run([emulator, tmp_path / "kernels", "--kernel", "neon", "--sample", sample])
        assert_all_agree(done.stdout, ["neon"], 1)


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
