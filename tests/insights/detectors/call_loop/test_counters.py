"""Repeats that an id, a counter or a process number would hide, and the numbers that are news."""

import json

import pytest

from ingest.trace import Outcome
from insights.detectors import busy_poll, error_loop, stall
from insights.detectors.call_loop import DETECTOR
from insights.live.guard.replay import replay
from tests.builder import RunBuilder, detect
from tests.insights.live.guard.test_replay import overlooked

NOTE = {"channel": "ops", "body": "The next train is late."}
WORDS = ["kqzt", "mwpa", "xrle", "bnvo", "htsu", "dgyc", "pfij"]
SCATTERED = [48213, 9177, 60342, 2718, 77120, 31007, 5544]


def rounds(each, times=7):
    run = RunBuilder().prompt("Go ahead.")
    for n in range(times):
        each(run, n)
    return run


def told(tool, arguments, answer):
    """A round of one call, whose answer is made from the round's number."""

    def text(n):
        return answer(n) if isinstance(answer(n), str) else json.dumps(answer(n))

    return lambda run, n: run.tool(tool, arguments, text(n))


def ran(command, answer):
    return told("Bash", {"command": command}, answer)


HIDDEN = {
    "id in JSON": told("chat_post", NOTE, lambda n: {"ok": True, "post_id": 700 + n}),
    "id in prose": told("pager", NOTE, lambda n: f"Delivered to ops as #{31 + 2 * n}."),
    "unheard-of name": told("notify", NOTE, lambda n: {"state": "queued", "docket": 9000 + 17 * n}),
    "unheard-of tool": told("pigeon", NOTE, lambda n: {"flew": True, "to": "ops", "ring": 12 + n}),
    "scattered": told("send_fax", NOTE, lambda n: f"Accepted, slip {SCATTERED[n]}"),
    "prefix and link": told(
        "create_issue", NOTE, lambda n: f"Made OPS-{8 + n}: https://t.example/OPS-{8 + n}"
    ),
    "only a link": ran("gh issue create -t 'Next step' -b x", lambda n: f"https://t.example/issues/{40 + n}"),
    "random id": told("send_mail", NOTE, lambda n: {"accepted": True, "envelope": f"Z{n}{WORDS[n]}"}),
    "id in letters": ran("make docs", lambda n: f"Left running with ID: {WORDS[n]}. See out/{WORDS[n]}.txt"),
    "tokens": told("get_mission", {}, lambda n: {"state": "blocked", "spentTokens": 4100 * n * n + 7}),
    "budget left": told("get_mission", {}, lambda n: f"Blocked on review. Tokens left: {90_000 - 811 * n:,}"),
    "count of calls": told("inbox", {}, lambda n: {"mail": [], "state": "idle", "wakeups": n + 1}),
    "odd counter": told("inbox", {}, lambda n: {"mail": [], "state": "idle", "odometer": 50 + 9 * n * n}),
    "anchor": ran("gh pr comment 3 -b Done", lambda n: f"https://t.example/pull/3#note-{7001 + 40 * n}"),
    "posted": ran("curl -s t.example/hook -d up", lambda n: {"id": 60 + n, "ok": True}),
    "job number": ran("./watch.sh &", lambda n: f"[{n + 1}] {SCATTERED[n]}"),
    "time spent": told("get_mission", {}, lambda n: {"state": "blocked", "secondsUsed": 4 * n}),
    "id of no find": told("find_guest", {"name": "Ode"}, lambda n: {"id": n + 1, "guests": []}),
    "key in the call": lambda run, n: run.tool("chat_post", NOTE | {"idempotency_key": f"a{n}"}, "Posted"),
    "id in the call": lambda run, n: run.tool("chat_post", NOTE | {"requestId": n}, "Posted"),
    "numbered tries": lambda run, n: run.bash(f"echo try {n}; dig +short db", f"try {n}\n10.0.0.4"),
    "session": ran("./serve.sh", lambda n: f"Left in session {20 + n}, pid {SCATTERED[n]}."),
}
NEWS = {
    "download": ran("./fetch.sh", lambda n: f"Got the archive up to {10 * n}% so far"),
    "size": told("get_transfer", {}, lambda n: f"The archive holds {12 * n + 3} MB at the moment"),
    "fewer failures": ran("tox -q", lambda n: f"{9 - n} failed, {20 + n} passed in the suite"),
    "queue drains": told("get_queue", {}, lambda n: {"queue": "mail", "state": "ok", "backlog": 90 - 7 * n}),
    "share": told("get_import", {}, lambda n: f"The import is at table {n + 1} of 12"),
    "odd progress": told("get_node", {}, lambda n: {"state": "syncing", "chain": "main", "tip": 100 + n}),
    "beside a total": told("get_node", {}, lambda n: {"chain": "main", "tip": 100 + n, "total": 200}),
    "work done": told("get_crawl", {}, lambda n: {"site": "docs", "ok": True, "indexed": n}),
    "things": told("get_post", {}, lambda n: {"title": "Spring sale", "likes": 5 + 3 * n}),
    "a reading": told("get_sensor", {}, lambda n: {"room": "lab", "unit": "C", "temperature": 20 + n}),
    "asked for": told("get_token_usage", {}, lambda n: {"plan": "team", "tokens": 900 * n}),
    "bare": ran("./visitors", lambda n: str(40 + n)),
    "paging": told("get_results", {}, lambda n: {"query": "boots", "hits": [], "page": n + 1}),
    "next": told("next_ticket", {}, lambda n: {"state": "open", "queue": "help", "id": 50 + n}),
    "increment": told("counter", {"action": "increment"}, lambda n: f"The tally stands at {n}"),
    "dice": told("roll", {"sides": 100}, lambda n: f"The die came up {7 * n + 2}"),
    "one more": told("new_tab", {}, lambda n: f"Opened a tab with id {n}"),
    "cart": told("add_to_cart", {"sku": "A"}, lambda n: {"sku": "A", "quantity": n + 1}),
    "batches": told("send_batch", {"size": 50}, lambda n: f"So far {50 * n} letters are out"),
    "log": ran("tail -1 worker.log", lambda n: f"took up job {300 + n} from the queue"),
    "pictures": told("post_frame", NOTE, lambda n: f"[image {WORDS[n] * 3}, 80x60, {900 + n} bytes]"),
    "a cursor's rows": told("get_rows", {"cursor": "c"}, lambda n: {"id": n + 1, "kind": "sale", "ok": True}),
    "a worker's jobs": told("work_once", {"queue": "a"}, lambda n: {"handled": True, "job_id": n + 30}),
    "versions": told("get_config", {}, lambda n: {"name": "edge", "owner": "ops", "revision": n + 1}),
    "migrations": ran("./migrate up 1", lambda n: f"The schema has reached {n + 4}"),
    "a debugger": told("write_stdin", {"chars": "n"}, lambda n: f"> cart.py({n + 10})total()"),
    "a game": told("play", {"verb": "rest"}, lambda n: f"Night falls on the camp. Day {n + 1}"),
    "other people": lambda run, n: run.tool("chat_post", NOTE | {"channel": f"u{n}"}, f'{{"id": {n}}}'),
    "requests as targets": lambda run, n: run.tool("approve_request", {"request_id": n}, "Approved"),
    "tries as targets": lambda run, n: run.bash(f"./report --attempt {n} try_{n}.txt", "Passed"),
    "other items": lambda run, n: run.tool("create_issue", {"title": WORDS[n]}, f'{{"id": {n + 8}}}'),
    "numbered targets": lambda run, n: run.tool("get_shelf", {"shelf": n}, "Nothing is on this shelf"),
    "a look after a move": lambda run, n: run.tool("press", {"button": "right"}, "ok").tool(
        "get_card", {}, f"Blank card with id {n}"
    ),
    "each put to its own use": lambda run, n: run.tool(
        "start_sandbox", {"image": "slim"}, f"Sandbox id {70 + n}"
    ).tool("sandbox_eval", {"box": 70 + n, "code": WORDS[n]}, WORDS[-n]),
    "items taken off a list": lambda run, n: run.tool(
        "find_stale", {}, f'{{"kind": "draft", "owner": "bot", "id": {70 + n}}}'
    ).tool("delete_draft", {"id": 70 + n}, "Gone"),
}


