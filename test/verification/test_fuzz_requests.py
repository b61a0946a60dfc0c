"""A ghost under libFuzzer, AddressSanitizer and UndefinedBehaviorSanitizer (fuzz/requests.c)."""

import json
import os
import shlex
import struct
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from launch import MPICC, REPO, run

SECONDS = int(os.environ.get("TEST_FUZZ_SECONDS", 0))
SANITIZERS = ["-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all"]
BATCH = 1
UNDER_TEST = {
    "coll": "mesh node_coll reduction round",
    "datatype": "cursor layout",
    "ghost": "backlog batch_apply coll_server load lock_server server task traffic validate",
    "target": "apply attachment counters presence region shelves",
}
SUPPORT = {
    "datatype": "element layout_builder",
    "job": "error job progress settings stuck watchdog",
    "memory": "arena cgroup headroom interval_tree mappings numa resident snapshot view",
    "stats": "attendance stats trace",
    "target": "lock_holder stripes",
    "util": "extents global_lock host_id log map procfile",
    "wire": "staging",
}
REPLACED = "log_corruption doorbell_wake doorbell_ring process_vm_readv process_vm_writev".split()


def sources(table):
    return [REPO / f"src/{part}/{name}.c" for part in table for name in table[part].split()]


@pytest.fixture
def fuzzer(tmp_path):
    trial = "int LLVMFuzzerTestOneInput(void) { return 0; }"
    command = ["env", "clang", *SANITIZERS, "-x", "c", "-", "-o", tmp_path / "trial"]
    if subprocess.run(command, input=trial, text=True, capture_output=True, timeout=60).returncode:
        pytest.skip("clang or its sanitizers are missing (Debian: clang and libclang-rt-dev)")
    mpi = shlex.split(run([MPICC, "-show"]).stdout)
    flags = ["-std=c11", "-D_GNU_SOURCE", "-g", f"-I{REPO}/src", f"-I{REPO}/include"]
    flags += [word for word in mpi if word.startswith("-I")]
    watched = [*sources(UNDER_TEST), *REPO.glob("test/fuzz/requests*.c")]

    def compile_one(source):
        own = ["-O1", *SANITIZERS] if source in watched else ["-fsanitize=address"]
        run(["clang", *flags, *own, "-c", source, "-o", tmp_path / f"{source.stem}.o"], timeout=300)
        return tmp_path / f"{source.stem}.o"

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        objects = list(pool.map(compile_one, [*watched, *sources(SUPPORT)]))
    # What the ghost does not reach, such as the start of a job, is left undefined.
    links = ["-Wl,--unresolved-symbols=ignore-all", *(f"-Wl,--wrap={name}" for name in REPLACED)]
    run(["clang", *SANITIZERS, "-no-pie", *objects, *links, "-o", tmp_path / "requests"])
    return tmp_path / "requests"


def seeds():
    """With every repair on: puts over each end of each window, some of which state bounds that lie
    inside it, and a batch of gets."""
    low, high = (1, 8), (2, -8)
    puts = [(0, -8, 16, 15, 0), (0, 1992, 16, 15, 0), (0, -8, 16, *low), (0, 1992, 16, *high)]
    for window in range(4):
        for command, offset, length, lie, error in [*puts, (BATCH, 0, 3, 15, 0)]:
            header = struct.pack("<B11xBb2xq", command, lie, error, window)
            header += struct.pack("<40xqq16x", offset, length)
            if command == BATCH:
                header = header[:24] + struct.pack("<q64x", length)
            yield b"\0\x3f\x10" + header + bytes([0, 0, 0, 1, 7]).ljust(128, b"\0")


def test_no_message_takes_a_ghost_outside_a_window(fuzzer, tmp_path):
    corpus = tmp_path / "corpus"
    corpus.mkdir()
    for number, seed in enumerate(seeds()):
        (corpus / str(number)).write_bytes(seed)
    (corpus / "reduction").write_bytes(bytes([1, 1, 1, 12, 0, 1, 0]))
    (corpus / "mesh").write_bytes(bytes([1, 1, 0, 4, 0, 1, 0, 0, 0, 0, 0, 4, 2, 1, 0]))
    # Values that were compared include addresses, which would make the seeded run differ each time.
    extent = (
        [f"-max_total_time={SECONDS}", "-use_value_profile=1"]
        if SECONDS
        else ["-runs=40000", "-use_cmp=0"]
    )
    # Leaks are then looked for once, at the end.
    options = [*extent, "-seed=1", "-max_len=2048", "-timeout=60", "-detect_leaks=0"]
    done = run([fuzzer, *options, corpus], cwd=tmp_path, timeout=300 + SECONDS)
    print(done.stderr.splitlines()[-1], done.stdout)
    assert min(json.loads(done.stdout).values()) > 10, done.stdout
