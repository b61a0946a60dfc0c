"""The option that makes CI fail on a skip (skips.py), on a small suite of its own."""

import sys

import pytest
from launch import REPO, run
from skips import read_patterns

WAYS_TO_SKIP = {
    "call": "def test_it(): pytest.skip('needs a unicorn')",
    "mark": "@pytest.mark.skipif(True, reason='needs a unicorn')\ndef test_it(): pass",
    "fixture": "@pytest.fixture\ndef f(): pytest.skip('needs a unicorn')\ndef test_it(f): pass",
    "import": "pytest.importorskip('unicorn', reason='needs a unicorn')",
}
OTHERS = "def test_passes(): pass\ndef test_fails_as_expected(): pytest.xfail('a known fault')"


@pytest.fixture
def suite(tmp_path):
    """suite(listed, *options) runs a file for each way to skip, with `listed` as the list."""
    for name, text in {**WAYS_TO_SKIP, "others": OTHERS}.items():
        (tmp_path / f"test_{name}.py").write_text(f"import pytest\n{text}\n")

    def run_suite(listed, *options):
        if listed is not None:
            (tmp_path / "list").write_text(listed)
            options += ("--expected-skips=list",)
        command = [sys.executable, "-m", "pytest", "-p", "skips", "--continue-on-collection-errors"]
        env = {"PYTHONPATH": REPO / "test", "PYTEST_ADDOPTS": "", "PYTEST_PLUGINS": ""}
        return run([*command, *options], env=env, cwd=tmp_path, check=False)

    return run_suite


@pytest.mark.parametrize(
    "listed", [None, "# why\n\ntest_ | needs a *corn\n"], ids=["off", "listed"]
)
def test_skips_stay_skips(suite, listed):
    done = suite(listed)
    assert done.returncode == 0
    assert " 1 passed, 4 skipped, 1 xfailed " in done.stdout


@pytest.mark.parametrize("options", [[], ["--numprocesses=1"]], ids=["alone", "with_a_worker"])
def test_each_way_to_skip_fails_unless_both_patterns_match(suite, options):
    if options:
        pytest.importorskip("xdist")
    done = suite("test_ | needs a dragon\ntest_elsewhere.py | needs a unicorn\n", *options)
    assert done.returncode == 1
    assert " 1 failed, 1 passed, 1 xfailed, 3 errors " in done.stdout
    assert "a skip that list does not expect: needs a unicorn" in done.stdout


def test_a_wrong_list_is_explained(suite):
    assert "list:2: expected 'TEST | MESSAGE'" in suite("# why\nneeds a unicorn\n").stderr
    assert "No such file" in suite(None, "--expected-skips=absent").stderr


def test_the_list_names_tests_that_exist():
    patterns = [test for test, _ in read_patterns(REPO / "test/expected_skips.txt")]
    assert [test for test in patterns if not list(REPO.glob(test.partition("::")[0]))] == []
