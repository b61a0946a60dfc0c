"""The three Fortran bindings mixed with C, however they are linked or loaded; and coarrays."""

import functools
import shutil

import pytest
from launch import LIBRARY, MIXED, MPI, MPICC, MPIFC, ONE_NODE, PROGRAMS, TWO_NODES, on, run

EVERYWHERE = "world windows handles_cross_languages attributes error_handlers"
WRAITH = (f"-L{LIBRARY.parent}", f"-Wl,-rpath,{LIBRARY.parent}", "-lwraith")

pytestmark = pytest.mark.skipif(
    not shutil.which(MPIFC) or not shutil.which("gfortran"), reason=f"needs {MPIFC} and gfortran"
)
each_binding = pytest.mark.parametrize("binding", ["mpif_h", "use_mpi", "use_mpi_f08"])


@pytest.fixture(scope="module")
def fortran(prefix, tmp_path_factory):
    """fortran(binding, *flags) builds bindings.F90, once, and returns the file."""
    c_half = tmp_path_factory.mktemp("bindings") / "c_half.o"
    run([MPICC, "-D_GNU_SOURCE", "-fPIC", "-c", PROGRAMS / "bindings.c", "-o", c_half])

    @functools.lru_cache(maxsize=None)
    def build(binding, *flags):
        folder = tmp_path_factory.mktemp(binding)
        options = ["-O0", "-w", "-fallow-argument-mismatch", "-ffree-line-length-none"]
        options += ["-DOPEN_MPI"] * MPI.is_open_mpi
        sources = [f"-D{binding.upper()}", PROGRAMS / "bindings.F90", c_half]
        run([MPIFC, *options, *sources, "-o", "bindings", *flags], cwd=folder)
        return folder / "bindings"

    return build


@pytest.mark.core
@each_binding
@on(ONE_NODE, TWO_NODES)
def test_preloaded(served, fortran, layout, binding):
    cases = f"{EVERYWHERE} shared" if layout.nodes == 1 else EVERYWHERE
    # Open MPI 4 then has a universe with room to spare.
    served(
        layout, fortran(binding), env={"TEST_CASES": cases, "OMPI_MCA_orte_set_default_slots": 9}
    )


@each_binding
@pytest.mark.parametrize("policy", ["--as-needed", "--no-as-needed"])
def test_linked(served, fortran, binding, policy):
    executable = fortran(binding, f"-Wl,{policy}", *WRAITH)
    served(TWO_NODES, executable, env={"TEST_CASES": EVERYWHERE}, preload=False)


@each_binding
def test_linked_with_no_call_from_c(mpirun, tmp_path, binding):
    """Only MPI_Init then keeps the library, and it alone would let the linker drop the binding."""
    use = {"mpif_h": "include 'mpif.h'", "use_mpi": "use mpi", "use_mpi_f08": "use mpi_f08"}
    (tmp_path / "bare.f90").write_text(
        f"""{use[binding]}
        call MPI_Init(ierror)
        call MPI_Comm_size(MPI_COMM_WORLD, nranks, ierror)
        print '(i0)', nranks
        call MPI_Finalize(ierror)
        end"""
    )
    run([MPIFC, "-Wl,--as-needed", "bare.f90", "-o", "bare", *WRAITH], cwd=tmp_path)
    assert mpirun(ONE_NODE, tmp_path / "bare", preload=False).stdout.split() == ["2", "2"]


@pytest.mark.core
@each_binding
@pytest.mark.parametrize("when", ["before_init", "after_init"])
def test_loaded_while_running(served, fortran, binding, when):
    plugin = fortran(binding, "-DPLUGIN", "-shared", "-fPIC")
    served(TWO_NODES, "loader", plugin, when, env={"TEST_CASES": EVERYWHERE})


@pytest.fixture(scope="module")
def coarrays(tmp_path_factory):
    library = run([MPIFC, "-print-file-name=libcaf_mpich.so"]).stdout.strip()
    if "-lmpich" not in run([MPIFC, "-show"]).stdout.split() or not library.startswith("/"):
        pytest.skip("needs Debian's MPICH and its OpenCoarrays (libcoarrays-mpich-dev)")
    executable = tmp_path_factory.mktemp("coarrays") / "coarrays"
    run([MPIFC, "-fcoarray=lib", PROGRAMS / "coarrays.f90", "-o", executable, library])
    return executable


@on(ONE_NODE, TWO_NODES, MIXED)
def test_coarrays(mpirun, coarrays, layout):
    job = mpirun(layout, coarrays)
    # OpenCoarrays leaves messages unreceived, of which UCX warns on the same stream.
    assert f"images {layout.world_size}\n" in job.stdout
    job.check_all_served(layout)
