import io
import json
import random
import subprocess
import sys
import time

import pytest

from ingest import formats
from ingest.formats.shared.trace_file import TraceFile
from ingest.trace import Author, Outcome, Tokens
from ingest.trace.pricing import LIST_PRICES
from insights.live.guard import cold_start
from insights.live.guard.cold_replay import cold_starts
from insights.live.logs import ends
from insights.text.amounts import money
from tests.builder import RunBuilder
from tests.logs import claude_code_log, iso, json_lines

MINUTE, HOUR = 60, 3600
LARGE = Tokens(cache_read=150_000, cache_write_5m=10_000)


def claude(pause, latest=LARGE, model="claude-opus-4-6"):
    run = RunBuilder("s1", agent="claude-code", at=time.time() - pause - 6).prompt("Begin")
    run.reply("Yes", tokens=Tokens(cache_write_5m=20_000)).reply("Done", tokens=latest)
    for call in run.run.calls:
        call.model = model
    return run.wait(pause)


def codex_line(at, kind, **payload):
    return {"timestamp": iso(at), "type": kind, "payload": payload}


def codex_turn(at, sent, model, **settings):
    used = {"input_tokens": sent, "cached_input_tokens": sent // 2, "output_tokens": 0}
    return [
        codex_line(at, "event_msg", type="task_started"),
        codex_line(at, "turn_context", model=model, **settings),
        codex_line(at, "event_msg", type="user_message", message="Go on"),
        codex_line(
            at + 1,
            "event_msg",
            type="token_count",
            info={"last_token_usage": used, "total_token_usage": used},
        ),
    ]


def codex(pause, model="gpt-5.6-sol", **settings):
    at = time.time() - pause
    meta = codex_line(at - 9, "session_meta", id="t1", model_provider="openai")
    return [meta, *codex_turn(at - 9, 20_000, model), *codex_turn(at - 1, 250_000, model, **settings)]


@pytest.fixture
def send(tmp_path):
    def send(log, agent="claude-code", reply=None, options=(), **fields):
        path = tmp_path / "s1.jsonl"
        path.write_text(json_lines(log) if isinstance(log, list) else claude_code_log(log))
        payload = {"session_id": "s1", "transcript_path": str(path), "prompt": "Go on"} | fields
        return cold_start.added_to(
            reply, payload, str(tmp_path / "guard"), {"--agent": agent, **dict(options)}
        )

    return send


def test_it_tells_the_person_both_costs_once_for_each_pause(send):
    run = claude(40 * MINUTE)
    assert send(run) == {
        "systemMessage": "Wheelspin: the cache has expired after 40 minutes. Resuming sends 160k tokens "
        "again, for about $1.00. Starting afresh costs about $0.12 (20.0k tokens), plus what the agent must "
        "read again. After the next long break, use /clear first and say what is left to do."
    }
    assert send(run.prompt("Go on")) is None
    assert send(claude(20 * MINUTE).prompt("It is in the log already"))


def test_it_blocks_only_if_asked_and_only_once(send):
    run, blocking = claude(HOUR), {"--on-cold-start": "block"}
    assert send(run, options={"--on-cold-start": "ignore"}) is None
    reply = send(run, options=blocking)
    assert (reply["decision"], "Send it again" in reply["reason"]) == ("block", True)
    assert send(run, options=blocking) is None


def test_it_does_not_block_if_it_cannot_remember_that(send, tmp_path):
    (tmp_path / "guard").touch()
    assert send(claude(HOUR), options={"--on-cold-start": "block"}) is None


def test_it_joins_another_reply(send):
    assert send(claude(HOUR), reply={"systemMessage": "A loop."})["systemMessage"].startswith(
        "A loop.\nWheel"
    )


@pytest.mark.parametrize(
    "run",
    [
        lambda: claude(5 * MINUTE),
        lambda: claude(55 * MINUTE, Tokens(cache_write_1h=160_000)),
        lambda: claude(HOUR, Tokens(cache_write_5m=70_000)),
        lambda: claude(HOUR, Tokens(input=160_000)),
        lambda: claude(HOUR, model="unlisted"),
        lambda: claude(HOUR).compact(),
    ],
    ids=["warm", "warm for an hour", "cheap", "never cached", "no price", "compacted"],
)
def test_it_is_silent_where_nothing_much_is_lost(send, run):
    assert send(run()) is None


def test_the_amount_can_be_set_but_a_new_run_must_be_much_smaller(send):
    assert send(claude(HOUR), options={"--cold-start-above": "1.5"}) is None
    assert send(claude(HOUR, Tokens(cache_write_5m=39_000)), options={"--cold-start-above": "0"}) is None
    assert send(claude(HOUR, Tokens(cache_write_5m=41_000)), options={"--cold-start-above": "0"})


@pytest.mark.parametrize(
    "fields",
    [
        {"prompt": "/compact keep the plan"},
        {"prompt": "<task-notification>done"},
        {"source": "loop_wakeup"},
        {"agent_id": "a1"},
        {"agent": "gemini-cli"},
        {"transcript_path": None},
    ],
)
def test_it_waits_for_a_persons_prompt_to_the_model(send, fields):
    run = claude(HOUR)
    assert send(run, **fields) is None
    assert send(run, prompt="/review the cart")


def test_the_lifetime_is_found_behind_calls_that_wrote_nothing(send):
    run = claude(30 * MINUTE, Tokens(cache_write_1h=160_000)).wait(-30 * MINUTE)
    for _ in range(3):
        run.read("a.py", "text " * 2_000).run.calls[-1].tokens = Tokens(cache_read=160_000)
        run.reply("word " * 2_000, tokens=Tokens(cache_read=160_000))
    assert send(run) is None


@pytest.mark.parametrize(
    ("model", "minutes", "warns"),
    [("gpt-5.6-sol", 25, False), ("gpt-5.6-sol", 35, True), ("gpt-5.5", 55, False), ("gpt-5.5", 65, True)],
)
def test_codex_is_warned_by_its_models_lifetime(send, model, minutes, warns):
    assert bool(send(codex(minutes * MINUTE, model), "codex", model=model)) == warns


def test_codex_may_repeat_its_last_count_and_have_named_its_tier_long_before(send):
    *turn, count = codex(2 * HOUR, "gpt-5.5", service_tier="fast")
    output = codex_line(0, "response_item", output="text " * 20_000)
    earlier = codex_turn(time.time() - 2 * HOUR - 2, 240_000, "")[-1]
    log = [*turn, output, earlier, count, count | {"timestamp": iso(time.time())}]
    said = send(log, "codex", model="gpt-5.5")["systemMessage"]
    assert "after 2 hours" in said and "$3.12" in said and "/new" in said


def test_only_the_end_of_a_long_log_is_read():
    run = RunBuilder().repeat(400, "cat part.py", "text " * 1_000)

    class Counting(io.BytesIO):
        bytes_read = 0

        def read(self, size):
            self.bytes_read += size
            return super().read(size)

    log = Counting(claude_code_log(run).encode())
    assert next(ends.at_end("claude-code", log)).tokens == run.run.calls[-1].tokens.total
    assert log.bytes_read < len(log.getvalue()) / 50


def test_the_hook_of_the_first_release_warns(tmp_path):
    (log := tmp_path / "s1.jsonl").write_text(claude_code_log(claude(HOUR)))
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "s1", "transcript_path": str(log)}
    hook = ["guard", "hook", "--agent", "claude-code", "--on-trip", "nudge", "--home", tmp_path]
    words = [sys.executable, "-m", "insights.site", *hook]
    done = subprocess.run(words, input=json.dumps(event).encode(), capture_output=True)
    assert "$1.00" in json.loads(done.stdout)["systemMessage"]


