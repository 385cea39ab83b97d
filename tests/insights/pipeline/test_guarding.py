import pytest

from ingest.models import Project
from insights import pipeline
from insights.accounts.access import LOCAL
from insights.models import Insight, ReplayedTrip, Status
from insights.pipeline import lifecycle
from insights.queries import guard
from insights.queries.filters import Filter
from tests.builder import RunBuilder
from tests.checkouts import PAYMENTS, SEARCH, checkout
from tests.insights.live.guard.agents import Agent, told
from tests.stored import put

pytestmark = pytest.mark.django_db
FAILURE = "rspec spec/cart_spec.rb", "bash: rspec: command not found", 127


@pytest.fixture
def agent(settings, tmp_path):
    settings.DATA_FOLDER = tmp_path
    put(*(RunBuilder().bash(*FAILURE).bash(f"bundle exec {FAILURE[0]}", "3 examples") for _ in range(3)))
    return Agent("claude-code", tmp_path / "guard")


def looping(rounds, name="looping", **fields):
    return RunBuilder(name, **fields).prompt("Is it up?").repeat(rounds, "docker ps", "web")


def test_the_first_known_failure_is_answered_with_the_call_that_worked(agent):
    assert "`bundle exec rspec spec/cart_spec.rb`" in told(agent.run(*FAILURE))
    assert agent.run(*FAILURE) is None


def test_another_error_or_project_is_told_nothing_until_the_projects_are_merged(agent):
    assert agent.run("rake", "bash: rake: command not found", 127) is None
    assert agent.run(*FAILURE, cwd="/home/dev/blog", session_id="second") is None
    put(RunBuilder(cwd="/home/dev/blog").bash("ls"))
    pipeline.merge_projects(Project.objects.get(name="blog"), Project.objects.get(name="shop"))
    pipeline.settle()
    assert agent.run(*FAILURE, cwd="/home/dev/blog", session_id="third")


@pytest.mark.parametrize(("remote", "is_told"), [(PAYMENTS, True), (SEARCH, False)])
def test_a_checkout_is_told_nothing_of_another_repository_of_its_name(settings, tmp_path, remote, is_told):
    settings.DATA_FOLDER = tmp_path
    runs = [RunBuilder(repository=PAYMENTS).bash(*FAILURE) for _ in range(3)]
    put(*(run.bash(f"bundle exec {FAILURE[0]}", "3 examples") for run in runs))
    folder = checkout(tmp_path / "backend", origin=remote)
    assert bool(Agent("claude-code", tmp_path / "guard").run(*FAILURE, cwd=str(folder))) == is_told


@pytest.mark.parametrize("status", [Status.MUTED, Status.FALSE_ALARM])
def test_an_insight_that_was_dismissed_is_not_passed_on(agent, status):
    lifecycle.set_status(Insight.objects.get(kind="recurring-error"), status)
    assert agent.run(*FAILURE) is None


def test_a_trip_saves_only_the_repeats_after_it_and_follows_a_growing_run():
    put(looping(3, passed=True), looping(2, "short"))
    assert guard.summary(Filter(), LOCAL) == {
        "runs": 2,
        "tripped_runs": 1,
        "graded_runs": 1,
        "passed_runs": 1,
        "saved_usd": 0,
        "saved_tokens": 0,
    }
    put(looping(10, passed=True))
    trip = ReplayedTrip.objects.get()
    assert (trip.step, trip.repeats) == (3, 7)
    assert 0 < trip.saved_usd < Insight.objects.get(kind="call-loop").findings.get().waste_usd
