"""The programs in examples/, built as their manual says."""

import re
import shlex
import shutil

import pytest
from launch import MIXED, MPICC, MPIFC, ONE_NODE, REPO, on, run

EXAMPLES = sorted((REPO / "examples").glob("*.[cf]*"))


def mandelbrot_area(side=512, iterations=200):
    numpy = pytest.importorskip("numpy")
    steps = numpy.arange(side) * 2.5 / side
    c = ((steps - 2) + 1j * (steps[:, None] - 1.25)).ravel()
    z = numpy.zeros_like(c)
    for _ in range(iterations - 1):
        z = z * z + c
        near = abs(z) <= 2
        z, c = z[near], c[near]
    return len(z) * (2.5 / side) ** 2


@pytest.fixture(scope="module", params=EXAMPLES, ids=lambda source: source.name)
def example(request, prefix, tmp_path_factory):
    source, folder = request.param, tmp_path_factory.mktemp("example")
    compiler = [MPICC, "-std=c11", "-Wextra", "-Werror"] if source.suffix == ".c" else [MPIFC]
    if not shutil.which(compiler[0]):
        pytest.skip(f"needs {compiler[0]}")
    env = {"PKG_CONFIG_PATH": prefix / "lib/pkgconfig"}
    flags = shlex.split(run(["pkg-config", "--cflags", "--libs", "wraith"], env=env).stdout)
    flags += ["-lm"]
    run([*compiler, "-O2", "-Wall", source, "-o", source.stem, *flags], cwd=folder)
    return folder / source.stem


@on(ONE_NODE, MIXED)
def test_example_gets_the_known_answer(mpirun, example, layout):
    job = mpirun(layout, example, preload=False)
    figures = [float(text) for text in re.findall(r"\d+\.\d+", job.stdout)]
    if example.name == "task_counter":
        assert figures == [pytest.approx(mandelbrot_area(), rel=1e-3)]
    else:
        found, in_theory = figures
        assert 0.01 < found == pytest.approx(in_theory, rel=1e-9)
    assert job.report["windows"]["served"] > 0
    assert job.report["windows"]["passed_through"] == 0
    assert (job.report["ghost_activity"]["requests"] > 0) == (layout.nodes > 1)


def test_every_example_is_in_the_manual():
    manual = (REPO / "docs/guide/extensions.md").read_text()
    assert EXAMPLES
    assert [source.name for source in EXAMPLES if f"examples/{source.name}" not in manual] == []
