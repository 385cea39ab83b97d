"""The tools on a team server, and on servers that fail."""

import os
import socket
from contextlib import contextmanager
from urllib.parse import unquote_plus

import pytest

from insights.accounts import tokens
from insights.mcp import server, team
from insights.mcp.api import Api, Reply
from insights.models import Insight, Token
from tests.builder import RunBuilder
from tests.certificates import Authority
from tests.insights.mcp.agent import CALLS, NO_PYTHON, connected, started, tripping
from tests.people import person
from tests.services import file_server, webhook_server
from tests.stored import put


@contextmanager
def asking(address, token=""):
    with team.api_at(address, token) as api, connected(server.server_for(api)) as agent:
        yield agent


def test_a_member_gets_the_teams_knowledge_and_nobody_elses_transcript(live_server, agent, tmp_path):
    ada, bob = person("ada.lovelace"), person("bob")
    runs = tripping(title="marker-title")
    # In one run only: what recurs becomes an insight, whose excerpts the team may see.
    runs[0].prompt("marker-prompt").bash("echo marker-command", "marker-result").reply("marker-reply")
    helper = RunBuilder(parent_id=runs[0].run.source_id).prompt("marker-subagent").reply("Done")
    adas = put(*runs, helper, person=ada.id, file="marker-file.jsonl")
    (own,) = put(RunBuilder(cwd="/home/bob/blog").prompt("Fix the feed").reply("Done"), person=bob.id)
    insights = list(Insight.objects.filter(listed=True).values_list("id", flat=True))
    calls = [
        ("search_runs", {}),
        ("search_runs", {"query": "marke"}),
        *(
            ("get_run", {"id": run.id, **step})
            for run in (adas[0], adas[-1], own)
            for step in ({}, {"step": 1})
        ),
        ("list_insights", {"status": "all"}),
        *(("get_fix", {"id": each}) for each in insights),
        ("known_fix", {"error": NO_PYTHON, "project": "shop"}),
        *(("spend", {"by": key}) for key in ("command", "file", "branch", "subagent", "person")),
        ("plan", {"project": "shop"}),
    ]
    home = tmp_path / "no-store"
    env = os.environ | {"WHEELSPIN_HOME": str(home), "WHEELSPIN_TOKEN": tokens.create(bob, "read", "test")}
    with started(env, "--server", live_server.url) as member:
        assert [tool.name for tool in member.tools().tools] == list(CALLS)
        seen = "\n".join(member.call(*call)[0] for call in calls)
        assert "marker" not in seen
        assert "lovelace" not in seen
        assert "Worked: «uv run python" in seen
        assert "«Fix the feed»" in member("get_run", id=own.id)
        assert member.refused("get_run", id=adas[0].id) == f"There is no run {adas[0].id} that you may open."
        assert "only for those who may see people" in member.refused("spend", by="person")
    assert not home.exists()

    with asking(live_server.url, tokens.create(person("cy", sees_people=True), "read", "test")) as cleared:
        answers = [cleared.call(*call) for call in calls]
    assert "marker-result" in str(answers)
    assert answers == [agent.call(*call) for call in calls]


def test_a_token_that_may_not_read_is_told_so(live_server, transactional_db):
    ada = person("ada")
    revoked = tokens.create(ada, "read", "test")
    with asking(live_server.url, revoked) as member:
        assert "no runs yet" in member.refused("spend")
    tokens.revoke(Token.objects.get())
    for token, words in [
        ("", "wants a token"),
        (revoked, "revoked"),
        (tokens.create(ada, "send", "test"), "not let"),
    ]:
        with asking(live_server.url, token) as member:
            refusal = member.refused("get_run", id=1)
        assert words in refusal
        assert "Set WHEELSPIN_TOKEN" in refusal


@pytest.mark.parametrize(
    ("status", "body", "words"),
    [
        (404, b'{"detail": "There is no such route. /api/v1/docs/ lists them."}', "an older Wheelspin"),
        (429, b'{"detail": "Try again in 9 seconds."}', "answered 429: Try again in 9 seconds."),
        (502, b"<h1>Bad Gateway</h1>", "is down or is no Wheelspin"),
        (200, b"<form>Sign in</form>", "is down or is no Wheelspin"),
        (200, b'{"other": 1}', "could not make an answer"),
        (302, b"", "has moved to https://127.0.0.1:1:"),
    ],
)
def test_an_answer_that_is_none_is_a_clear_error(status, body, words):
    moved = {"Location": "https://127.0.0.1:1/api/v1/plan/"}
    with file_server(body, status, moved) as served, asking(served.url) as member:
        assert words in member.refused("plan")


def test_a_certificate_that_is_not_trusted_is_named(tmp_path):
    with webhook_server(Authority(tmp_path)) as served, asking(served.url) as member:
        assert "set SSL_CERT_FILE" in member.refused("plan")


def test_a_server_that_stays_silent_is_given_up(monkeypatch):
    monkeypatch.setattr(server, "PATIENCE_SECONDS", 0.05)
    silent = socket.create_server(("127.0.0.1", 0))
    with silent, asking(f"http://127.0.0.1:{silent.getsockname()[1]}") as member:
        assert "no answer within" in member.refused("plan")
        assert member.tools().tools


def test_secrets_stay_on_this_machine_and_addresses_stay_short():
    secret, sent = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6", []

    def send(path, query):
        sent.append(query)
        return Reply(200, {"results": [], "next": None, "rows": [{"key": "shop"}], "fix": None})

    with connected(server.server_for(Api(send))) as member:
        member("search_runs", query=f"denied {secret}")
        for start in range(1970, 2000, 10):  # where the text is cut
            member("known_fix", error=f"denied {'.' * (start - 8)} {secret}\n{'line ' * 2000}")
        member("known_fix", error="数" * 9000)
    assert sum("denied" in query for query in sent) == 4
    assert "ghp_a" not in unquote_plus("".join(sent))
    assert max(map(len, sent)) < 8000
