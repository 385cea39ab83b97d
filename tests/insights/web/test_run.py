import copy
import html
import random
import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from ingest.models import Run
from insights.accounts.access import LOCAL
from insights.models import StageRecord
from insights.queries import transcript
from insights.upkeep.retention import expire
from insights.web.transcript import sections
from insights.web.transcript.strip import COLUMNS
from tests.builder import RunBuilder
from tests.insights.web.long_runs import looping, reading
from tests.insights.web.samples import markup_of
from tests.people import person
from tests.stored import put

pytestmark = pytest.mark.django_db


def page(client, run, path="", **query):
    return client.get(f"/runs/{run.id}/{path}", query)


def numbers(text):
    return [int(number) for number in re.findall(r'id="step-(\d+)"', text)]


def test_a_loop_of_96_is_one_block_under_its_finding(client):
    [run] = put(looping())
    text = page(client, run).text
    assert numbers(text) == [0, 97]
    assert "× 96" in text
    assert f'href="/insights/{run.findings.counted().get().insight_id}/"' in text


def test_a_link_opens_its_step_inside_a_repeat(client):
    [run] = put(looping())
    text = markup_of(page(client, run, step=60))
    assert re.findall(r'id="step-(\d+)" class="[^"]*is-current', text) == ["60"]
    assert text.count('aria-label="Result of step') == 1


@pytest.mark.parametrize("step", ["", 0, 200, 449])
def test_loading_every_gap_and_repeat_shows_each_step_once(client, step):
    [run] = put(reading(450, loop=range(90, 330)))

    def loaded(text):
        parts = re.findall(r'hx-get="([^"]*/steps/\?[^"]*)"', text)
        return numbers(text) + [n for part in parts for n in loaded(client.get(html.unescape(part)).text)]

    assert sorted(loaded(page(client, run, step=step).text)) == list(range(450))


