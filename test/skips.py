"""With --expected-skips=FILE, a skip that the file does not list is a failure.

Each line of the file is `TEST | MESSAGE`: two shell patterns, for the start of the test's id and
the start of the skip's message. Comments and blank lines are ignored.
"""

from fnmatch import fnmatchcase
from pathlib import Path

import pytest


def pytest_addoption(parser):
    parser.addoption("--expected-skips", metavar="FILE", help="fail on a skip that is not in FILE")


def pytest_configure(config):
    name = config.getoption("expected_skips")
    if name is not None:
        config.pluginmanager.register(ExpectedSkips(Path(name)))


def read_patterns(file):
    try:
        lines = file.read_text().splitlines()
    except OSError as error:
        raise pytest.UsageError(f"--expected-skips: {error}") from None
    for number, line in enumerate(map(str.strip, lines), 1):
        if line and not line.startswith("#"):
            test, _, message = map(str.strip, line.partition("|"))
            if not (test and message):
                raise pytest.UsageError(f"{file}:{number}: expected 'TEST | MESSAGE'")
            yield f"{test}*", f"{message}*"


class ExpectedSkips:
    def __init__(self, file):
        self.file = file
        self.patterns = list(read_patterns(file))

    def judge(self, report):
        # pytest reports an expected failure as a skip too.
        if not report.skipped or hasattr(report, "wasxfail"):
            return
        message = report.longrepr[2].replace("Skipped: ", "", 1)
        for test_pattern, message_pattern in self.patterns:
            if fnmatchcase(report.nodeid, test_pattern) and fnmatchcase(message, message_pattern):
                return
        report.outcome = "failed"
        report.longrepr = f"a skip that {self.file} does not expect: {message}"

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self):
        self.judge((yield).get_result())

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_make_collect_report(self):
        """A whole file may skip as it is imported."""
        self.judge((yield).get_result())
