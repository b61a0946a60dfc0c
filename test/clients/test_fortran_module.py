"""The Fortran module `wraith`, as installed and as compiled from its installed source."""

import json
import re
import shutil

import pytest
from launch import LIBRARY, MPIFC, ONE_NODE, PROGRAMS, TWO_NODES, on, run

WRAITH = [f"-L{LIBRARY.parent}", "-lwraith"]

pytestmark = pytest.mark.skipif(
    not shutil.which(MPIFC) or not shutil.which("gfortran"), reason=f"needs {MPIFC} and gfortran"
)


@pytest.fixture(scope="module", params=["mpi", "mpi_f08"])
def module_test(request, prefix, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    options = ["-O2", "-ffree-line-length-none", f"-I{prefix}/include"]
    options += ["-DF08"] * (request.param == "mpi_f08")
    run([MPIFC, *options, PROGRAMS / "module.F90", "-o", "module_test", *WRAITH], cwd=folder)
    return folder / "module_test"


@pytest.mark.core
@on(ONE_NODE, TWO_NODES)
def test_every_routine(mpirun, prefix, module_test, layout, tmp_path):
    job = mpirun(layout, module_test, env={"WRAITH_TRACE": "trace.json"})
    job.check_all_served(layout)
    version = run([prefix / "bin/wraith-run", "--version"]).stdout.split()[1]
    assert job.stdout == f"[{version:20}]\n"
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert {e["name"] for e in events if e.get("cat") == "region"} == {"padded name", "x" * 127}


def test_channel_over_a_section_with_gaps_is_explained(mpirun, module_test):
    job = mpirun(ONE_NODE, module_test, "fatal", check=False)
    assert job.returncode != 0
    assert re.search("wraith_put_init.*array section with gaps", job.stderr)


@pytest.mark.core
@pytest.mark.parametrize("compiler", ["-D_GFORTRAN_ITSELF", "-U__GFORTRAN__"])
def test_source_is_standard_and_has_all_of_the_header(prefix, tmp_path, compiler):
    """Without gfortran's macro, the source is what other compilers see."""
    source = prefix / "include/wraith.F90"
    run([MPIFC, "-std=f2018", "-Wall", "-Werror", compiler, "-c", source], cwd=tmp_path)
    text = run([MPIFC, compiler, "-E", source], cwd=tmp_path).stdout
    in_c = set(re.findall(r"\b(wraith_\w+)\(", (prefix / "include/wraith.h").read_text()))
    routines = re.findall(r'subroutine (\w+)\([^)]*\)[\s&]*(?:bind\(C,name="(\w+)")?', text)
    assert {re.sub("_f08$", "", name) for name, _ in routines} == in_c
    exported = run(["nm", "--dynamic", "--defined-only", LIBRARY]).stdout.split()
    assert {label or f"{name}_" for name, label in routines} <= set(exported)
