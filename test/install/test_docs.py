"""The Markdown pages' links, and the README's table of them."""

import os
import re
from pathlib import Path

import pytest
from launch import REPO

PAGES = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md"]
PAGES += sorted(str(page.relative_to(REPO)) for page in (REPO / "docs").rglob("*.md"))


def prose(page):
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def links(text):
    """The relative ones."""
    found = re.findall(r"\]\(([^)]*)\)", re.sub(r"`[^`\n]*`", "", text))
    return [link for link in found if not re.match(r"[a-z]+:", link)]


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = Path(os.path.normpath(page.parent / path)) if path else page
    return REPO in target.parents and target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("name", PAGES)
def test_links_and_anchors_resolve(name):
    page = REPO / name
    assert [link for link in links(prose(page)) if not resolves(page, link)] == []


def test_every_page_is_in_the_table_of_the_readme():
    section = prose(REPO / "README.md").partition("\n## Documentation\n")[2]
    listed = links("\n".join(re.findall(r"^\|.*", section, re.MULTILINE)))
    assert "docs/internals/design.md" in PAGES
    assert [name for name in PAGES if name not in ["README.md", *listed]] == []
