"""The bundle for an offline node runs where there is nothing else."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from launch import MPI, REPO, run
from md_files import SYSTEMS

pytestmark = pytest.mark.skipif(
    MPI.abi != "mpich" or MPI.is_intel, reason="the bundle carries MPICH"
)

OWN_LOADER = ["/b/libc/ld.so", "--library-path", "/b/libc:/b/lib"]


@pytest.fixture(scope="module")
def root(wraith_md, prefix, tmp_path_factory):
    """A folder with nothing but the unpacked bundle, as b."""
    folder = tmp_path_factory.mktemp("root")
    file = folder / "bundle.tar.gz"
    systems = ["--systems", SYSTEMS] if SYSTEMS.is_dir() else []
    run([sys.executable, REPO / "scripts/bundle/pack.py", file, "--prefix", prefix, *systems])
    assert file.stat().st_size < 50 << 20
    run(["tar", "-xf", file], cwd=folder)
    file.unlink()
    (folder / "wraith-bundle").rename(folder / "b")
    return folder


def verdicts(done):
    return dict(re.findall(r"^(\w+) +(passed|skipped|FAILED)", done.stdout, re.M))


def run_in_chroot(root, *args, env=()):
    if run(["unshare", "--mount", "true"], check=False).returncode != 0:
        pytest.skip("needs the right to mount")
    for name in ("proc", "dev", "sys", "tmp"):
        (root / name).mkdir(exist_ok=True)
    mounts = 'for name in proc dev sys; do mount --rbind "/$name" "$name" || exit; done; exec "$@"'
    chroot = shutil.which("chroot", path=f"{os.environ['PATH']}:/usr/sbin")
    inside = ["env", "-i", *env, chroot, ".", *OWN_LOADER, "/b/libexec/bash", "/b/run", "--small"]
    command = ["unshare", "--mount", "sh", "-c", mounts, "sh", *inside, *args]
    return run(command, cwd=root, timeout=180, check=False)


def test_it_runs_in_an_empty_chroot(root):
    done = run_in_chroot(root, "--gpu", "off")
    passed = dict.fromkeys(["machine", "kernels", "references", "speed", "ghosts"], "passed")
    skipped = dict.fromkeys(["sanitizer"] + ["references"] * (not SYSTEMS.is_dir()), "skipped")
    assert verdicts(done) == {**passed, **skipped}, done.stdout + done.stderr
    assert list(verdicts(done))[-1] == "sanitizer"
    assert done.returncode == 0


def test_it_runs_the_simulated_driver_there(root, simulated_cuda):
    driver = Path(simulated_cuda["LD_LIBRARY_PATH"].split(":")[0])
    shutil.copytree(driver, root / "driver", symlinks=True)
    done = run_in_chroot(root, "kernels", "references", "speed", env=["LD_LIBRARY_PATH=/driver"])
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.search(r"fixed +cuda .* ok", done.stdout)
    assert re.search(r"water, --gpu cuda: \d", done.stdout)


def test_a_missing_gpu_fails_its_stages_and_no_others(root):
    """Outside the chroot, and so in another folder and with this machine's C library."""
    hidden = {"CUDA_VISIBLE_DEVICES": ""}
    done = run([root / "b/run", "--small", "kernels", "machine"], env=hidden, check=False)
    assert verdicts(done) == {"kernels": "FAILED", "machine": "passed"}
    assert "cannot use a CUDA device" in done.stdout
    assert done.returncode == 1
