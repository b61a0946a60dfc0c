"""What `make install` leaves behind, and programs built against it."""

import re
import shlex
import shutil
import sys

import pytest
from launch import LIBRARY, MPI, MPICC, ONE_NODE, REPO, SANITIZER, run

HELLO = REPO / "test/tools/hello.c"


@pytest.fixture
def pkg_config(prefix):
    def ask(*options):
        env = {"PKG_CONFIG_PATH": prefix / "lib/pkgconfig"}
        return shlex.split(run(["pkg-config", *options, "wraith"], env=env).stdout)

    return ask


@pytest.fixture
def version(pkg_config):
    (text,) = pkg_config("--modversion")
    assert re.fullmatch(r"\d+\.\d+\.\d+", text)
    return text


def needed_libraries(binary):
    return re.findall(r"NEEDED\s+lib([^.\s]+)", run(["objdump", "-p", binary]).stdout)


@pytest.mark.parametrize("tool", ["wraith-run", "wraith-bench"])
def test_tools_give_the_version(prefix, version, tool):
    assert run([prefix / "bin" / tool, "--version"]).stdout.split()[:2] == [tool, version]


@pytest.mark.parametrize("language", ["c", "c++"])
def test_linked_program_needs_no_preload(mpirun, pkg_config, version, tmp_path, language):
    hello = tmp_path / "hello"
    # Open MPI's own C++ bindings would need its C++ wrapper.
    compiler = [MPICC, "-DOMPI_SKIP_MPICXX", "-x", language]
    run([*compiler, HELLO, "-o", hello, *pkg_config("--cflags", "--libs")])
    job = mpirun(ONE_NODE, hello, preload=False)
    assert job.stdout == f"version {version} ranks 2\n"


@pytest.mark.parametrize("options", [[], ["--plain"]])
def test_linked_program_sees_the_ranks_of_wraith_run(
    prefix, pkg_config, version, tmp_path, options
):
    hello = tmp_path / "hello"
    run([MPICC, HELLO, "-o", hello, *pkg_config("--cflags", "--libs")])
    done = run([prefix / "bin/wraith-run", "-n2", "--simulate-nodes=2", *options, hello])
    assert done.stdout == f"version {version} ranks 2\n"


@pytest.mark.parametrize("language", ["c", "c++"])
def test_version_and_regions_need_no_mpi_compiler(pkg_config, version, tmp_path, language):
    source = """
        #include <stdio.h>
        #include <wraith.h>
        int main(void) { wraith_region_begin("all"); puts(wraith_version()); wraith_region_end(); }
    """
    command = ["cc", "-Wall", "-Wundef", "-Werror", "-x", language, "-", "-o", tmp_path / "plain"]
    run([*command, *pkg_config("--cflags", "--libs")], stdin=source)
    assert run([tmp_path / "plain"]).stdout == f"{version}\n"


def test_link_flags_keep_the_library_though_no_symbol_asks_for_it(pkg_config, tmp_path):
    empty = tmp_path / "empty"
    command = [MPICC, "-Wl,--as-needed", "-x", "c", "-", "-o", empty, *pkg_config("--libs")]
    run(command, stdin="int main(void) { return 0; }")
    assert "wraith" in needed_libraries(empty)


def test_a_copy_of_the_installation_uses_only_itself(prefix, version, tmp_path):
    copy = shutil.copytree(prefix, tmp_path / "copy", symlinks=True)
    (tmp_path / "link").symlink_to(copy / "bin/wraith-run")
    said = run([tmp_path / "link", "--dry-run", "-n2", "true"]).stdout
    assert f"{copy}/lib/libwraith.so" in said and str(prefix) not in said
    env = {"PKG_CONFIG_PATH": copy / "lib/pkgconfig"}
    static = run(["pkg-config", "--cflags", "--libs", "wraith-static"], env=env).stdout
    shared = run(["pkg-config", "--cflags", "--libs", "wraith"], env=env).stdout
    assert str(copy) in static and str(prefix) not in static + shared
    run([MPICC, HELLO, "-o", tmp_path / "hello", *shlex.split(shared)])
    assert f"=> {copy}/" in run(["ldd", tmp_path / "hello"]).stdout
    done = run([tmp_path / "link", "-n2", "--simulate-nodes=2", tmp_path / "hello"])
    assert done.stdout == f"version {version} ranks 2\n"


