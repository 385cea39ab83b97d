import json
import os
import random
import subprocess
import sys
import time

import pytest

from ingest import formats
from ingest.formats.shared.trace_file import TraceFile
from ingest.trace.pricing import cost_of
from ingest.trace.rates import Rates
from insights import pipeline
from insights.live.logs import claude_code
from insights.live.logs.prices import DAY, Prices
from insights.live.statusline.command import line
from insights.live.statusline.session import Session
from tests.logs import iso, json_lines

START = 1_780_000_000
OPUS = "claude-opus-4-6"  # dollars a million: 5 input, 0.5 read, 6.25 or 10 written, 25 output


def usage(read=0, minutes=0, hour=0, output=0, **more):
    return {
        "input_tokens": 0,
        "cache_read_input_tokens": read,
        "cache_creation_input_tokens": minutes + hour,
        "cache_creation": {"ephemeral_5m_input_tokens": minutes, "ephemeral_1h_input_tokens": hour},
        "output_tokens": output,
    } | more


def record(kind, at=0, **fields):
    common = {"sessionId": "s1", "uuid": os.urandom(8).hex(), "parentUuid": None}
    return common | {"type": kind, "timestamp": iso(START + at)} | fields


def said(name, used, at=0, model=OPUS, stop=None, **fields):
    message = {"id": name, "model": model, "usage": used, "stop_reason": stop, "content": "So"}
    return record("assistant", at, message=message, **fields)


def asked(text="Go on", at=0, **fields):
    return record("user", at, message={"role": "user", "content": text}, **fields)


class Project:
    def __init__(self, folder):
        self.folder, self.log, self.home = folder, folder / "s1.jsonl", folder / "data"

    def add(self, *records, to="s1.jsonl"):
        (self.folder / to).parent.mkdir(parents=True, exist_ok=True)
        with (self.folder / to).open("ab") as file:
            file.writelines(each if type(each) is bytes else json_lines([each]).encode() for each in records)
        return self

    def line(self, at=60, **status):
        return line({"transcript_path": str(self.log)} | status, str(self.home), START + at)

    def session(self):
        prices = Prices(str(self.home))
        session = Session(str(self.log), str(self.home), prices)
        session.catch_up("")
        prices.save()
        return session


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def begun(project):
    """A run of $0.75, whose next call sends 100,000 tokens."""
    return project.add(asked(), said("msg_1", usage(minutes=20_000)), said("msg_2", usage(0, 100_000)))


