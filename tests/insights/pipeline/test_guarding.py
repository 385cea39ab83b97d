import pytest

from ingest.models import Project, Run
from insights import pipeline
from insights.accounts.access import LOCAL
from insights.live.guard import copies
from insights.models import Insight, ReplayedTrip, Status
from insights.pipeline import guarding, lifecycle
from insights.queries import guard
from insights.queries.filters import Filter
from insights.upkeep.erase import erase_project, erase_runs
from tests.builder import RunBuilder
from tests.checkouts import PAYMENTS, SEARCH, checkout
from tests.insights.detectors.subagent_relay.test_finding import BRIEF, chain
from tests.insights.live.guard.agents import Agent, project, teach, told
from tests.people import bearer, person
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


def test_a_change_of_tuning_reaches_the_hook_before_any_analysis(agent):
    rules = [{"kind": "recurring-error", "text": "rspec"}]
    pipeline.tune(Project.objects.get(), {"call-loop": {"min_rounds": 2}}, rules)
    assert agent.run(*FAILURE) is None
    assert [bool(agent.run("docker ps", "web")) for _ in range(2)] == [False, True]


@pytest.mark.parametrize("whole", [False, True])
def test_what_is_deleted_is_kept_nowhere_for_the_hook(agent, whole):
    agent.run("ls")
    if whole:
        pipeline.tune(Project.objects.get(), {}, [{"kind": "", "text": "bundle install"}])
        erase_project(Project.objects.get())
    else:
        erase_runs(Run.objects.all())
    assert not any(b"bundle" in path.read_bytes() for path in agent.folder.rglob("*.*"))


def test_the_route_gives_a_member_what_the_hook_needs_and_tells_when_that_is_unchanged(agent, client):
    rules = [{"kind": "", "text": "flaky"}, {"kind": "routine", "text": "git"}]
    pipeline.tune(Project.objects.get(), {"stall": {"epsilon": 0.2}, "routine": {"min_runs": 9}}, rules)
    route, headers = "/api/v1/guard/knowledge/", bearer(person("bob"), "send-read")
    answer = client.get(route, headers=headers)
    error = {
        "fingerprint": "command:rspec",
        "program": "",
        "worked": f"bundle exec {FAILURE[0]}",
        "first": [],
    }
    shop = {"addresses": ["shop"], "thresholds": {"stall": {"epsilon": 0.2}}, "ignore": rules[:1]}
    assert answer.json() == {"projects": [shop | {"errors": [error]}], "left_out": 0}
    headers["If-None-Match"] = answer["ETag"]
    assert client.get(route, headers=headers).status_code == 304
    lifecycle.set_status(Insight.objects.get(kind="recurring-error"), Status.MUTED)
    assert client.get(route, headers=headers).json()["projects"] == [shop | {"errors": []}]


def test_where_room_runs_out_tuning_goes_first_and_the_rest_is_counted(agent, monkeypatch):
    put(*(RunBuilder(cwd=f"/srv/{name}").bash("ls") for name in ("blog", "wiki")))
    pipeline.tune(Project.objects.get(name="wiki"), {"stall": {"window": 5}}, [])

    def sent():
        knowledge = guarding.knowledge_for(LOCAL)
        return {each["addresses"][0]: len(each["errors"]) for each in knowledge["projects"]}, knowledge[
            "left_out"
        ]

    assert sent() == ({"shop": 1, "blog": 0, "wiki": 0}, 0)
    monkeypatch.setattr(guarding, "_ROOM", 280)
    assert sent() == ({"shop": 1, "wiki": 0}, 1)
    monkeypatch.setattr(copies, "MOST_ERRORS", 0)
    assert sent() == ({"shop": 0, "blog": 0, "wiki": 0}, 1)


def replayed():
    put()
    return sorted(ReplayedTrip.objects.values_list("run__source_id", "step"))


def test_stored_runs_are_replayed_again_whenever_the_hook_s_tuning_changes(settings, tmp_path):
    settings.DATA_FOLDER = tmp_path
    put(looping(3, "shop"), looping(3, "blog", cwd="/home/dev/blog"))
    shop, blog = (Project.objects.get(name=name) for name in ("shop", "blog"))
    pipeline.tune(shop, {"call-loop": {"min_rounds": 2}}, [])
    assert replayed() == [("blog", 3), ("shop", 2)]
    teach(tmp_path / "guard", project(ignore=[("", "docker")]), server="https://team.example")
    assert replayed() == [("blog", 3)]
    pipeline.merge_projects(blog, shop)
    assert replayed() == [("blog", 2)]


def test_replay_follows_a_chain_of_subagents_as_far_up_as_the_project_asks():
    put(*chain([BRIEF] * 5, nested=True))
    pipeline.tune(Project.objects.get(), {"subagent-relay": {"min_relays": 4}}, [])
    assert replayed() == [("main:3", 1)]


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