def exported(library):
    option = "--extern-only" if library.suffix == ".a" else "--dynamic"
    listing = run(["nm", option, "--defined-only", "--format=posix", library]).stdout
    return {line.split()[0] for line in listing.splitlines() if not line.endswith(":")}


@pytest.mark.core
@pytest.mark.usefixtures("prefix")
def test_library_exports_its_interface_and_nothing_else():
    """A new function belongs in exported_symbols.txt, and raises the library's -version-info."""
    lines = (REPO / "test/exported_symbols.txt").read_text().splitlines()
    released = {line for line in lines if not line.startswith("#")}
    header = run([MPICC, "-E", "-dD", REPO / "src/shim/mpi_headers.h"]).stdout
    of_c = set(re.findall(r"\b(MPIX?_\w+) ?\(", header))
    # MPI-3 removed these, and Open MPI 5 no longer declares them, but old programs may call them.
    of_c |= {"MPI_Errhandler_create", "MPI_Errhandler_set"}
    of_fortran = {f"{name.lower()}_{form}" for name in of_c for form in ["", "f08_"]}
    names = exported(LIBRARY)
    assert names - of_c - of_fortran == released
    assert {"MPI_Init", "MPI_Put"} <= names
    assert MPI.has_standard_abi or {"mpi_init_", "mpi_init_f08_"} <= names


@pytest.mark.core
@pytest.mark.usefixtures("prefix")
def test_every_function_that_takes_a_communicator_is_wrapped():
    header = run([MPICC, "-E", "-P", "-x", "c", "-"], stdin="#include <mpi.h>").stdout
    wanted = set(re.findall(r"\bP(MPIX?_\w+)\s*\([^)]*\bMPI_Comm\b(?!\s*\*)", header))
    assert len(wanted) > 100
    assert wanted - exported(LIBRARY) <= {"MPI_Abort", "MPI_Comm_c2f", "MPI_Comm_toint"}


@pytest.mark.core
@pytest.mark.usefixtures("prefix")
def test_static_library_exports_the_same():
    assert exported(LIBRARY.with_suffix(".a")) == exported(LIBRARY)


@pytest.mark.usefixtures("prefix")
def test_released_programs_still_find_the_library():
    assert re.findall(r"SONAME\s+(\S+)", run(["objdump", "-p", LIBRARY]).stdout) == [
        "libwraith.so.0"
    ]
    assert LIBRARY.with_name("libwraith.so.0").resolve() == LIBRARY.resolve()


@pytest.mark.usefixtures("prefix")
def test_library_stays_loaded_after_dlclose():
    script = f"""if True:
        import ctypes, _ctypes
        _ctypes.dlclose(ctypes.CDLL("{LIBRARY}")._handle)
        print(open("/proc/self/maps").read())"""
    assert "libwraith.so" in run([sys.executable, "-c", script]).stdout


def test_spack_recipe_fits_this_version_and_configure(version):
    """Spack itself is not needed, so this sees only whether the recipe has fallen behind."""
    recipe = (REPO / "packaging/spack/spack_repo/wraith/packages/wraith/package.py").read_text()
    assert f'version("{version}")' in recipe
    assert f"/wraith-{version}.tar.gz" in recipe
    options = re.findall(
        r'(?:"--(?:disable|with|without)-|_or_(?:disable|without)\(")([\w-]+)', recipe
    )
    options += re.findall(r'f"([A-Z]+)=', recipe)
    assert len(options) > 8
    known = run([REPO / "configure", "--help"]).stdout
    assert [name for name in options if not re.search(rf"^  (--\w+-)?{name}\b", known, re.M)] == []


@pytest.mark.core
@pytest.mark.usefixtures("prefix")
def test_library_brings_no_other_into_a_process():
    others = set(needed_libraries(LIBRARY)) - {"c", "m", "dl", "rt", "pthread", "atomic"}
    assert others == ({"asan", "ubsan"} if SANITIZER else set())


def test_benchmark_is_not_linked_with_the_library(prefix):
    libraries = needed_libraries(prefix / "bin/wraith-bench")
    assert any(name.startswith("mpi") for name in libraries)
    assert "wraith" not in libraries