def test_a_longer_run_takes_no_more_queries_and_its_strip_is_downsampled(client):
    counts = []
    for run in put(reading(30, loop=range(20, 30)), reading(900, loop=range(500, 700))):
        with CaptureQueriesContext(connection) as made:
            response = page(client, run, step=run.step_count * 3 // 4)
        counts.append(len(made))
    assert counts[0] == counts[1]
    columns = response.context["strip"].columns
    assert len(columns) <= COLUMNS
    assert sum(float(re.search(r"\$([\d.]+)", each.hover)[1]) for each in columns) == pytest.approx(
        run.cost_usd, 0.02
    )
    assert all(500 <= each.step < 700 for each in columns if each.cited)
    assert any(each.cited for each in columns)


def test_a_run_too_long_for_one_page_lists_its_latest_steps(client):
    short, long = put(reading(3, source_id="short"), reading(110, source_id="long"))
    assert 'id="latest"' not in page(client, short).text
    assert "file109.py" in page(client, long).text.split('id="latest"')[1].split("</ol>")[0]


def test_a_section_is_the_same_however_near_its_repeats_are_sought(monkeypatch):
    chance, builder = random.Random(1), RunBuilder()
    for _ in range(12):
        builder.prompt("Go on").repeat(chance.choice([1, 4, 9]), "ls", "a").reply("Done")
    [run] = put(builder)
    monkeypatch.setattr(sections, "AT_ONCE", 6)
    monkeypatch.setattr(sections, "LEAD_IN", 2)
    whole = sections.Transcript(run, LOCAL)

    def extents(reach):
        monkeypatch.setattr(sections, "_REACH", reach)
        around = map(whole.around, [None, *range(0, run.step_count, 3)])
        return [(each.earlier, len(each.blocks), each.later) for each in around]

    assert extents(4) == extents(1000)


def test_the_rows_that_are_kept_of_a_long_run_follow_its_changes(monkeypatch):
    monkeypatch.setattr(transcript, "_BLOCK_STEPS", 5)
    builder = reading(20)

    def first_row():
        return transcript.step_rows(Run.objects.get(), LOCAL)[0]

    builder.run.steps[0].result, result = None, builder.run.steps[0].result
    put(builder)
    assert first_row() is first_row()
    builder.run.steps[0].result = result
    put(builder)
    assert first_row().result_tokens
    Run.objects.get().steps.update(inherited=True)
    assert first_row().inherited
    expire(timezone.now())
    assert first_row().target == ""


def test_next_and_previous_lead_from_finding_to_finding(client):
    builder = looping(4)
    for _ in range(4):
        builder.bash("curl localhost:9000", "Connection refused", 7)
    [run] = put(builder)
    links = [page(client, run, step=step).context for step in ("", 1, 3, 6)]
    assert [(each["previous"], each["next"]) for each in links] == [(None, 1), (None, 6), (1, 6), (1, None)]


def test_an_edit_opens_as_a_diff(client):
    [run] = put(RunBuilder().edit("cart.py", "total = 1", "total = 2"))
    text = markup_of(page(client, run, "steps/0/"))
    assert "<del>total = 1</del><ins>total = 2</ins>" in text
    assert "old_string" not in text


def test_a_long_result_is_cut_and_offered_whole_as_plain_text(client):
    result = "first " + "x" * 100_000 + " last"
    [run] = put(RunBuilder().bash("cat log", result))
    text = page(client, run, "steps/0/").text
    assert len(text) < 30_000
    assert all(words in text for words in ("first x", "x last", "left out"))
    whole = page(client, run, "steps/0/text/")
    assert result in whole.text
    assert whole["Content-Type"].startswith("text/plain")


def test_a_subagent_is_nested_in_the_call_that_started_it(client):
    parent, child = put(
        RunBuilder("parent").tool("Task", {"prompt": "Look"}, child="child").tool("Task", {}, child="lost"),
        RunBuilder("child", parent_id="parent").reply("Found it"),
    )
    assert f'hx-get="/runs/{child.id}/steps/?nested"' in page(client, parent, "steps/0/").text
    nested = page(client, child, "steps/", nested="").text
    assert "Found it" in nested
    assert numbers(nested) == []
    assert "has not been imported" in page(client, parent, "steps/1/").text
    assert f'subagent of <a href="/runs/{parent.id}/"' in page(client, child).text


def test_history_that_a_fork_copied_is_marked(client):
    original = reading(3, global_keys=True)
    fork = copy.deepcopy(original)
    fork.run.source_id = "the-fork"
    first, second = put(original, fork.reply("Going on"))
    assert "copied" not in page(client, first).text
    text = markup_of(page(client, second))
    assert text.count(">copied<") == 3
    assert f'<a href="/runs/{first.id}/">another run' in text
    assert text.index("History copied") < text.index("own steps begin") < text.index("Going on")


def test_what_a_source_lacks_is_said_and_not_shown_as_zero(client):
    builder = RunBuilder().bash("ls", None).bash("pwd", None)
    for each in (*builder.run.steps, *builder.run.calls):
        each.at = None
    for call in builder.run.calls:
        call.tokens = None
    [run] = put(builder)
    text = page(client, run, step=0).text
    assert all(
        words in text for words in ("no token usage", "no times recorded", "did not record its result")
    )
    assert "$0" not in text


def test_expired_text_and_a_failed_detector_are_explained(client):
    [run] = put(reading(3).reply("Done"))
    expire(timezone.now())
    StageRecord.objects.filter(stage="detect").update(error="stall: KeyError: 7")
    text = page(client, run, step=3).text
    assert all(words in text for words in ("this run has expired", "this step has expired", "KeyError: 7"))
    assert numbers(text) == [0, 1, 2, 3]


@pytest.mark.parametrize("value", ["-1", "3", "x", "²", "\0", "9" * 5000])
def test_a_step_that_does_not_exist_is_named(client, value):
    [run] = put(reading(3))
    assert "This run has no step" in page(client, run, step=value).text
    assert page(client, run, "steps/", start=value, stop=value).status_code == 200


def test_an_unknown_run_or_step_is_not_found(client):
    [run] = put(reading(1))
    for address in (
        "/runs/1/",
        f"/runs/{10**30}/",
        f"/runs/{run.id}/steps/1/",
        f"/runs/{run.id}/steps/{10**30}/",
    ):
        assert client.get(address).status_code == 404


@pytest.mark.parametrize("path", ["", "steps/", "steps/0/", "steps/0/text/", "delete/"])
def test_only_its_owner_opens_a_run(client, path):
    ada = person("ada")
    [run] = put(reading(1), person=ada.id)
    client.force_login(person("bob"))
    assert page(client, run, path).status_code == 403
    client.force_login(ada)
    assert page(client, run, path).status_code == 200


def test_an_admin_deletes_a_run_after_confirming_and_without_reading_it(client):
    [run] = put(looping(3), person=person("ada").id)
    client.force_login(person("bob", sees_people=True))
    assert client.post(f"/runs/{run.id}/delete/").status_code == 403
    client.force_login(person("root", admin=True))
    assert "Deploy the shop" not in page(client, run, "delete/").text
    assert Run.objects.exists()
    assert "Deleted 1 run" in client.post(f"/runs/{run.id}/delete/", follow=True).text
    assert not Run.objects.exists()
