"""The memory of windows and MPI_Alloc_mem: zeroed, sparse, placed, inherited and given back."""

import math
import os
from dataclasses import dataclass

import pytest
from launch import LIBRARY, MPI, MPICC, ONE_NODE, REPO, TWO_NODES, Layout, all_cases, on, run

pytestmark = pytest.mark.core

C11 = ["-std=c11", "-D_GNU_SOURCE", "-O1", "-Wall", "-Wextra"]


@on(ONE_NODE, TWO_NODES)
def test_new_and_freed_blocks(served, layout):
    served(layout, "reuse", all_cases("reuse"))


@pytest.mark.skipif(
    MPI.release >= ((5,) if MPI.is_open_mpi else (4, 1)), reason=f"{MPI} allocates for itself"
)
def test_a_window_that_passes_through_starts_zeroed(mpirun):
    job = mpirun(Layout("ghostless", nodes=2, ranks=1, ghosts=0), "reuse", "blocks_start_zeroed")
    assert job.report["windows"]["passed_through"] > 0


@on(ONE_NODE, TWO_NODES)
def test_forked_children(served, layout):
    full = ["with_memory_full", "with_memory_full_and_a_child_that_waits"]
    assert "wraith:" not in served(layout, "forks", all_cases("forks", besides=full)).stderr


def test_pages_follow_their_owners_numa_policy(served, program):
    if run([program("numa")], check=False).returncode:
        pytest.skip("the kernel has no NUMA policies, or does not let us read them")
    served(ONE_NODE, "numa", "neighbours_follow_the_owner")


def test_extents_match_a_model_and_stay_balanced(tmp_path):
    source = REPO / "test/unit/extents.c"
    run(["cc", *C11, f"-I{REPO}/src", source, "-o", tmp_path / "extents"])
    depths = [int(depth) for depth in run([tmp_path / "extents"]).stdout.split()]
    assert len(depths) == 3
    assert max(depths) <= 1.45 * math.log2(100_000)


@dataclass(frozen=True)
class Pinning(Layout):
    """A layout whose MPI library has a registration cache that the test can see."""

    cache: os.PathLike = LIBRARY

    @property
    def preload(self):
        return f"{LIBRARY}:{self.cache}"

    @property
    def settings(self):
        """The real library would overwrite the mock's madvise and munmap with its own hooks."""
        return {**super().settings, "UCX_MEM_EVENTS": "no", "OMPI_MCA_memory": "^patcher"}


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    library = tmp_path_factory.mktemp("pinning") / "libpinning.so"
    run([MPICC, *C11, "-shared", "-fPIC", REPO / "test/tools/pinning_mpi.c", "-o", library, "-ldl"])
    return library


@pytest.mark.parametrize("spin", [0, 1])
@pytest.mark.only_ghosts
def test_an_idle_ghost_unpins_freed_pages(served, cache, spin):
    layout = Pinning("two_nodes", nodes=2, ranks=1, cache=cache)
    served(layout, "pinned", "by_an_idle_ghost", env={"WRAITH_SPIN": spin})


@pytest.mark.parametrize("flavour", ["allocate", "shared"])
def test_a_neighbour_unpins_freed_pages(served, cache, flavour):
    layout = Pinning("one_node", nodes=1, ranks=2, cache=cache)
    served(layout, "pinned", "by_a_neighbour", env={"TEST_FLAVOUR": flavour})
