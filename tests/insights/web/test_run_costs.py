import copy
import html
import re

import pytest
from django.utils import timezone

from ingest.trace import ModelCall, Run, Tokens
from insights.upkeep.retention import expire
from insights.web.transcript.costs import dollars
from insights.web.transcript.layers import layers_of
from tests.builder import MODEL, START, RunBuilder
from tests.insights.ledger.samples import hand_worked
from tests.insights.web.long_runs import looping, reading
from tests.insights.web.samples import markup_of, text_of
from tests.stored import put


def costs_in(response):
    return re.findall(r"cost </span>([^<]+?) ?</span>", markup_of(response))


def contexts_in(response):
    hovers = (column.hover for column in response.context["strip"].columns)
    return [found and found[1] for found in (re.search(r"Context: (\S+)", hover) for hover in hovers)]


@pytest.mark.parametrize(
    ("usd", "words"),
    [(1234.5, "$1,234.50"), (0.0999, "$0.10"), (0.0412, "$0.041"), (0.0007, "$0.0007"), (1e-6, "<$0.0001")],
)
def test_a_small_cost_does_not_read_as_zero(usd, words):
    assert dollars(usd) == words


def test_layers_lie_on_each_other_under_a_round_axis():
    drawn = layers_of([{"prefix": 50}, {"prefix": 50, "result": 140}])
    assert drawn.layers == [("result", "M0 1V0.75H0.5V0.05H1V1Z"), ("prefix", "M0 1V0.75H1V1Z")]
    assert [line.text for line in drawn.grid] == ["0", "100", "200"]


def test_every_step_shows_its_cost_also_when_loaded_later_or_expired(client, db):
    [run] = put(hand_worked())
    response = client.get(f"/runs/{run.id}/")
    costs = costs_in(response)
    assert (len(costs), costs[:3], costs[-1]) == (8, ["$0.0008", "$0.033", "$0.012"], "$0.0009")
    assert costs_in(client.get(f"/runs/{run.id}/steps/?start=1&stop=3&nested")) == costs[1:3]
    opened = text_of(client.get(f"/runs/{run.id}/steps/1/")).strip()
    assert opened.startswith("$0.033 = $0.031 result (4.0k tokens, sent 3 times) + $0.0015 ")
    assert "the model call that wrote this: $" in opened
    assert "$0.0008 prompt (100 tokens, sent 4 times)" in text_of(client.get(f"/runs/{run.id}/?step=0"))
    listed = markup_of(response).split('id="costliest"')[1].split("</ol>")[0]
    assert re.findall(r"#step-(\d+)", listed)[:2] == ["1", "2"]
    assert all(words in text_of(response) for words in ("All steps $0.057", "sent with every call $0.0"))
    expire(timezone.now())
    assert costs_in(client.get(f"/runs/{run.id}/")) == costs


@pytest.mark.parametrize(
    ("command", "line"),
    [
        ("rg total src\nsed -n 1,9p a.rs", "rg total src; sed -n 1,9p a.rs"),
        ("cd web\nnpm ci &&\n  npm test \\\n  --silent\n\nnpm pack", "npm ci && npm test --silent; npm pack"),
        ("for f in a b; do\n  make $f\ndone", "for f in a b; do make $f; done"),
    ],
)
def test_the_commands_of_a_script_are_apart_on_its_one_line(client, db, command, line):
    [run] = put(RunBuilder().bash(command, "ok"))
    assert f'step-line">{html.escape(line)}<' in client.get(f"/runs/{run.id}/").text


def test_an_edit_with_an_empty_result_shows_what_it_wrote(client, db):
    patch = "*** Begin Patch\n*** Add File: a.rs\n" + "+fn total() {}\n" * 500 + "*** End Patch"
    builder = RunBuilder().tool("apply_patch", {"input": patch}, "", tokens=Tokens(input=9000, output=2000))
    [run] = put(builder.bash("mkdir out", ""))
    assert re.findall(r"wrote \S+ tokens|empty", text_of(client.get(f"/runs/{run.id}/"))) == [
        "wrote 2.0k tokens",
        "empty",
    ]


