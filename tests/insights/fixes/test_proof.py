from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from insights.accounts.access import LOCAL
from insights.fixes import fix_for
from insights.fixes.proof import proof_of
from insights.models import Insight, Status
from insights.pipeline import lifecycle
from insights.pipeline.verdict import Verdict
from insights.queries import saved
from insights.queries.filters import Filter
from tests.builder import START
from tests.insights.fixes.samples import HOUR, calling_rspec, insight_of, performing, releasing
from tests.stored import put

pytestmark = pytest.mark.django_db
FIXED_AT = datetime.fromtimestamp(START + 99 * HOUR, UTC)


def savings(chosen):
    return saved.savings(saved.working_fixes(chosen, LOCAL), chosen, LOCAL)


def fixed(insight):
    lifecycle.set_status(insight, Status.FIXED, at=FIXED_AT)
    return insight


@pytest.fixture
def insight():
    return fixed(insight_of("recurring-error", *(calling_rspec(n, fails=n < 9) for n in range(10))))


def test_there_is_no_proof_before_a_fix():
    assert proof_of(insight_of("recurring-error", *map(calling_rspec, range(3)))) is None


def test_nothing_is_saved_until_the_fix_is_shown_to_work(insight):
    put(calling_rspec(100, fails=False))
    proof = proof_of(insight)
    assert (proof.verdict, proof.saved_usd, savings(Filter())) == (Verdict.TOO_EARLY, 0, 0)


def test_a_fix_that_worked_saves_what_later_runs_would_have_wasted(insight):
    wasted = sum(insight.findings.values_list("waste_usd", flat=True))
    put(*(calling_rspec(100 + n, fails=False) for n in range(15)))
    proof = proof_of(insight)
    assert (proof.verdict, proof.before.affected, proof.after.runs) == (Verdict.WORKED, 9, 15)
    assert proof.saved_usd == pytest.approx(wasted * 1.5) == savings(Filter())
    last_day = FIXED_AT.date()
    halves = savings(Filter(until=last_day)), savings(Filter(since=last_day + timedelta(days=1)))
    assert min(halves) > 0
    assert sum(halves) == pytest.approx(proof.saved_usd)
    assert savings(Filter(project="another")) == savings(Filter(kinds=("routine",))) == 0


def test_runs_that_could_not_have_met_the_problem_prove_nothing(insight):
    put(
        *(calling_rspec(100 + n, fails=False, agent="another") for n in range(5)),
        *(calling_rspec(100 + n, fails=False, cwd="/srv/blog") for n in range(5)),
        *(performing(number=100 + n) for n in range(5)),
    )
    assert proof_of(insight).after.runs == 0


def test_an_old_run_that_is_imported_late_counts_as_before(insight):
    put(calling_rspec(50))
    proof = proof_of(insight)
    assert (proof.before.runs, proof.after.runs) == (11, 0)


def test_a_problem_that_stays_is_no_effect(insight):
    put(*(calling_rspec(100 + n) for n in range(20)))
    insight.refresh_from_db()
    assert (insight.status, proof_of(insight).verdict) == (Status.REGRESSED, Verdict.NO_EFFECT)


def test_only_a_real_call_of_the_script_counts_as_its_use():
    insight = fixed(insight_of("routine", *(releasing(f"1.{n}.0", number=n) for n in range(3))))
    path = fix_for(insight).files[0].path
    calls = [
        f"{path} 2.0.0",
        f"bash {path} 2.1.0",
        f"{path} --dry-run 2.2.0",
        f"chmod +x {path}",
        f"cat {path}",
    ]
    put(*(performing(call, number=100 + n) for n, call in enumerate(calls)))
    assert proof_of(insight).script_runs == 2


def test_savings_ask_no_more_of_the_database_for_more_fixes(insight):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            savings(Filter())
        return len(captured)

    one = queries()
    put(*(releasing(f"1.{n}.0", number=n) for n in range(3)))
    fixed(Insight.objects.get(kind="routine"))
    assert queries() == one
