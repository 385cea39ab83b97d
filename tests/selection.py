"""A pytest plugin that marks and orders the tests, chooses the number of workers, and fails a skip in CI."""

import os
from pathlib import Path

import pytest

# `.ci/run` picks the tests of each pass by these markers. A test gets one by using any of its fixtures.
_FIXTURES_BY_MARKER = {
    "browser": {"browser"},
    "public_data": {"shared"},
    "runs_command": {"wheelspin", "new_wheelspin"},
    "store": {"db", "transactional_db", "wheelspin", "new_wheelspin"},
}
_LONGEST = "test_faults.py"
_MOST_WORKERS = 8  # each one collects every test, which takes seconds


def pytest_configure(config):
    for line in (
        "browser: it drives Chromium",
        "postgresql: it runs only when WHEELSPIN_TEST_DATABASE_URL is set",
        "public_data: it reads the public test data",
        "runs_command: it runs the real command, in processes of its own",
        "store: it uses whichever database the suite runs on",
    ):
        config.addinivalue_line("markers", line)


def pytest_itemcollected(item):
    for marker, fixtures in _FIXTURES_BY_MARKER.items():
        if fixtures.intersection(item.fixturenames):
            item.add_marker(marker)
    if item.get_closest_marker("django_db"):
        item.add_marker("store")
    if item.get_closest_marker("postgresql") and not os.environ.get("WHEELSPIN_TEST_DATABASE_URL"):
        item.add_marker(pytest.mark.skip(reason="it needs PostgreSQL: set WHEELSPIN_TEST_DATABASE_URL"))


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Start the longest tests first, so that no worker is left alone with one at the end."""
    items.sort(key=lambda item: item.path.name != _LONGEST)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers(config):
    """Start no worker for a single file, a test picked by `-k`, or output that is to be seen live."""
    paths = {Path(argument.partition("::")[0]) for argument in config.args}
    one_file = len(paths) == 1 and paths.pop().is_file()
    if one_file or config.option.keyword or config.option.capture == "no":
        return 0
    return min(os.cpu_count() or 1, _MOST_WORKERS)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return _failed_if_skipped_in_ci((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return _failed_if_skipped_in_ci((yield))


def _failed_if_skipped_in_ci(report):
    if report.skipped and os.environ.get("CI") and not hasattr(report, "wasxfail"):
        *_, reason = report.longrepr
        report.outcome, report.longrepr = "failed", f"No test may skip in CI. {reason}"
    return report
