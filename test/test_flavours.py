"""Created, dynamic and shared windows pass through to the host MPI."""

import pytest
from launch import ONE_NODE, TWO_NODES, on


def total(job):
    return sum(map(sum, job.tally["operations"]))


def check_passed_through(job):
    assert job.report["windows"] == {"served": 0, "passed_through": 1}
    assert job.report["operations"] == {"direct": 0, "ghost": 0, "host": total(job)}


@on(ONE_NODE, TWO_NODES)
@pytest.mark.parametrize("case", ["created", "created_over_alloc_mem", "dynamic"])
def test_passes_through(mpirun, layout, case):
    check_passed_through(mpirun(layout, "flavours", case))


def test_shared_passes_through(mpirun):
    check_passed_through(mpirun(ONE_NODE, "flavours", "shared"))


@on(ONE_NODE, TWO_NODES)
@pytest.mark.parametrize("case", ["beside_an_allocated_window", "host_progresses_while_we_wait"])
def test_half_of_the_work_is_served(mpirun, layout, case):
    job = mpirun(layout, "flavours", case)
    windows, operations = job.tally["windows"] // 2, total(job) // 2
    route = "direct" if layout.nodes == 1 else "ghost"
    assert job.report["windows"] == {"served": windows, "passed_through": windows}
    assert job.report["operations"] == {
        "direct": 0,
        "ghost": 0,
        "host": operations,
        route: operations,
    }
