"""The random numbers, the grid of patches and the balancer's choice, each on its own."""

import pytest
from launch import MPICC, REPO, run

SOURCES = [*(REPO / "src/md/base").glob("*.c"), REPO / "test/md/engine/parts.c"]
MODULES = ["patch/grid", "patch/proxy_map", "balance/refine"]
SOURCES += [REPO / f"src/md/{name}.c" for name in MODULES]


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    executable = tmp_path_factory.mktemp("engine") / "parts"
    flags = ["-std=c11", "-D_GNU_SOURCE", "-O1", f"-I{REPO}/src", f"-I{REPO}/include"]
    run([MPICC, *flags, *SOURCES, "-o", executable, "-lm"])
    return executable


@pytest.mark.parametrize(
    "case", ["philox", "normals", "pairs", "homes", "balance", "alternates", "headroom"]
)
def test_part(parts, case):
    done = run([parts, case], check=False)
    assert done.returncode == 0, done.stderr