def test_replay_passes_over_the_harness_and_the_reason_for_a_refusal():
    run = claude(HOUR).prompt("Done", Author.HARNESS)
    assert not list(cold_starts(run.run, LIST_PRICES))
    run.tool("Bash", {}, outcome=Outcome.DECLINED, seconds=HOUR).prompt("Not that")
    assert not list(cold_starts(run.run, LIST_PRICES))


@pytest.mark.parametrize("agent", cold_start.AGENTS)
@pytest.mark.parametrize("seed", range(4))
def test_replay_warns_where_the_hook_does_and_of_the_same_amounts(send, tmp_path, monkeypatch, agent, seed):
    rng, run, warned = random.Random(seed), claude(0), []
    rollout = codex(0)
    for _ in range(20):
        run.wait(rng.choice([20, 310, 400, 2_000, 4_000]))
        monkeypatch.setattr(time, "time", lambda: run.now + 2)
        if reply := send(rollout if agent == "codex" else run, agent, options={"--cold-start-above": "0"}):
            warned.append(reply["systemMessage"])
        run.prompt("Go on")
        size, written = rng.randrange(25_000, 300_000), rng.choice([(900, 0), (0, 900), (0, 0)])
        rollout += codex_turn(run.now, size, "gpt-5.6-sol", service_tier=rng.choice([None, "fast"]))
        if rng.random() < 0.8:
            run.reply("Done", tokens=Tokens(0, size, *written))
        else:
            rollout.pop()  # it was interrupted
        if rng.random() < 0.1:
            run.compact()
            rollout.append(codex_line(run.now, "compacted", message="Summary."))
    send(rollout if agent == "codex" else run, agent, options={"--on-cold-start": "ignore"})
    file = TraceFile(tmp_path / "s1.jsonl")
    [read] = formats.recognise(file).read(file)
    replayed = list(cold_starts(read, LIST_PRICES))
    assert len(replayed) == len(warned) > 0
    for each, said in zip(replayed, warned, strict=True):
        assert f"about {money(each.resume_usd)}. Starting afresh costs about {money(each.afresh_usd)}" in said
