"""What `make install` leaves behind, and programs built against it."""

import re
import shlex

import pytest
from launch import LIBRARY, MPICC, ONE_NODE, REPO, run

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


@pytest.mark.core
@pytest.mark.usefixtures("prefix")
def test_library_exports_only_its_interface():
    listing = run(["nm", "--dynamic", "--defined-only", "--format=posix", LIBRARY]).stdout
    names = [line.split()[0] for line in listing.splitlines()]
    assert {"MPI_Init", "MPI_Put", "wraith_version"} <= set(names)
    interface = "MPIX?_|mpix?_|wraith_|CSP_ghost_size$"  # the last is in casper.h
    assert [name for name in names if not re.match(interface, name)] == []


@pytest.mark.core
@pytest.mark.usefixtures("prefix")
def test_library_needs_only_mpi_and_hwloc():
    others = set(needed_libraries(LIBRARY)) - {"c", "m", "dl", "rt", "pthread", "gcc_s", "atomic"}
    assert {re.sub(r"^mpi.*", "mpi", name) for name in others} == {"mpi", "hwloc"}


def test_benchmark_is_not_linked_with_the_library(prefix):
    libraries = needed_libraries(prefix / "bin/wraith-bench")
    assert any(name.startswith("mpi") for name in libraries)
    assert "wraith" not in libraries
