"""Every way into the MPI library keeps the progress thread out."""

import re

import pytest
from launch import LIBRARY, MPI, MPICC, REPO, mpi_library, run

pytestmark = pytest.mark.core

ALWAYS_SAFE = """Abort Aint_add Aint_diff Get_library_version Get_version Is_thread_main Pcontrol
    Wtick Wtime""".split()
# These take no lock, or take it in the function that is their body.
WITHOUT = "Initialized Finalized Query_thread Init Init_thread Finalize Win_create_dynamic".split()
TAKERS = "ENTER_MPI", "SYNCHRONISE(", "COMPLETE_ALL(", "COMPLETE_LISTED("


def functions_of(library, prefix):
    listing = run(["nm", "-D", "--defined-only", library]).stdout
    return set(re.findall(rf" [TW] {prefix}(MPIX?_\w+)", listing))


def test_every_declared_function_is_wrapped(prefix):
    header = run([MPICC, "-E", "-P", "-x", "c", REPO / "src/shim/mpi_headers.h"]).stdout
    declared = set(re.findall(r"\bP(MPIX?_\w+) ?\(", header))
    if MPI.has_standard_abi:  # Wraith may have been built with another library's extensions
        declared = {name for name in declared if not re.match("MPIX|.*_(c2f|f2c)$", name)}
    native = functions_of(mpi_library(LIBRARY), "P") & declared
    assert len(native) > 400
    assert native - functions_of(LIBRARY, "") <= {f"MPI_{name}" for name in ALWAYS_SAFE}


def test_those_written_by_hand_begin_with_the_lock():
    sources = "".join(path.read_text() for path in (REPO / "src/shim").glob("*.[ch]"))
    found = re.findall(r"^int (?:FORM\()?(?:MPI|wraith)_(\w+)[^{;]*\n\{\n +(.*)", sources, re.M)
    assert len(found) > 80
    assert {name for name, first in found if not first.startswith(TAKERS)} == set(WITHOUT)
