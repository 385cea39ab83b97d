"""What a log that gains a step a second costs `serve` and `push --watch`, and how soon it is shown."""

import random
import statistics
import time
from contextlib import ExitStack
from pathlib import Path

import httpx
from msgspec.structs import replace

from benchmarks.speed.measure import fresh, group_seconds, show, wait_until_idle
from tests.builder import RunBuilder
from tests.command import Command, wait_for
from tests.history import words, work
from tests.logs import claude_code_log

MEGABYTES = (20, 200)
STEPS = 60  # one a second
WATCHED_STEPS = 10
_RESULT_WORDS = 600  # which makes about 300 steps a megabyte, twice as many as real logs have
_LONGEST_SECONDS = 900  # it only ends a hang


class Session:
    """A Claude Code session that writes its log."""

    def __init__(self, path, megabytes):
        self.path, self.chance = path, random.Random(1)
        self.builder, self.written = RunBuilder("long", at=time.time() - 20 * 86_400), 0
        path.parent.mkdir()
        path.touch()
        while path.stat().st_size < megabytes * 1e6:
            work(self.builder, self.chance, 400, _RESULT_WORDS)
            self._write()

    def step(self):
        """Add a tool call with its result. Gives a text that only its page has."""
        mark = f"step-{self.written}-of-the-session"
        self.builder.bash(f"rg {mark} src", words(self.chance, _RESULT_WORDS))
        self._write()
        return mark

    def _write(self):
        run = self.builder.run
        new = replace(run, steps=run.steps[self.written :], calls=run.calls[self.written - len(run.steps) :])
        with self.path.open("a") as file:
            file.write(claude_code_log(new))
        self.written = len(run.steps)


def following(scratch):
    for megabytes in MEGABYTES:
        for pushed in (False, True):
            measure(scratch, megabytes, pushed)


def measure(scratch, megabytes, pushed):
    wheelspin = Command(Path(fresh(scratch)["HOME"]))
    wheelspin.env = fresh(scratch, WHEELSPIN_HOME=str(wheelspin.data))
    session = Session(wheelspin.home / "logs" / "long.jsonl", megabytes)
    with ExitStack() as running:
        watch = ["--no-watch"] if pushed else ["--watch", session.path.parent]
        processes = {"serve": (server := running.enter_context(wheelspin.serving(*watch)))}
        if pushed:
            push = wheelspin.started("push", session.path.parent, "--server", server.url, "--watch")
            processes["push"] = running.enter_context(push)
        client = running.enter_context(httpx.Client(base_url=server.url, timeout=60))
        runs = wait_for(lambda: client.get("/api/v1/runs/").json()["results"], _LONGEST_SECONDS)
        wait_until_idle(server, _LONGEST_SECONDS)

        before, started = {name: group_seconds(each) for name, each in processes.items()}, time.perf_counter()
        for number in range(1, STEPS + 1):
            session.step()
            time.sleep(max(0, started + number - time.perf_counter()))
        shares = [
            f"{name} {(group_seconds(each) - before[name]) / STEPS:.1%}" for name, each in processes.items()
        ]
        # Asking for the page costs too, so that is done afterwards.
        waits = [_wait_for_a_step(session, client, runs[0]["id"]) for _ in range(WATCHED_STEPS)]
    show(
        f"{'push --watch' if pushed else 'serve'}: a step a second, after {megabytes} MB",
        f"{', '.join(shares)} of a core; "
        f"on the page in {statistics.median(waits):.2f} s, worst {max(waits):.2f} s",
    )


def _wait_for_a_step(session, client, run):
    started, mark = time.perf_counter(), session.step()
    wait_for(lambda: mark in client.get(f"/runs/{run}/?step=last").text, _LONGEST_SECONDS)
    waited = time.perf_counter() - started
    time.sleep(max(0, 1 - waited))
    return waited
