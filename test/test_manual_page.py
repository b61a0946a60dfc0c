"""wraith(3), as installed, against wraith.h."""

import re
import shutil

import pytest
from launch import run


@pytest.fixture
def prototypes(prefix):
    header = (prefix / "include/wraith.h").read_text()
    found = re.findall(r"^(\w[\w *]*\b(wraith_\w+)\([^)]*\);)", header, re.MULTILINE)
    assert len(found) > 20
    return {name: " ".join(prototype.split()) for prototype, name in found}


def test_every_function_has_a_page(prefix, prototypes):
    pages = {page.stem: page.read_text() for page in (prefix / "share/man/man3").glob("wraith_*")}
    assert pages == dict.fromkeys(prototypes, ".so man3/wraith.3\n")


@pytest.mark.skipif(not shutil.which("groff"), reason="needs groff")
def test_page_has_each_prototype_and_describes_it(prefix, prototypes):
    page = prefix / "share/man/man3/wraith.3"
    done = run(["groff", "-t", "-man", "-ww", "-Tascii", "-P-cbou", page])
    assert done.stderr == ""
    synopsis, description = " ".join(done.stdout.split()).split("DESCRIPTION")
    assert [text for text in prototypes.values() if text not in synopsis] == []
    assert [name for name in prototypes if f"{name}()" not in description] == []
