import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from insights.accounts.access import LOCAL
from insights.fixes.advice import call_words, ranked_advice
from insights.fixes.adviser import MOST_REPLY_BYTES, AdviceFailed, Endpoint, Reply, ask
from insights.fixes.brief import as_markdown, brief_of
from insights.models import Insight, Status
from insights.pipeline import lifecycle
from insights.queries.filters import Filter
from tests.builder import RunBuilder
from tests.insights.fixes.samples import calling_rspec
from tests.stored import put

ADVICE = {"title": "Cache it", "text": "Keep the answer.", "estimated_tokens_saved": 120}


def completion(content):
    return json.dumps({"choices": [{"message": {"content": content}}]}).encode()


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.asked.append((self.path, self.headers["Authorization"], asked))
        self.send_response(server.status)
        self.end_headers()
        try:
            while server.body is None and not server.ended.wait(0.02):
                self.wfile.write(b" ")
            self.wfile.write(server.body or b"")
        except OSError:
            pass  # the client gave up

    def log_message(self, *_):
        pass


@pytest.fixture
def model():
    """An endpoint on loopback. With no `body`, it trickles for ever."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Model) as server:
        server.asked, server.status, server.ended = [], 200, threading.Event()
        server.body = completion(json.dumps({"recommendations": [ADVICE]}))
        server.endpoint = Endpoint(f"http://127.0.0.1:{server.server_port}/v1/", "tiny", "sesame", 60)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.ended.set()
        server.shutdown()


def looping(command, times):
    return RunBuilder().prompt("go").repeat(times, command, "the same")


@pytest.fixture
def brief(db):
    put(looping("bazel query deps", 4), looping("bazel query rdeps", 6), *map(calling_rspec, range(9)))
    return brief_of(Filter(), LOCAL)


def test_the_brief_gives_loops_first_with_their_count_steps_and_waste(brief):
    text = as_markdown(brief)
    assert "one guardrail for each loop" in text
    assert text.index("bazel query rdeps") < text.index("bazel query deps") < text.index("rspec")
    assert "Count: 6 times in 1 run" in text
    assert "steps 1, 2, 3, 4, 5, 6" in text
    assert f"Waste: {brief.loops[0].figures.waste_tokens:,} tokens" in text


def test_the_brief_leaves_out_what_was_muted(brief):
    lifecycle.set_status(Insight.objects.get(kind="recurring-error"), Status.MUTED)
    assert "rspec" not in as_markdown(brief_of(Filter(), LOCAL))


def test_a_guardrail_for_the_costliest_matching_loop_outranks_a_guess(brief):
    replies = [
        Reply("Be brief", "Say less about bazel.", 900),
        Reply("Ask once", "Keep what BAZEL query says.", 1),
    ]
    first, second = ranked_advice(replies, brief.loops)
    assert (first.guardrail.call, first.guardrail.count) == ("bazel query rdeps", 6)
    assert first.estimated_tokens_saved == brief.loops[0].figures.waste_tokens
    assert (second.guardrail, second.estimated_tokens_saved) == (None, 900)


def test_a_higher_estimate_than_the_loop_s_waste_stands(brief):
    (advice,) = ranked_advice([Reply("Once", "bazel query", 10**9)], brief.loops)
    assert advice.estimated_tokens_saved == 10**9


def test_a_call_with_no_words_matches_nothing(brief):
    loop = brief.loops[0]._replace(calls=("ls -l",))
    assert ranked_advice([Reply("ls -l", "ls -l", 1)], [loop])[0].guardrail is None


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("grep -rn TODO src | head -500", {"grep", "todo", "src"}),
        ("read app/cart.py", {"app", "cart"}),
        ('find_order {"customer": "Ada", "limit": 500}', {"ada"}),
    ],
)
def test_a_call_s_words_leave_out_the_tool_and_its_limits(call, words):
    assert call_words([call], frozenset({"Bash", "find_order"})) == words


@pytest.mark.parametrize(
    "content",
    [
        json.dumps([ADVICE]),
        f"<think>{{}}</think>Here [1]:\n```json\n{json.dumps({'recommendations': [ADVICE]})}\n```",
    ],
)
def test_the_model_is_sent_the_brief_and_its_wrapped_json_is_read(model, content):
    model.body = completion(content)
    assert ask(model.endpoint, "the brief") == [Reply(**ADVICE)]
    ((path, authorization, asked),) = model.asked
    assert (path, authorization, asked["model"]) == ("/v1/chat/completions", "Bearer sesame", "tiny")
    assert asked["messages"][-1]["content"] == "the brief"


@pytest.mark.parametrize(
    ("status", "body", "message"),
    [
        (401, b"bad key sesame", r"401: bad key \[key\]"),
        (302, b"", "302"),
        (200, b"<html>", "not a chat completion"),
        (200, b'{"choices": []}', "not a chat completion"),
        (200, completion("I cannot."), "not a list of recommendations"),
        (200, completion(json.dumps([ADVICE | {"estimated_tokens_saved": -1}])), "estimated_tokens_saved"),
        pytest.param(200, b" " * (MOST_REPLY_BYTES + 1), "is over", id="huge"),
    ],
)
def test_a_bad_reply_is_a_clear_error(model, status, body, message):
    model.status, model.body = status, body
    with pytest.raises(AdviceFailed, match=message):
        ask(model.endpoint, "the brief")


def test_a_reply_that_trickles_is_given_up_on(model):
    model.body = None
    with pytest.raises(AdviceFailed, match="did not answer within"):
        ask(model.endpoint._replace(seconds=0.3), "the brief")


def test_the_command_is_off_until_configured_and_then_marks_the_advice_as_a_model_s(wheelspin, model, shared):
    assert "WHEELSPIN_ADVISE_URL" in wheelspin("advise", status=2).stderr
    wheelspin("import", shared / "cases" / "cycle-of-two")
    wheelspin.env |= {"WHEELSPIN_ADVISE_URL": model.endpoint.url, "WHEELSPIN_ADVISE_MODEL": "tiny"}
    said = wheelspin("advise").stdout
    assert "from the model tiny" in said
    assert "1. Cache it" in said
    assert model.asked[0][2]["messages"][-1]["content"] == wheelspin("digest").stdout
