"""With STILLHOUSE_NO_SKIPS=1, a skipped test fails, unless no set-up could have helped it."""

import os

import pytest
from hub import REFUSED

_ALLOWED = ("there is no GPU", "there is a GPU", REFUSED)  # how the reason begins


def _failed_if_skipped(report):
    if os.environ.get("STILLHOUSE_NO_SKIPS") != "1" or hasattr(report, "wasxfail"):
        return report
    if report.skipped:
        reason = report.longrepr[2].removeprefix("Skipped: ")
        if not reason.startswith(_ALLOWED):
            report.outcome = "failed"
            report.longrepr = f"STILLHOUSE_NO_SKIPS=1 allows no skip because: {reason}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return _failed_if_skipped((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return _failed_if_skipped((yield))
