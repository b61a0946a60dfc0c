"""The installed manual pages, against wraith.h, each program's --help and the settings."""

import re
import shutil

import pytest
from launch import ONE_NODE, run

needs_groff = pytest.mark.skipif(not shutil.which("groff"), reason="needs groff")


def render(page):
    done = run(["groff", "-t", "-man", "-ww", "-Tascii", "-P-cbou", page])
    assert done.stderr == ""
    return done.stdout


def entries(page, pattern):
    """The names in the headings of a page's tagged paragraphs."""
    tags = " ".join(re.findall(r"^\.TP\n(.*)", page.read_text(), re.MULTILINE))
    return set(re.findall(pattern, tags.replace("\\-", "-")))


@pytest.fixture
def prototypes(prefix):
    header = (prefix / "include/wraith.h").read_text()
    found = re.findall(r"^(\w[\w *]*\b(wraith_\w+)\([^)]*\);)", header, re.MULTILINE)
    assert len(found) > 20
    return {name: " ".join(prototype.split()) for prototype, name in found}


def test_every_function_has_a_page(prefix, prototypes):
    pages = {page.stem: page.read_text() for page in (prefix / "share/man/man3").glob("wraith_*")}
    assert pages == dict.fromkeys(prototypes, ".so man3/wraith.3\n")


@needs_groff
def test_page_has_each_prototype_and_describes_it(prefix, prototypes):
    text = render(prefix / "share/man/man3/wraith.3")
    synopsis, description = " ".join(text.split()).split("DESCRIPTION")
    assert [text for text in prototypes.values() if text not in synopsis] == []
    assert [name for name in prototypes if f"{name}()" not in description] == []


@needs_groff
def test_each_program_has_a_page_that_fits_a_terminal(prefix):
    pages = sorted((prefix / "share/man").glob("man[17]/*"))
    programs = [program.name for program in (prefix / "bin").iterdir()]
    assert sorted(page.stem for page in pages) == sorted([*programs, "wraith"])
    for page in pages:
        text = render(page)
        assert re.search(rf"^NAME\n +{page.stem} - \w", text, re.MULTILINE)
        assert [line for line in text.splitlines() if len(line) > 80] == []


def test_pages_describe_the_options_of_help_and_no_others(prefix):
    option = r"(?<![\w-])--?[a-zA-Z][a-z-]*\b"
    for program in (prefix / "bin").iterdir():
        text = run([program, "--help"]).stdout
        # Options stand first on an indented line, and two spaces part them from their meaning.
        listed = re.findall(r"^  (-\S+(?: \S+)*)", text, re.MULTILINE)
        wanted = set(re.findall(option, " ".join(listed)))
        assert "--help" in wanted
        page = prefix / f"share/man/man1/{program.name}.1"
        assert entries(page, option) - {"-h"} == wanted - {"-h"}, program.name


def test_every_benchmark_is_described(prefix):
    text = run([prefix / "bin/wraith-bench", "--help"]).stdout
    benchmarks = set(re.findall(r"^  ([a-z][a-z-]+)  ", text, re.MULTILINE))
    assert "latency" in benchmarks
    assert entries(prefix / "share/man/man1/wraith-bench.1", r"\.B ([a-z][a-z-]+)") == benchmarks


def test_page_describes_the_settings_and_no_others(prefix, mpirun):
    env = {"WRAITH_VERBOSE": 1, "CSP_NG": 1, "CSP_ASYNC_CONFIG": "on"}
    name = r"\b(?:WRAITH|CSP)_[A-Z_]+"
    settings = set(re.findall(rf"({name})=", mpirun(ONE_NODE, "ring", env=env).stderr))
    assert "WRAITH_GHOSTS" in settings
    assert entries(prefix / "share/man/man7/wraith.7", name) == settings
