"""A real Apptainer, with a container and a user namespace for each process."""

import json
import shutil

import pytest
from launch import MPI_WITH_OWN_USERS, PREFIX, mpi_library, run

pytestmark = [
    pytest.mark.long,
    pytest.mark.skipif(not shutil.which("apptainer"), reason="needs apptainer"),
]


@pytest.fixture
def contained(prefix, program, tmp_path):
    """contained(options, folders) runs a busy target in an image that borrows the host's system."""
    image, work = tmp_path / "image", tmp_path / "work"
    work.mkdir()
    for name in "usr", "etc", "tmp", "proc", "sys", "dev":
        (image / name).mkdir(parents=True)
    for name in "bin", "lib", "lib64":
        (image / name).symlink_to(f"usr/{name}")
    executable = program("progress")
    needed = ["/usr", "/etc", work, executable.parent, mpi_library(executable).parent.parent]
    apptainer = ["apptainer", "--silent", "exec", "--userns", "--no-mount=tmp,home"]
    if run([*apptainer, "--bind=/usr", image, "/bin/true"], check=False).returncode != 0:
        pytest.skip("apptainer cannot start a container here")

    def launch(options, folders):
        start = [prefix / "bin/wraith-run", "-n2", "--report=report.json", *options.split()]
        start += [*apptainer, *(f"--bind={folder}" for folder in needed + folders), image]
        env = {**MPI_WITH_OWN_USERS, "TMPDIR": work}
        done = run([*start, executable, "every_operation"], env=env, cwd=work, check=False)
        report = work / "report.json"
        return done, json.loads(report.read_text() or "null") if report.exists() else None

    return launch


@pytest.mark.parametrize("nodes", [1, 2])
def test_a_busy_target_answers(contained, nodes):
    done, report = contained(f"--simulate-nodes={nodes}", [PREFIX])
    assert done.returncode == 0, done.stderr
    assert (report["ranks"], report["nodes"]) == (2, nodes)
    assert report["windows"] == {"served": 1, "passed_through": 0}


def test_a_container_that_cannot_see_wraith_ends_the_job(contained):
    done, _ = contained("--simulate-nodes=2", [])
    assert (done.returncode != 0, done.stdout.count("case ")) == (True, 0)
    assert "the program has started MPI without Wraith" in done.stderr
