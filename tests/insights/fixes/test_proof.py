import time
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


def test_worked_beside_came_back_is_explained(insight, client):
    put(*(calling_rspec(100 + n, fails=n == 3) for n in range(20)))
    insight.refresh_from_db()
    proof = proof_of(insight)
    assert (insight.status, proof.verdict) == (Status.REGRESSED, Verdict.WORKED)
    assert "came back in 1 of 20 comparable runs since, against 9 of 10 before" in proof.explanation
    assert "Worked, in part" in client.get(insight.get_absolute_url()).text


def test_a_recurrence_in_a_run_that_began_before_the_fix_is_not_counted_as_before(insight):
    late = performing("git status", number=98).wait(2 * HOUR)
    put(late.bash("rspec spec/cart_spec.rb", "bash: rspec: command not found", 127).reply("Stuck."))
    proof = proof_of(insight)
    assert (proof.before.affected, proof.after.runs, proof.straddling_runs) == (9, 0, 1)


def test_too_early_says_how_many_clean_runs_it_takes(insight):
    needed = proof_of(insight).runs_needed
    assert f"about {needed} more runs" in proof_of(insight).explanation
    put(*(calling_rspec(100 + n, fails=False) for n in range(needed - 1)))
    assert proof_of(insight).runs_needed == 1
    put(calling_rspec(200, fails=False))
    assert proof_of(insight).verdict is Verdict.WORKED


def test_an_insight_of_one_run_says_that_no_number_of_runs_can_prove_it(client):
    insight = fixed(insight_of("call-loop", performing().repeat(12, "cat notes.txt", "the same")))
    put(*(performing(*(f"ls dir{n}" for n in range(8)), number=100 + run) for run in range(2)))
    proof = client.get(f"/api/v1/insights/{insight.id}/proof/").json()["proof"]
    assert (proof["verdict"], proof["runs_needed"]) == ("too-early", None)
    assert "No number of later runs" in proof["explanation"]
    assert "not shown in the 2 comparable runs since" in proof["explanation"]
    assert "Too early" not in client.get(insight.get_absolute_url()).text


def test_reopening_keeps_the_proof_and_a_second_fix_notes_it_in_the_history(insight):
    put(*(calling_rspec(100 + n, fails=False) for n in range(10)))
    saved_usd = proof_of(insight).saved_usd
    lifecycle.set_status(insight, Status.OPEN, at=FIXED_AT + timedelta(days=1))
    put(calling_rspec(150))
    insight.refresh_from_db()
    proof = proof_of(insight)
    assert (insight.status, proof.verdict, proof.after.runs) == (Status.OPEN, Verdict.WORKED, 10)
    assert proof.saved_usd == saved_usd == savings(Filter())
    lifecycle.set_status(insight, Status.FIXED)
    assert (proof_of(insight).after.runs, proof_of(insight).reopened_at) == (0, None)
    assert insight.events.get(at=FIXED_AT).note.startswith("Worked: in 9 of 10 runs before, and 0 of 10")


def test_a_run_dated_in_the_future_is_not_after_a_fix_that_came_later():
    future = round((time.time() - START) / HOUR) + 1000
    insight = insight_of("recurring-error", *map(calling_rspec, (0, 1, future)))
    lifecycle.set_status(insight, Status.FIXED)
    proof = proof_of(insight)
    assert (insight.status, proof.before.affected, proof.after.runs) == (Status.FIXED, 3, 0)
    put(calling_rspec(future - 1))
    insight.refresh_from_db()
    assert insight.status == Status.REGRESSED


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
