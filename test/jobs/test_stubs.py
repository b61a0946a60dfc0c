"""A serial stand-in for MPI keeps its callers, and takes none from the real one."""

import sys
from pathlib import Path

import pytest
from launch import LIBRARY, ONE_NODE, REPO, mpi_library, run

pytestmark = [pytest.mark.core, pytest.mark.usefixtures("prefix")]

PRELOAD = {"LD_PRELOAD": LIBRARY}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stub")
    cc = ["cc", REPO / "test/tools/serial_stub.c", "-fPIC"]
    with_stub = ["-DUSER", "-L.", "-lmpiseq", f"-Wl,-rpath,{folder}"]
    run([*cc, "-shared", "-o", "libmpiseq.so"], cwd=folder)
    run([*cc, "-shared", "-o", "user.so", *with_stub], cwd=folder)
    run([*cc, "-shared", "-o", "unlinked.so", "-DUSER"], cwd=folder)
    run([*cc, "-o", "user", *with_stub], cwd=folder)
    return folder


def test_a_program_that_is_linked_with_one_loads_no_mpi(built):
    done = run([built / "user"], env={**PRELOAD, "LD_DEBUG": "files"})
    assert done.stdout == "serial -7\n"
    assert mpi_library(LIBRARY).name.partition(".")[0] + ".so" not in done.stderr


@pytest.mark.parametrize(
    "script",
    [
        "CDLL('./user.so').main()",
        "CDLL('./libmpiseq.so', RTLD_GLOBAL); CDLL('./unlinked.so').main()",
    ],
    ids=["private", "global"],
)
def test_an_interpreter_loads_one(built, script):
    done = run([sys.executable, "-c", f"from ctypes import *; {script}"], env=PRELOAD, cwd=built)
    assert done.stdout == "serial -7\n"


@pytest.mark.parametrize("order", [1, -1], ids=["stub_first", "mpi_first"])
def test_beside_the_real_mpi(mpirun, built, program, order):
    ring = program("ring", "-shared", "-fPIC")
    script = f"""if True:
        import ctypes
        serial, ring = [*map(ctypes.CDLL, ["{built}/user.so", "{ring}"][::{order}])][::{order}]
        ring.main(1, (ctypes.c_char_p * 2)(b"ring", None))
        serial.main()"""
    job = mpirun(ONE_NODE, Path(sys.executable), "-c", script)
    assert job.stdout.count("serial -7") == job.report["ranks"] == 2
    job.check_all_served(ONE_NODE)
