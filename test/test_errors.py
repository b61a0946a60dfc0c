"""Wrong RMA calls: the class, the handler, and memory left as it was."""

from launch import ONE_NODE, TWO_NODES, each_case, on


@on(ONE_NODE, TWO_NODES)
@each_case("errors", besides=["fatal_by_default", "out_of_memory"])
def test_errors(served, layout, case):
    served(layout, "errors", case)


@on(ONE_NODE, TWO_NODES)
def test_the_default_handler_ends_the_job(mpirun, layout):
    job = mpirun(layout, "errors", "fatal_by_default", check=False)
    assert job.returncode != 0
    assert "about to fail" in job.stdout
    assert "tally" not in job.stdout


@on(ONE_NODE, TWO_NODES)
def test_out_of_memory(served, layout):
    job = served(layout, "errors", "out_of_memory")
    assert "wraith: cannot allocate 1.0 EiB" in job.stderr
