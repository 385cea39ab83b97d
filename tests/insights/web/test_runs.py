import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from insights.accounts.access import LOCAL
from insights.queries.figures import totals
from insights.queries.filters import Filter
from insights.web.runs import PAGE
from tests.builder import START, RunBuilder
from tests.insights.web.long_runs import looping, reading
from tests.insights.web.samples import markup_of
from tests.people import person
from tests.stored import put

pytestmark = pytest.mark.django_db


def listed(client, **query):
    return [run.source_id for run, _ in client.get("/runs/", query).context["rows"]]


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("INVOICE", ["a"]),
        ("alembic head", ["a"]),
        ('"upgrade head"', ["a"]),
        ('"head upgrade"', []),
        ("no such table", ["a"]),
        ("zażółć", ["b"]),
        ("nightly", ["b"]),
        ("alembic nightly", []),
        ("100%", ["b"]),
        ("%", ["b"]),
        ("gladly", ["a"]),
    ],
)
def test_search_reads_titles_and_steps(client, query, found):
    put(
        RunBuilder("a")
        .prompt("Fix the invoice")
        .reply("Gladly")
        .bash("alembic upgrade head", "No such table", 1),
        RunBuilder("b", title="Nightly job").prompt("ZAŻÓŁĆ, 100% of it"),
    )
    assert listed(client, q=query) == found


def test_a_hit_quotes_its_step_and_links_to_it(client):
    [run] = put(reading(130).bash("git log").bash("git push --tags <b>"))
    html = markup_of(client.get("/runs/", {"q": "git push"}))
    assert f'href="/runs/{run.id}/?step=131#step-131"' in html
    assert "<mark>git push</mark> --tags &lt;b&gt;" in html


def test_runs_sort_by_each_column_with_the_unknown_last(client):
    unknown = RunBuilder("unknown").prompt("Hello")
    unknown.run.steps[0].at = None
    put(looping(6, source_id="loop", at=START + 9999), reading(40, source_id="long"), unknown)
    assert listed(client) == listed(client, sort="waste") == ["loop", "long", "unknown"]
    assert listed(client, sort="cost") == listed(client, sort="length") == ["long", "loop", "unknown"]
    assert listed(client, sort="cost", ascending=1) == ["loop", "long", "unknown"]
    assert listed(client, kind="error-loop") == ["loop"]


def test_the_runs_waste_adds_up_to_the_total(client):
    put(looping(5), looping(8), reading(3))
    waste = sum(run.waste_usd for run, _ in client.get("/runs/").context["rows"])
    assert 0 < waste == pytest.approx(totals(Filter(), LOCAL)["waste_usd"])


def test_pages_hold_every_run_once_for_the_same_number_of_queries(client):
    def queries():
        with CaptureQueriesContext(connection) as made:
            client.get("/runs/", {"q": "file0"})
        return len(made)

    put(reading(1))
    few = queries()
    put(*(reading(1) for _ in range(PAGE)))
    assert queries() == few
    assert len({*listed(client), *listed(client, page=2)}) == PAGE + 1


@pytest.mark.parametrize("name", ["q", "sort", "page", "kind", "since"])
def test_a_bad_parameter_still_gives_the_page(client, name):
    put(reading(1))
    for value in ("\0", '"', "-1", "9" * 5000, "\\", "(["):
        assert client.get("/runs/", {name: value}).status_code == 200


def test_someone_elses_runs_are_neither_listed_nor_found(client):
    ada, bob = person("ada"), person("bob")
    put(reading(1, source_id="hers"), person=ada.id)
    put(reading(1, source_id="his"), person=bob.id)
    client.force_login(bob)
    assert listed(client) == listed(client, q="file0") == ["his"]


def test_an_empty_list_says_what_to_do(client):
    assert "No runs yet" in client.get("/runs/").text
    put(reading(1))
    assert "Look in all time" in client.get("/runs/", {"period": "7"}).text


def test_the_hit_is_the_step_with_the_words_together(client):
    builder = RunBuilder().bash("git status").prompt("Now commit")
    for number in range(100):
        builder.read(f"file{number}.py")
    put(builder.tool("Bash", {"command": "git diff", "description": "Before git commit"}).bash("git commit"))
    [(_, hit)] = client.get("/runs/", {"q": "git commit"}).context["rows"]
    assert hit.step == 103


def test_a_search_of_several_words_offers_them_as_a_phrase(client):
    put(
        RunBuilder("exact").bash("git push --force"),
        RunBuilder("loose").bash("git push").bash("rm --force a"),
    )
    assert sorted(listed(client, q="git push --force")) == ["exact", "loose"]
    phrase = client.get("/runs/", {"q": "git push --force"}).context["phrase"]
    assert listed(client, q=phrase) == ["exact"]
