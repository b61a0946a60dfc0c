"""libFuzzer on each kind of file that the Colvars module reads, under ASan and UBSan.

A run is short and seeded, unless TEST_FUZZ_SECONDS gives each target a time.
"""

import os
import re
import shutil

import pytest
from colvars_inputs import EVERYTHING, FILES, SOURCES, STATE
from launch import MPICC, REPO, run

SECONDS = int(os.environ.get("TEST_FUZZ_SECONDS", 0))
SANITIZE = ["-fsanitize=fuzzer,address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]
SEEDS = {name: FILES[name] for name in ["marks.pdb", "fit.xyz", "index.ndx"]}
SEEDS.update({"bias.in": EVERYTHING, "in.colvars.state": STATE})


@pytest.fixture(scope="module")
def fuzzer(wraith_md, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fuzzer")
    probe = ["clang", *SANITIZE, "-xc", "-", "-o", folder / "probe"]
    entry = "int LLVMFuzzerTestOneInput(const char *data, long size) { return 0; }"
    if not shutil.which("clang") or run(probe, stdin=entry, check=False).returncode != 0:
        pytest.skip("needs clang with libFuzzer and the sanitizers (Debian: libclang-rt-dev)")
    flags = ["-std=c11", "-D_GNU_SOURCE", "-DTEXT_LONGEST_LINE=500", "-gline-tables-only"]
    flags += [f"-I{REPO}/src", f"-I{REPO}/include", "-O1" if SECONDS else "-O0"]
    flags += os.environ.get("TEST_FUZZ_FLAGS", "").split()
    libraries = [*run([MPICC, "-show"]).stdout.split()[1:], "-lz"]
    sources = [*SOURCES, REPO / "test/md/colvars/fuzz.c"]
    run(["clang", *SANITIZE, *flags, *sources, *libraries, "-o", folder / "colvars"], timeout=600)
    return folder / "colvars"


def dictionary():
    """The keywords, which changes of single bytes seldom reach, and numbers at the limits."""
    code = "".join(path.read_text() for path in (REPO / "src/md/colvars").glob("*.c"))
    words = {word for text in re.findall(r'"([\w ]+)"', code) for word in text.split()}
    numbers = ["1e18", "1e-308", "2147483647", "999999999999999", "-1", "0"]
    return "".join(f'"{word}"\n' for word in [*sorted(words), *numbers])


@pytest.mark.parametrize("target", SEEDS)
def test_reader_survives_fuzzing(fuzzer, tmp_path, target):
    (tmp_path / "corpus").mkdir()
    for name, content in {**SEEDS, "corpus/seed": SEEDS[target], "words": dictionary()}.items():
        (tmp_path / name).write_text(content)
    options = {"env": {"FUZZ_TARGET": target}, "cwd": tmp_path, "timeout": SECONDS + 120}
    assert run([fuzzer, "corpus/seed"], **options).stdout.splitlines()[-1] == "accepted"

    length = [f"-max_total_time={SECONDS}"] if SECONDS else ["-runs=150", "-seed=1"]
    limits = ["-timeout=20", "-malloc_limit_mb=128", "-close_fd_mask=1", "-print_final_stats=1"]
    limits.append("-print_funcs=0")  # the symbolizer takes longer than a short run
    log = run([fuzzer, "corpus", "-dict=words", *length, *limits], **options).stderr
    print(target, re.search(r"Done \d+ runs in \d+ second", log)[0])
    assert int(re.search(r"new_units_added: +(\d+)", log)[1]) > 0
