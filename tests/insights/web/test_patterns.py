import pytest

from tests.builder import RunBuilder
from tests.insights.web.samples import error_loop, queries, release, text_of, without_times
from tests.stored import put

pytestmark = pytest.mark.django_db


def test_sequences_rank_by_confidence_or_by_the_chosen_column(client):
    put(*map(release, range(3)), error_loop())
    first = [client.get(f"/patterns/?sort={sort}").context["page"][0] for sort in ("", "success")]
    assert [(each.success_rate, each.tally.times) for each in first] == [(1, 3), (0, 4)]
    assert "There is no sort “size”" in text_of(client.get("/patterns/?sort=size"))


def test_tools_and_the_export_follow_the_project(client):
    put(release(1), error_loop(), error_loop(cwd="/home/dev/attic"))
    response = client.get("/patterns/?project=shop")
    assert "Bash test-agent 10 6 60%" in text_of(response)
    assert 'href="/api/v1/patterns/export/?project=shop&amp;since=' in response.text


def test_calls_with_no_times_are_counted_but_not_charted(client):
    put(without_times(error_loop()))
    assert "6 calls cannot be charted" in text_of(client.get("/patterns/"))


def test_the_echo_signal_is_shown_by_batch_only_for_rollouts(client):
    put(RunBuilder().reply("so it goes " * 20))
    assert "Echo in the rollouts" not in client.get("/patterns/").text
    sound, stuck = "every word here is new", "so it goes " * 20
    put(*(RunBuilder(batch=n).reply(text) for n, text in ((0, sound), (2, sound), (2, stuck), (10, stuck))))
    (training,) = client.get("/patterns/").context["trainings"]
    tips = [column.tip for column in training.chart.columns]
    assert tips == ["Batch 0\n0.00", "Batch 2\nWARN: 0.50", "Batch 10\nTRAP: 1.00"]


def test_queries_do_not_grow_with_patterns(client):
    put(error_loop())
    few = queries(client, "/patterns/")
    put(*(error_loop(f"make part{n}", cwd=f"/home/dev/shop{n}") for n in range(6)))
    assert queries(client, "/patterns/") == few
