"""The program's world has no ghosts in it, and the ghosts run none of the program."""

import pytest
from launch import MIXED, MPI, MPICC, ONE_NODE, PROGRAMS, TWO_NODES, Layout, all_cases, on, run

pytestmark = pytest.mark.core


@on(ONE_NODE, MIXED)
def test_world(served, layout):
    served(layout, "world", all_cases("world", besides=["universe"]), layout.world_size)


@pytest.mark.parametrize("slots, universe", [(10, 8), (3, 2)])
def test_the_ghosts_take_no_part_of_the_universe(served, slots, universe):
    class WithSlots(Layout):
        @property
        def launcher(self):
            option = ["--host", f"localhost:{slots}"] if MPI.is_open_mpi else ["-usize", slots]
            return super().launcher + option

    served(WithSlots("with_slots", nodes=1, ranks=2, ghosts=2), "world", "universe", universe)


@on(ONE_NODE, TWO_NODES)
def test_rank_zero_keeps_stdin(mpirun, layout):
    job = mpirun(layout, "lifetime", "echo_stdin", stdin="one\ntwo\n")
    assert job.stdout == "read one\nread two\n"


@on(ONE_NODE, TWO_NODES)
def test_ghosts_run_no_user_code(mpirun, layout):
    lines = mpirun(layout, "lifetime", "leave_traces").stdout.splitlines()
    traces = ["after init", "after finalize", "exit handler", "buffered"]
    assert sorted(lines) == sorted(traces * layout.world_size)


@on(ONE_NODE, TWO_NODES)
def test_abort_ends_the_ghosts_too(mpirun, layout):
    job = mpirun(layout, "lifetime", "abort_job", check=False)
    assert job.returncode != 0
    assert "survived" not in job.stdout


def test_the_exit_status_is_the_programs(mpirun):
    assert mpirun(ONE_NODE, "lifetime", "fail_after_finalize", check=False).returncode == 7


@on(ONE_NODE, TWO_NODES)
def test_rma_works_in_a_finalize_callback(served, layout):
    served(layout, "lifetime", "clean_up_in_finalize")


@on(ONE_NODE, TWO_NODES)
def test_finalize_with_a_window_left(served, layout):
    served(layout, "lifetime", "leak_a_window")


@pytest.mark.skipif(
    MPI.release >= (5,) or MPI.has_standard_abi, reason="this MPI may have no C++ bindings"
)
def test_callbacks_of_the_cxx_bindings_get_the_world(mpirun, tmp_path):
    mpicxx = "mpicxx".join(MPICC.rsplit("mpicc", 1))
    run([mpicxx, "-w", PROGRAMS / "callbacks.cpp", "-o", tmp_path / "callbacks"])
    lines = mpirun(ONE_NODE, tmp_path / "callbacks").stdout.splitlines()
    each = ["copy: world", "delete: other", "delete: world", "error: world"]
    assert sorted(lines) == sorted(each * 2)
