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
# CI has time to repeat only some of the store's tests on PostgreSQL. Those whose ids start so were chosen
# for the variety of their queries.
_BOTH_DATABASES = (
    "ingest/imports/test_following.py::test_a_heavy",
    "ingest/imports/test_running",
    "ingest/jobs/",
    "ingest/store/test_held",
    "ingest/store/test_labelled.py::test_overlapping_windows",
    "ingest/store/test_pages",
    "ingest/store/test_save",
    "insights/accounts/test_repeats",
    "insights/api/test_guard",
    "insights/api/test_health",
    "insights/api/test_imports",
    "insights/api/test_known_fixes",
    "insights/api/test_runs",
    "insights/api/test_spend",
    "insights/notices/test_budgets",
    "insights/pipeline/test_cold_starts",
    "insights/pipeline/test_following.py::test_a_loop_at_the_end",
    "insights/pipeline/test_guarding.py::test_what_is_deleted",
    "insights/pipeline/test_merging.py::test_a_project_takes_back",
    "insights/pipeline/test_merging.py::test_deleting",
    "insights/pipeline/test_pacing",
    "insights/pipeline/test_profiles.py::test_a_",
    "insights/pipeline/test_projects.py::test_both_halves",
    "insights/pipeline/test_redaction.py::test_no_column",
    "insights/pipeline/test_rollups",
    "insights/queries/test_call_counts",
    "insights/queries/test_ignoring.py::test_saving",
    "insights/queries/test_prices_used.py::test_no_page",
    "insights/queries/test_search",
    "insights/queries/test_team.py::test_every_breakdown",
    "insights/queries/test_team.py::test_savings",
    "insights/upkeep/test_erase.py::test_a_conversation_is_found",
    "insights/upkeep/test_forks",
    "insights/upkeep/test_handover.py::test_an_expired_copy",
    "insights/upkeep/test_handover.py::test_either_order",
    "insights/upkeep/test_retention",
    "insights/web/spend/test_page.py::test_at_every_depth",
    "insights/web/test_guard.py::test_a_member",
    "insights/web/test_imports.py::test_each_deleted_run",
    "insights/web/test_pattern_runs.py::test_a_member",
    "insights/web/test_patterns",
    "insights/web/test_runs_by_person",
    "insights/web/test_statuses.py::test_undo_gives",
    "insights/worker/",
)
# Each start of the command takes seconds, so these stand for the tests that run it.
_COMMANDS_ON_BOTH = (
    "insights/upkeep/test_backup",
    "releases/test_releases.py::test_a_",
    "test_faults.py::test_two_imports",
)
_LONGEST = "test_faults.py"
_MOST_WORKERS = 8  # each one collects every test, which takes seconds


def pytest_configure(config):
    for line in (
        "both_databases: CI runs it on SQLite and on PostgreSQL",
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
    chosen = _COMMANDS_ON_BOTH + (() if item.get_closest_marker("runs_command") else _BOTH_DATABASES)
    if item.get_closest_marker("store") and item.nodeid.removeprefix("tests/").startswith(chosen):
        item.add_marker("both_databases")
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