@pytest.mark.parametrize("each", HIDDEN.values(), ids=HIDDEN)
def test_an_id_or_a_counter_does_not_hide_a_repeat_from_the_inbox_or_the_guard(each):
    run = rounds(each)
    [(wording, [finding])] = detect(DETECTOR, run)
    assert finding.claim.steps == tuple(range(2, 8))
    assert "but for an id or a counter" in wording.body
    assert [trip.kind for trip in replay(run.run)] == ["call-loop"]
    assert overlooked(run.run) == []


@pytest.mark.parametrize("each", NEWS.values(), ids=NEWS)
def test_a_number_that_is_progress_or_the_answer_is_news(each):
    run = rounds(each)
    assert [detect(detector, run) for detector in (DETECTOR, busy_poll.DETECTOR, stall.DETECTOR)] == [[]] * 3
    assert replay(run.run) == []


def test_only_a_call_that_sends_or_makes_something_is_said_to_leave_duplicates():
    [(sent, _)], [(looked, _)] = (detect(DETECTOR, rounds(HIDDEN[name])) for name in ("id in JSON", "tokens"))
    assert "duplicates" in sent.suggestion
    assert "duplicates" not in looked.suggestion


def test_a_number_with_no_telling_name_takes_more_rounds():
    assert detect(DETECTOR, rounds(HIDDEN["id in JSON"], times=3))
    assert not detect(DETECTOR, rounds(HIDDEN["unheard-of name"], times=4))