def test_a_short_reply_that_cost_much_says_that_it_was_thinking(client, db):
    [run] = put(RunBuilder().reply("Yes, it is.", tokens=Tokens(input=9000, output=6000)))
    assert "text (6.0k tokens, 6.0k of them thinking," in text_of(client.get(f"/runs/{run.id}/?step=0"))


def test_the_chart_falls_at_a_compaction_and_not_at_a_side_call(client, db):
    builder = hand_worked()
    builder.run.calls.insert(2, ModelCall("title", MODEL, START + 8, Tokens(input=300), aside=True))
    [run] = put(builder)
    response = client.get(f"/runs/{run.id}/")
    assert contexts_in(response) == [None, "10.1k", "14.2k", "15.8k", "15.8k", "16.0k", "16.0k", "11.0k"]
    columns = response.context["strip"].columns
    assert [column.step for column in columns if column.compaction] == [6]
    assert "Tool results: 4.0k" in columns[2].hover
    assert "Tool results $0.042 What tools returned" in text_of(response)


def test_a_folded_loop_shows_the_sum_of_its_steps(client, db):
    [run] = put(looping(8))
    whole = costs_in(client.get(f"/runs/{run.id}/"))[1]
    inside = costs_in(client.get(f"/runs/{run.id}/steps/?start=1&stop=9&expanded"))
    assert len(inside) == 8
    assert float(whole[1:]) == pytest.approx(sum(float(each[1:]) for each in inside), abs=0.0005)


def test_a_subagents_cost_is_named_and_not_added(client, db):
    parent, _ = put(
        RunBuilder("parent").tool("Task", {"prompt": "Look"}, child="child"),
        RunBuilder("child", parent_id="parent").reply("Found it"),
    )
    response = client.get(f"/runs/{parent.id}/")
    assert costs_in(response) == ["$0.0006"]
    assert "subagent : $0.04 more" in text_of(response)


def test_a_forks_copied_history_is_marked_in_the_chart(client, db):
    original = reading(3, global_keys=True)
    fork = copy.deepcopy(original)
    fork.run.source_id = "the-fork"
    _, run = put(original, fork.reply("Going on"))
    response = client.get(f"/runs/{run.id}/?step=0")
    assert response.context["strip"].copied == [(0, 75)]
    assert "written in another run)" in text_of(response)


def test_with_no_usage_costs_are_tokens_marked_as_estimates(client, db):
    builder = hand_worked()
    for call in builder.run.calls:
        call.tokens = None
    [run] = put(builder)
    assert costs_in(client.get(f"/runs/{run.id}/"))[0] == "~400 tokens"


def test_a_run_with_no_steps_is_drawn_by_model_call(client, db):
    calls = [ModelCall(f"call-{n}", MODEL, START + n, Tokens(input=9000 + 1000 * n)) for n in range(2)]
    [run] = put(Run("test-agent", "telemetry", [], calls))
    response = client.get(f"/runs/{run.id}/")
    assert contexts_in(response) == ["9.0k", "10.0k"]
    assert "by model call" in text_of(response)
    assert "#step-" not in response.text


def test_a_runs_branches_pull_request_and_skill_are_named(client, db):
    builder = hand_worked()
    builder.run.branch = "main"
    last = builder.run.calls[-1]
    last.branch, last.skill, last.pull_request = "tax", "review", "https://github.com/acme/shop/pull/7"
    [run] = put(builder)
    response = client.get(f"/runs/{run.id}/")
    assert all(words in text_of(response) for words in ("Branches main , tax", "acme/shop#7", "Skill review"))
    assert 'href="https://github.com/acme/shop/pull/7"' in response.text
