import pytest

SKIPS = {
    "in the test": "def test_it(): pytest.skip('no widget')",
    "in a fixture": "@pytest.fixture\ndef widget(): need(None, 'no widget')\ndef test_it(widget): pass",
    "by a marker": "@pytest.mark.skipif(True, reason='no widget')\ndef test_it(): pass",
    "of a module": "pytest.importorskip('widget_', reason='no widget')\ndef test_it(): pass",
}
MARKED = """
@pytest.fixture
def shared(): pass
@pytest.fixture
def traces(shared): pass
@pytest.fixture
def wheelspin(): pass
def test_plain(): pass
def test_traces(traces): pass
def test_command(wheelspin): pass
@pytest.mark.postgresql
def test_team(): pass
"""


@pytest.fixture
def run(pytester, monkeypatch):
    """Runs pytest on this source, with no plugin but ours."""
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.delenv("WHEELSPIN_TEST_DATABASE_URL", raising=False)

    def ran(source, *arguments, ci):
        monkeypatch.setenv("CI", "true" if ci else "")
        pytester.makepyfile(test_sample=f"import pytest\nfrom tests.needs import need\n{source}")
        return pytester.runpytest_inprocess("-p", "tests.selection", "-rA", *arguments)

    return ran


@pytest.mark.parametrize("source", SKIPS.values(), ids=SKIPS)
def test_a_skip_says_why_and_fails_only_in_ci(run, source):
    at_home = run(source, ci=False)
    at_home.assert_outcomes(skipped=1)
    at_home.stdout.fnmatch_lines(["SKIPPED*no widget"])
    in_ci = run(source, ci=True)
    assert in_ci.ret in (pytest.ExitCode.TESTS_FAILED, pytest.ExitCode.INTERRUPTED)
    in_ci.stdout.fnmatch_lines(["No test may skip in CI*no widget"])


def test_a_test_of_the_other_database_fails_in_ci_unless_the_pass_leaves_it_out(run):
    run(MARKED, ci=False).assert_outcomes(passed=3, skipped=1)
    run(MARKED, ci=True).assert_outcomes(passed=3, errors=1)
    run(MARKED, "-m", "not postgresql", ci=True).assert_outcomes(passed=3, deselected=1)


@pytest.mark.parametrize(("marker", "test"), [("public_data", "test_traces"), ("store", "test_command")])
def test_a_test_is_marked_by_the_fixtures_that_it_uses(run, marker, test):
    result = run(MARKED, "-m", marker, ci=True)
    result.assert_outcomes(passed=1, deselected=3)
    result.stdout.fnmatch_lines([f"PASSED*::{test}"])
