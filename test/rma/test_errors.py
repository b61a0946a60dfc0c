"""Wrong RMA calls: the class, the handler, and memory left as it was."""

import pytest
from launch import ONE_NODE, TWO_NODES, all_cases, on

pytestmark = pytest.mark.core

FATAL = {
    "fatal_by_default": "wraith: MPI_Put on rank 0: bytes 128 to 135 ",
    "out_of_memory_is_fatal_by_default": "cannot allocate 256.0 TiB",
}


@on(ONE_NODE, TWO_NODES)
def test_errors(served, layout):
    cases = all_cases("errors", besides=[*FATAL, "out_of_memory"])
    assert served(layout, "errors", cases).stderr == ""


@on(ONE_NODE, TWO_NODES)
def test_a_lack_of_memory_is_explained(served, layout):
    lines = served(layout, "errors", "out_of_memory").stderr.splitlines()
    assert lines
    assert all("Use more nodes or smaller arrays" in line for line in lines)


@on(ONE_NODE, TWO_NODES)
@pytest.mark.parametrize("case", FATAL)
def test_the_default_handler_ends_the_job(mpirun, layout, case):
    job = mpirun(layout, "errors", case, check=False, timeout=30)
    assert job.returncode != 0
    assert FATAL[case] in job.stderr
    assert "tally" not in job.stdout
