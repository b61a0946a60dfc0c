"""Fixtures that run wraith-md."""

import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
import small_system
from launch import LAUNCHER, REPO, run
from md_files import SYSTEMS, read_binary
from references import COMMANDS, Reference, read_energies

from job import fits_nodes


@dataclass
class Simulation:
    """A finished run of wraith-md, whose files are in `folder`."""

    returncode: int
    stdout: str
    stderr: str
    folder: Path

    @property
    def energies(self):
        return read_energies(self.stdout)

    @property
    def errors(self):
        """The messages of a run that failed. Only --check gives more than one."""
        assert self.returncode != 0
        return self.lines("wraith-md: ", self.stderr)

    @property
    def error(self):
        """The message of a run that failed, which must have been printed once."""
        assert len(self.errors) == 1, self.stderr
        return self.errors[0]

    def lines(self, label, text=None):
        """What follows the label on each line of the log that starts with it."""
        lines = (self.stdout if text is None else text).splitlines()
        return [line[len(label) :] for line in lines if line.startswith(label)]

    def numbers(self, label):
        return np.array([line.split() for line in self.lines(label)], float)

    def binary(self, name):
        return read_binary(self.folder / name)


def check_routes(report, nodes):
    assert report["windows"]["served"] > 0
    assert report["windows"]["passed_through"] == 0
    assert fits_nodes(report, nodes)


@pytest.fixture(scope="session")
def wraith_md(prefix):
    program = prefix / "bin/wraith-md"
    if not program.exists():
        pytest.skip("wraith-md was not built; configure says which library it lacks")
    return program


@pytest.fixture(scope="session")
def kernels(wraith_md, prefix):
    return prefix / "bin/wraith-md-kernels"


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
    """An environment in which NVIDIA's driver and cuFFT are kernels/simulated_cuda.cpp."""
    probe = [kernels, "--kernel", "none", "--sample", "one-molecule", "--gpu", "cuda"]
    nvcc = shutil.which("nvcc")
    if not nvcc or "this build has no" in run(probe, check=False).stderr:
        pytest.skip("needs nvcc on the PATH and a build with CUDA")
    folder = tmp_path_factory.mktemp("driver")
    flags = ["-std=c++17", "-O1", "-shared", "-cudart", "none", "-Xcompiler", "-fPIC"]
    source = REPO / "test/md/kernels/simulated_cuda.cpp"
    run(
        [nvcc, *flags, f"-I{REPO}/src", source, "-lfftw3f", "-o", folder / "libcuda.so.1"],
        timeout=120,
    )
    (folder / "libcufft.so.12").symlink_to("libcuda.so.1")
    return {"LD_LIBRARY_PATH": f"{folder}:{os.environ.get('LD_LIBRARY_PATH', '')}".rstrip(":")}


@pytest.fixture
def md(wraith_md, prefix, tmp_path, tmp_path_factory):
    """md(*args) runs wraith-md in tmp_path and returns a Simulation.

    `script` is saved as run.namd and becomes the configuration. Without `ranks` there is one
    process and no launcher. With them the job runs under Wraith on `nodes` simulated nodes, or on
    plain MPI if `plain` is set. Each rank has one thread unless --threads is given. Other keywords
    go to launch.run.

    The MPI library gives right answers too, so a run under Wraith must report the routes it took.
    """

    def simulate(*args, script=None, ranks=None, nodes=1, plain=False, env=None, **options):
        if script is not None:
            (tmp_path / "run.namd").write_text(script)
            args = (*args, "run.namd")
        if ranks is None:
            launcher = []
        elif plain:
            launcher = [*LAUNCHER, "-n", ranks]
        else:
            launcher = [prefix / "bin/wraith-run", "-n", ranks]
            launcher += ["--simulate-nodes", nodes] if nodes > 1 else []
        served = ranks is not None and not plain
        report = tmp_path_factory.mktemp("report") / "report.json"
        done = run(
            [*launcher, wraith_md, *args],
            env={"OMP_NUM_THREADS": 1, "WRAITH_REPORT": report, **(env or {})},
            cwd=tmp_path,
            **options,
        )
        if served and done.returncode == 0 and "ENERGY:" in done.stdout:
            check_routes(json.loads(report.read_text()), nodes)
        return Simulation(done.returncode, done.stdout, done.stderr, tmp_path)

    return simulate


@pytest.fixture
def on_system(md, tmp_path):
    """on_system("ala3/run", commands, *args) runs Tcl commands after a reference configuration.

    Files are written in tmp_path, the final ones as out.*. Keywords go to `md`.
    """

    def simulate(name, commands, *args, **options):
        reference = Reference(SYSTEMS, name)
        reference.link_inputs(tmp_path)
        script = f"{reference.config.read_text()}\n{commands}\n"
        return md("--outputName", "out", *args, script=script, **options)

    return simulate


@pytest.fixture
def check_reference(on_system):
    """check_reference("ala3/run", *args) compares step 0's energies and forces with the answers."""

    def compare(name, *args, **options):
        simulation = on_system(name, COMMANDS, *args, **options)
        assert not Reference(SYSTEMS, name).misses(simulation.stdout, simulation.folder)
        return simulation

    return compare


@pytest.fixture
def small(md, tmp_path):
    """small(commands, *args) runs the system of small_system.py, with Tcl commands added.

    `files` replaces or adds files, as text or bytes, or removes them with None.
    """

    def simulate(commands="", *args, files=None, **options):
        contents = {**small_system.FILES, "run.namd": small_system.CONFIG + commands}
        for name, content in {**contents, **(files or {})}.items():
            if content is not None:
                data = content if isinstance(content, bytes) else content.encode()
                (tmp_path / name).write_bytes(data)
        return md(*args, "run.namd", **options)

    return simulate
