"""The threaded programs under ThreadSanitizer, with the library's sources compiled into them."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from launch import (
    MPICC,
    NOTHING_EAGER,
    ONE_NODE,
    REPO,
    SANITIZER,
    TWO_NODES,
    Layout,
    all_cases,
    on,
    run,
)

pytestmark = pytest.mark.skipif(bool(SANITIZER), reason="the two sanitizers exclude each other")

SETTINGS = {
    # The MPI library is not instrumented, so its own locking would look like races.
    "TSAN_OPTIONS": "ignore_noninstrumented_modules=1:halt_on_error=1"
    f":suppressions='{REPO}/test/verification/races.supp'",
    # These hooks and the sanitizer's would overwrite each other.
    "UCX_MEM_EVENTS": "no",
    "UCX_HANDLE_ERRORS": "none",
    "OMPI_MCA_memory": "^patcher",
    # PMIx would map its data at an address that the sanitizer has taken.
    "PMIX_MCA_gds": "hash",
}


@pytest.fixture(scope="module")
def link_flags(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tsan")
    header = run([MPICC, "-E", "-P", "-x", "c", REPO / "src/shim/mpi_headers.h"]).stdout
    wrappers = run(["awk", "-f", REPO / "src/shim/generate_wrappers.awk"], stdin=header).stdout
    (folder / "wrappers.c").write_text(wrappers)
    (folder / "config.h").write_text('#define PACKAGE_VERSION "0"')
    sources = [path for path in REPO.glob("src/*/*.c") if "fortran" not in path.name]
    hwloc = run(["pkg-config", "--cflags", "--libs", "hwloc"]).stdout.split()
    flags = ["-std=c11", "-D_GNU_SOURCE", "-g1", "-w", "-fsanitize=thread", *hwloc]
    flags += ['-DMPI_SONAME=""', '-DHWLOC_SONAME=""', "-include", "job/draft_abi.h"]
    flags += [f"-I{path}" for path in (folder, REPO / "src", REPO / "include")]

    def compile_one(source):
        run([MPICC, *flags, "-c", source], cwd=folder)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(compile_one, [*sources, folder / "wrappers.c"]))
    return ("-fsanitize=thread", *sorted(folder.glob("*.o")), *hwloc, "-lm")


@on(ONE_NODE, TWO_NODES)
@pytest.mark.parametrize("name", ["threads", "counted_threads"])
def test_threads_do_not_race(served, program, link_flags, layout, name):
    served(layout, program(name, *link_flags), all_cases(name), preload=False, env=SETTINGS)


@on(ONE_NODE, TWO_NODES)
def test_a_serving_rank_does_not_race(served, program, link_flags, layout):
    env = {**SETTINGS, "TEST_FLAVOUR": "malloc"}
    served(layout, program("threads", *link_flags), all_cases("threads"), preload=False, env=env)


@pytest.mark.parametrize("env", [{}, {"TEST_THREADS": 1}], ids=["single", "multiple"])
@pytest.mark.parametrize(
    "name, cases",
    [
        ("background", "messages,persistent,collectives,file_collectives,own_operations,buffered"),
        ("unnoticed", "own_operator,attributes_of_freed_objects,other_threads_ask_for_the_rank"),
    ],
    ids=["background", "unnoticed"],
)
def test_the_progress_thread_does_not_race(served, program, link_flags, name, cases, env):
    env = {**SETTINGS, **NOTHING_EAGER, **env, "WRAITH_TRACE": "trace.json"}
    job = served(TWO_NODES, program(name, *link_flags), cases, "blocking", preload=False, env=env)
    assert job.report["progress_thread"]["moves"] > 0


def test_threads_do_not_race_while_wraith_is_disabled(mpirun, program, link_flags):
    env = {**SETTINGS, "WRAITH_DISABLE": 1}
    job = mpirun(
        Layout("alone", 1, 1, 0), program("persistent_threads", *link_flags), preload=False, env=env
    )
    assert job.stdout == "made 4000 requests\n"


def test_no_race_in_a_window_that_passes_through(mpirun, program, link_flags):
    layout = Layout("no_ghosts", nodes=2, ranks=1, ghosts=0)
    executable = program("background", *link_flags)
    job = mpirun(layout, executable, "target_of_a_window", preload=False, env=SETTINGS)
    assert job.report["windows"]["passed_through"] == 1


def test_without_their_mutexes_they_do(mpirun, program, link_flags, tmp_path):
    calls = ["pthread_mutex_lock", "pthread_mutex_unlock"]
    stubs = tmp_path / "stubs.c"
    stubs.write_text("".join(f"int __wrap_{call}(void) {{ return 0; }}\n" for call in calls))
    racy = program("threads", *link_flags, stubs, *(f"-Wl,--wrap={call}" for call in calls))
    job = mpirun(TWO_NODES, racy, "one_epoch_for_all", preload=False, env=SETTINGS, check=False)
    assert job.returncode != 0
    assert "ThreadSanitizer: data race" in job.stderr