def test_it_gives_cost_context_next_call_and_cache(project):
    project.add(*(said("msg_1", usage(100_000, 40_000, output=n), at=n // 100) for n in (1, 2_000)))
    until = time.strftime("%H:%M", time.localtime(START + 300))
    assert project.line() == (
        f"run $0.35 · context 142k · next call $0.08 ($0.89 uncached) · cache warm 4 min, until {until}"
    )
    assert project.line(300) == "run $0.35 · context 142k · next call $0.89 · cache cold"


def test_the_latest_write_sets_the_lifetime_and_each_use_renews_it(project):
    project.add(said("msg_1", usage(hour=100_000)), said("msg_2", usage(100_000), at=3_000))
    assert "warm 10 min" in project.line(6_000)
    assert "next call $1.00 · cache cold" in project.line(6_600)
    project.add(record("system", 3_180, subtype="away_summary"))
    assert "warm 3 min" in project.line(6_600)
    assert "warm 7 min" in project.line(6_600, prompt_cache={"expires_at": START + 7_020})


def test_subagents_add_to_the_cost_and_errors_to_nothing(begun):
    child = said("msg_3", usage(minutes=40_000), at=250, isSidechain=True, agentId="a1")
    begun.add(child, to="s1/subagents/agent-a1.jsonl")
    begun.add(said("msg_4", usage(minutes=9**6), sessionId="s2", isSidechain=True), to="agent-other.jsonl")
    begun.add(child, said("e", usage(), at=250, model="<synthetic>", isApiErrorMessage=True))
    assert begun.line(310) == "run $1.00 · context 100k · next call $0.62 · cache cold"


def test_after_a_compaction_the_context_is_the_prefix_and_the_summary(begun):
    begun.add(record("system", subtype="compact_boundary"), asked("word" * 4_000, isCompactSummary=True))
    assert begun.line() == "run $0.75 · context ~24.0k · next call $0.15 · just compacted"
    assert "context 26.0k" in begun.add(said("msg_3", usage(20_000, 6_000))).line()


def test_another_model_has_no_cache_until_it_is_called(begun):
    sonnet = {"id": "claude-sonnet-4-6[1m]"}
    assert "warm" in begun.line(model={"id": "an alias"})
    assert begun.line(model=sonnet).endswith("next call $0.38 · cache cold (new model)")
    assert "warm" in begun.add(said("msg_3", usage(0, 100_000), 30, "claude-sonnet-4-6")).line(model=sonnet)


def test_a_session_that_is_resumed_on_another_model_has_no_cache_unless_it_goes_back(begun):
    assert begun.line(model={"id": "claude-sonnet-4-6"}).endswith("$0.38 · cache cold (new model)")
    assert "warm" in begun.line(model={"id": f"us.anthropic.{OPUS}-20260205-v1:0"})


def test_a_file_that_is_no_log_is_not_taken_for_a_run_that_cost_nothing(begun):
    begun.log.write_text(begun.log.read_text(), "utf-16")
    assert begun.line() == "wheelspin: the log is not JSON lines in UTF-8"


def test_a_model_with_no_price_is_named_without_its_control_characters(project):
    project.add(said("msg_1", usage(9_000), model="own\x1b]0;x\x07\n\u2028\u202e"))
    assert project.line() == "no price for own]0;x · context 9.0k · cache lifetime unknown"
    assert project.add(said("msg_2", usage(0, 8_000))).line().startswith("run $0.05 + own]0;x (no price)")


def test_an_assumed_price_is_marked(project):
    assert " at an assumed price" in project.add(said("m", usage(9_000), model="claude-opus-99")).line()


def test_a_refreshed_price_list_prices_the_run_again(begun):
    model = {"id": OPUS, "match": {"equals": OPUS}, "prices": {"input_mtok": 100, "output_mtok": 100}}
    listed = [{"id": "anthropic", "name": "Anthropic", "api_pattern": "x", "models": [model]}]
    assert begun.line().startswith("run $0.75")
    (begun.home / "price-list").write_text("999\n" + json.dumps(listed))
    assert begun.line().startswith("run $12.00")


@pytest.mark.django_db
def test_a_price_of_ones_own_holds_until_it_is_removed(begun, settings):
    settings.DATA_FOLDER = begun.home
    assert begun.line().startswith("run $0.75")
    for price, start in [(dict.fromkeys(Rates.__struct_fields__, 100), "run $12.00"), (None, "run $0.75")]:
        pipeline.set_price(OPUS, price)
        pipeline.settle()
        assert begun.line().startswith(start)


def test_it_reads_only_what_is_new_and_a_half_written_line_waits(begun, monkeypatch):
    begun.line()
    lines, take = [], claude_code.Log.take
    monkeypatch.setattr(claude_code.Log, "take", lambda log, line: lines.append(line) or take(log, line))
    new = json_lines([said("msg_3", usage(0, 160_000))]).encode()
    assert begun.add(new[:-9]).line().startswith("run $0.75")
    assert begun.add(new[-9:]).line().startswith("run $1.75")
    assert begun.line().startswith("run $1.75")
    assert lines == [new]


@pytest.mark.parametrize("calls", [1, 2, 5])
def test_a_log_that_was_cut_or_rewritten_is_read_again(begun, calls):
    begun.line()
    begun.log.write_text(json_lines(said(f"msg_{n}", usage(0, 160_000)) for n in range(calls)))
    assert begun.line().startswith(f"run ${calls}.00")


def test_damaged_or_unwritable_state_only_costs_time(begun):
    whole = begun.line()
    for file in [*begun.home.glob("*/*")]:
        assert file.stat().st_mode & 0o077 == 0
        file.write_bytes(file.read_bytes().replace(b"5", b"7"))
    assert begun.line() == whole
    begun.home = begun.log  # which is no folder
    assert begun.line() == whole


def test_a_new_session_removes_the_state_of_old_ones(begun):
    files = [begun.home / "statusline" / name for name in ("old.session", "old.draft", "not-ours.sh")]
    for file in files:
        begun.add(to=file)
        os.utime(file, (0, time.time() - 8 * DAY))
    begun.line()
    assert [file.exists() for file in files] == [False, False, True]


def random_logs(rng):
    """Give the lines of a session, each with its file."""
    at, relay = 0, rng.random() < 0.3
    for n in range(25):
        at += rng.choice([5, 400, 40_000])
        model = rng.choice([OPUS, "claude-sonnet-4-5-20250929", "deepseek-chat"])
        used = usage(rng.randrange(300_000), *rng.sample([0, rng.randrange(9_000)], 2), input_tokens=n + 1)
        used |= rng.choice(
            [
                {},
                {"speed": "fast"},
                {"service_tier": "batch"},
                {"cache_creation": None},
                {"server_tool_use": {"web_search_requests": 2}},
                {"iterations": [{"type": "advisor_message", "model": OPUS, "input_tokens": 900}]},
            ]
        )
        file = rng.choice(["s1.jsonl"] * 3 + ["s1/subagents/agent-a1.jsonl", "agent-a2.jsonl", None])
        if file is None:
            side = {"isSidechain": True, "agentId": "model-calls"}
            sent = record("attachment", at, attachment={"sent": {"model": model}}, **side)
            came = record("attachment", at, attachment={"came": {"usage": used}}, **side)
            for each in (sent, came | {"parentUuid": sent["uuid"]}):
                yield "s1/subagents/model-calls/calls.jsonl.record", each
            continue
        is_main = file == "s1.jsonl"
        agent = {} if is_main else {"isSidechain": True, "agentId": file[-8:-6]}
        yield file, asked(at=at, **agent)
        for output in range(rng.randint(1, 3)):
            name = "same" if relay and is_main else f"msg_{n}"
            each = said(name, used | {"output_tokens": 1 + 200 * output}, at + output, model, **agent)
            yield file, each
            if not is_main and rng.random() < 0.5:
                data = {"type": "agent_progress", "agentId": agent["agentId"], "message": each}
                yield "s1.jsonl", record("progress", at, data=data)


@pytest.mark.parametrize("seed", range(12))
def test_read_in_any_pieces_it_agrees_with_the_reader_and_the_price_list(project, seed):
    rng, files = random.Random(seed), set()
    project.add(b"\xef\xbb\xbf", asked())
    for file, each in random_logs(rng):
        data = json.dumps(each).encode() + rng.choice([b"\n", b"\r\n", b"\n\n", b"\n{broken\n"])
        cut = rng.randrange(len(data))
        files.add(file)
        project.add(data[:cut], to=file)
        if rng.random() < 0.2:
            project.session()
        project.add(data[cut:], to=file)
    read = [TraceFile(project.folder / file) for file in sorted(files, key="s1.jsonl".__ne__)]
    runs = [run for file in read for run in formats.recognise(file).read(file)]
    calls = {call.key: call for run in runs for call in run.calls}
    latest = [call for run in runs if not run.parent_id for call in run.calls if not call.aside][-1]
    session = project.session()
    assert session.bill.usd == pytest.approx(sum(cost_of(call).usd for call in calls.values()))
    assert (session.context.tokens, session.context.used_at) == (latest.tokens.total, latest.at)


def command(home, given, after="", **streams):
    script = f"import sys; from insights.site.main import main; main(); {after}"
    words = [sys.executable, "-c", script, "statusline", "--home", home]
    return subprocess.run(words, input=given, stderr=subprocess.PIPE, **{"stdout": subprocess.PIPE} | streams)


def test_a_new_call_loads_nothing_slow(begun):
    line({"transcript_path": str(begun.log)}, str(begun.home), time.time())
    begun.add(said("msg_3", usage(0, 160_000)))
    done = command(
        begun.home, json.dumps({"transcript_path": str(begun.log)}).encode(), "print(*sys.modules)"
    )
    assert done.stdout.startswith(b"run $1.75")
    assert not {"click", "django", "msgspec", "genai_prices", "typing"} & set(done.stdout.decode().split())


@pytest.mark.parametrize("given", [b"", b"[1", b'{"transcript_path": 3, "cost": {"total_cost_usd": NaN}}'])
def test_bad_input_gets_a_short_line(tmp_path, given):
    done = command(tmp_path, given)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"wheelspin: no status from Claude Code\n", b"")


def test_a_closed_pipe_is_no_fault(tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    done = command(tmp_path, b"{}", stdout=writing)
    os.close(writing)
    assert (done.returncode, done.stderr) == (0, b"")


def test_without_a_log_it_says_what_the_status_tells(project):
    status = {"cost": {"total_cost_usd": 1.5}, "context_window": {"current_usage": usage(45_000)}}
    assert project.line(**status, prompt_cache={"expires_at": START}) == (
        "run $1.50 by Claude Code's count · context 45.0k · cache cold · wheelspin: no log yet"
    )