def test_a_counter_beside_real_progress_hides_nothing():
    each = told("get_export", {}, lambda n: {"attempt": n, "percent": 10 * n})
    assert detect(DETECTOR, rounds(each)) == []


def test_a_poll_learns_nothing_from_being_counted():
    each = told("job_status", {"job": "a"}, lambda n: {"state": "running", "pollCount": n})
    [(_, [finding])] = detect(busy_poll.DETECTOR, rounds(each))
    assert finding.facts.idle == 6


def test_an_error_that_counts_the_tries_is_one_error():
    run = rounds(lambda run, n: run.bash("./lock.sh", f"error: the lock is held (attempt {n + 1} of 50)", 1))
    [(_, [finding])] = detect(error_loop.DETECTOR, run)
    assert finding.facts.failed == 7


def restart(run, n):
    run.bash("./api & echo $!", str(SCATTERED[n])).bash(f"kill {SCATTERED[n]}")


def relaunch(run, n):
    run.tool("exec", {"command": "./scan"}, f"Not over yet (session {n + 11}).")
    run.tool("process", {"action": "peek", "sessionId": n + 11}, f"Session {n + 11} has said nothing.")


def respawn(run, n):
    run.bash("pgrep mailer", str(SCATTERED[n])).bash(f"kill -9 {SCATTERED[n]}")


@pytest.mark.parametrize("each", [restart, relaunch, respawn])
def test_a_new_process_number_in_each_round_does_not_hide_a_cycle(each):
    run = rounds(each)
    [(_, [finding])] = detect(DETECTOR, run)
    assert (len(finding.facts.calls), finding.claim.steps) == (2, tuple(range(3, 15)))
    assert len(replay(run.run)) == 1
    assert overlooked(run.run) == []


def test_that_cycle_is_one_insight_whatever_the_numbers():
    other = rounds(lambda run, n: respawn(run, 6 - n))
    [(_, findings)] = detect(DETECTOR, rounds(respawn), other)
    assert len(findings) == 2


def guess(run, n):
    run.tool(
        "process", {"action": "peek", "sessionId": 500 + n}, f"No such session: {500 + n}", Outcome.ERROR
    )


def test_counting_upwards_through_sessions_that_nobody_named_is_a_loop():
    run = rounds(guess)
    [(_, [finding])] = detect(DETECTOR, run)
    assert finding.facts.rounds == 7
    assert overlooked(run.run) == []


def test_sessions_that_a_person_named_are_targets():
    run = RunBuilder().prompt("Which of the sessions 500 to 506 are left?")
    for n in range(7):
        guess(run, n)
    assert detect(DETECTOR, run) == []


def test_request_ids_from_a_listing_are_targets():
    run = RunBuilder().tool("waiting", {}, ", ".join(f"r{n}" for n in range(6)))
    for n in range(6):
        run.tool("respond", {"request_id": f"r{n}", "text": "Yes"}, "Sent")
    assert detect(DETECTOR, run) == []


def test_a_search_of_the_processes_that_finds_only_itself_is_told_the_same():
    def listed(program):
        return ran("ps aux | grep api", lambda n: f"kim {SCATTERED[n]} 0.0 0.1 S 9:30 0:0{n} {program}")

    assert detect(DETECTOR, rounds(listed("grep api")))
    assert not detect(DETECTOR, rounds(listed("./api")))


def test_a_crash_is_the_same_under_another_process_number():
    run = rounds(lambda run, n: run.bash("./api", f"sh: line 1: {SCATTERED[n]} Killed ./api", 137))
    [(_, [finding])] = detect(error_loop.DETECTOR, run)
    assert finding.facts.failed == 7


@pytest.mark.parametrize("look", ["kill {}", "ps -o state= -p {}"])
def test_processes_from_one_listing_are_targets(look):
    run = RunBuilder().bash("./workers", "\n".join(f"pid {900 + n}" for n in range(6)))
    for n in range(6):
        run.bash(look.format(900 + n))
    assert detect(DETECTOR, run) == []


def test_the_sessions_of_different_commands_are_targets():
    def each(run, n):
        run.tool("exec", {"command": f"./{WORDS[n]}"}, f"Not over yet (session {n + 11}).")
        run.tool("process", {"action": "peek", "sessionId": n + 11}, "Still running.")

    assert detect(DETECTOR, rounds(each)) == []
