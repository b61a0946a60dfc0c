"""find_package(Wraith), on a copy of the installation in another place."""

import shutil

import pytest
from launch import MPICC, MPIFC, REPO, SANITIZER, TWO_NODES, run
from stand_ins import stand_in

from job import fits_nodes

pytestmark = pytest.mark.skipif(not shutil.which("cmake"), reason="needs cmake")
each_target = pytest.mark.parametrize("target", ["wraith", "static"])


@pytest.fixture(scope="module")
def moved(prefix, tmp_path_factory):
    copy = tmp_path_factory.mktemp("moved")
    for name in ["lib", "include"]:
        shutil.copytree(prefix / name, copy / name, symlinks=True)
    return copy


def configure(source, folder, moved, *options):
    command = ["cmake", "-S", source, "-B", folder, f"-DCMAKE_PREFIX_PATH={moved}", *options]
    env = {"LDFLAGS": "-fsanitize=address,undefined"} if SANITIZER else {}
    return run(command, env=env, timeout=300)


def build(language, folder, moved, prefix, *options):
    configure(REPO / "test/cmake_project", folder, moved, f"-DLANGUAGES={language}", *options)
    commands = run(["cmake", "--build", folder, "--verbose"], timeout=300).stdout
    assert f"{moved}/include" in commands
    assert f"{prefix}/" not in commands
    return folder


@pytest.fixture(scope="module")
def c_project(moved, prefix, tmp_path_factory):
    return build("C", tmp_path_factory.mktemp("c"), moved, prefix)


@pytest.fixture(scope="module")
def fortran_project(moved, prefix, tmp_path_factory):
    if not (moved / "include/wraith.mod").exists():
        pytest.skip("needs wraith.mod")
    compiler = run([MPIFC, "-show"]).stdout.split()[0]
    # conda-forge's linker does not look in the system's folders for what libwraith.a needs.
    flags = "-DCMAKE_EXE_LINKER_FLAGS=-Wl,--allow-shlib-undefined"
    folder = tmp_path_factory.mktemp("fortran")
    return build("Fortran", folder, moved, prefix, f"-DCMAKE_Fortran_COMPILER={compiler}", flags)


@pytest.mark.core
@each_target
def test_c_program_is_served_though_it_names_mpi_first(served, c_project, moved, target):
    executable = c_project / f"c_{target}"
    served(TWO_NODES, executable, preload=False)
    assert (f"{moved}/lib/libwraith.so.0" in run(["ldd", executable]).stdout) == (
        target != "static"
    )


@each_target
def test_target_brings_the_headers_and_mpi(mpirun, c_project, target):
    job = mpirun(TWO_NODES, c_project / f"hello_{target}", preload=False)
    assert job.stdout == f"version {job.report['version']} ranks 2\n"


@each_target
def test_fortran_program_finds_the_module_and_is_served(mpirun, fortran_project, target):
    report = mpirun(TWO_NODES, fortran_project / f"fortran_{target}", preload=False).report
    assert fits_nodes(report, 2)
    assert report["windows"]["passed_through"] == 0


def test_versions_components_and_a_foreign_mpi(moved, tmp_path):
    version = run(["pkg-config", "--modversion", moved / "lib/pkgconfig/wraith.pc"]).stdout.strip()
    requests = {
        "0": 1,
        "0.0.9": 1,
        f"{version} EXACT": 1,
        "0.0.9 EXACT": 0,
        f"{version}.1": 0,
        "99": 0,
        f"0...{version}": 1,
        f"0...<{version}": 0,
        "0...0.0.9": 0,
        "COMPONENTS absent": 0,
        "OPTIONAL_COMPONENTS absent": 1,
    }
    lines = ["cmake_minimum_required(VERSION 3.19)", "project(Asks C)", "find_package(Wraith)"]
    for request in requests:
        lines += [f"find_package(Wraith {request} QUIET)", 'message(STATUS "got ${Wraith_FOUND}")']
    (tmp_path / "CMakeLists.txt").write_text("\n".join(lines))
    other = stand_in(tmp_path / "other", "mpicc", f'exec {MPICC} "$@"')
    done = configure(tmp_path, tmp_path / "build", moved, f"-DMPI_C_COMPILER={other}")
    answers = [line.split()[-1] for line in done.stdout.splitlines() if line.startswith("-- got")]
    assert dict(zip(requests, (int(word in ("1", "TRUE")) for word in answers))) == requests
    assert " ".join(done.stderr.split()).count(f"but this project uses {other}.") == 1
