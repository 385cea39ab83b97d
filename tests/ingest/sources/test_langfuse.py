import time
from collections import defaultdict

import pytest

from ingest.formats import assemble
from ingest.sources.langfuse import OVERLAP_SECONDS, Pull, PullFailed
from tests.ingest.sources.langfuse_server import PUBLIC_KEY, SECRET_KEY, langfuse_server
from tests.spans import ORDER_STORY, START, order_observations, story

either_generation = pytest.mark.parametrize("old", [False, True])


def pull_from(server, since=0, waits=None, secret=SECRET_KEY):
    return Pull(server.host, PUBLIC_KEY, secret, since, sleep=([] if waits is None else waits).append)


def runs(*pulls):
    pieces = defaultdict(list)
    for piece in (piece for pull in pulls for page in pull.pages() for piece in page):
        pieces[piece.source_id].append(piece)
    return [assemble(group) for group in pieces.values()]


@either_generation
def test_every_trace_arrives_whole_across_pages(old):
    rows = [row for n in range(55) for row in order_observations(f"trace/{n}", START + n)]
    with langfuse_server(rows, old) as server:
        found = runs(pull_from(server))
    assert [story(run) for run in found] == [ORDER_STORY] * 55
    assert {sum(call.tokens.total for call in run.calls) for run in found} == {235}


@either_generation
def test_an_empty_project_gives_nothing_and_moves_the_cursor(old):
    with langfuse_server([], old) as server:
        pull = pull_from(server)
        assert list(pull.pages()) == []
    assert pull.cursor > START


def test_an_empty_page_with_a_cursor_is_not_the_end():
    with langfuse_server(order_observations()) as server:
        server.script = [(200, {"data": [], "meta": {"cursor": "0"}}, {})]
        assert len(runs(pull_from(server))) == 1


def test_a_rate_limit_is_waited_out():
    waits = []
    with langfuse_server(order_observations()) as server:
        server.script = [(429, {}, {"Retry-After": "7"}), (429, {}, {})]
        assert len(runs(pull_from(server, waits=waits))) == 1
    assert waits == [7, 60]


def test_a_page_that_is_too_large_is_halved():
    with langfuse_server(order_observations()) as server:
        server.most_rows = 2
        assert story(runs(pull_from(server))[0]) == ORDER_STORY


def test_a_trace_deleted_during_a_pull_is_noted():
    with langfuse_server(order_observations() + order_observations("t2", START + 9), old=True) as server:
        server.script = [None, None, (404, {}, {})]
        pull = pull_from(server)
        assert [run.source_id for run in runs(pull)] == ["t2"]
    assert pull.notes == {"traces that were deleted": 1}


@either_generation
def test_the_next_pull_finds_what_came_late_and_skips_what_is_old(old):
    root, *children = order_observations("recent", time.time() - 600)
    with langfuse_server(order_observations("ancient") + children, old) as server:
        first = pull_from(server)
        assert len(runs(first)) == 2
        server.observations.append(root)
        pieces = [piece for page in pull_from(server, first.cursor).pages() for piece in page]
    assert {piece.source_id for piece in pieces} == {"recent"}
    assert "o1" in {piece.key for piece in pieces}


def test_a_trace_that_is_still_growing_holds_the_cursor_at_its_start():
    start = time.time() - 5 * OVERLAP_SECONDS
    with langfuse_server(
        order_observations("t", start) + order_observations("t", time.time() - 60)
    ) as server:
        pull = pull_from(server)
        list(pull.pages())
    assert start - 2 * OVERLAP_SECONDS < pull.cursor < start


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ([(404, {}, {})] * 2, "not at this host"),
        ([(429, {}, {"Retry-After": "1"})] * 8, "rate limit"),
        ([(429, {}, {"Retry-After": "7200"})], "120 minutes"),
        ([(503, {}, {})] * 8, "status 503"),
        ([(302, {}, {"Location": "/login"})], "redirects"),
        ([(200, "Sign in", {})], "not from Langfuse"),
        ([(200, {"data": [], "meta": {"cursor": "0"}}, {})] * 2, "same page"),
    ],
)
def test_a_failed_pull_says_why_and_keeps_its_cursor(script, message):
    with langfuse_server() as server:
        server.script = list(script)
        pull = pull_from(server, since=5)
        with pytest.raises(PullFailed, match=message):
            list(pull.pages())
    assert pull.cursor == 5


def test_wrong_keys_are_named_and_not_tried_again():
    with langfuse_server() as server, pytest.raises(PullFailed, match="refused the keys"):
        list(pull_from(server, secret="sk-lf-wrong").pages())
    assert len(server.requests) == 1


def test_a_server_that_has_stopped_cannot_be_reached():
    with langfuse_server() as server:
        pull = pull_from(server)
    with pytest.raises(PullFailed, match="cannot reach"):
        list(pull.pages())
