"""Keep the hook's copy of a team server's knowledge up to date. No fault in that fails a push."""

import time
from pathlib import Path

from ingest.sources.push.server import PushFailed, Server
from insights.cli.output import say
from insights.live.guard import copies
from insights.live.guard.fetched import checked
from insights.text.phrases import clip, plural

# Seconds between the fetches of `push --watch`. An answer is empty unless something has changed.
EVERY = 60
EVERY_IF_REFUSED = 3600  # as each refusal is a line in the server's log
_WIDER = (
    "With a send-read token, the guard would also get the team's known errors, thresholds and ignore rules."
)


class Fetcher:
    def __init__(self, server: Server, guard_folder: Path) -> None:
        self._server, self._folder, self._name = server, guard_folder, copies.name_for(server.address)
        self._due, self._tag, self._said = 0.0, "", ""

    def fetch_if_due(self) -> None:
        if time.monotonic() >= self._due:
            self.fetch()

    def fetch(self, quietly: bool = False) -> None:
        """Fetch it, and say how that went, unless it went as the last time."""
        self._due = time.monotonic() + EVERY
        try:
            news, is_fault = self._update(), False
        except (PushFailed, ValueError, OSError) as error:
            news, is_fault = f"The guard's knowledge was not updated: {clip(str(error), 200)}.", True
            self._tag = ""
        if news and news != self._said and not quietly:
            say(news, err=is_fault)
            self._said = news

    def _update(self) -> str:
        has_copy = (self._folder / self._name).exists()
        answer = self._server.knowledge(self._tag if has_copy else "", copies.MOST_BYTES)
        if answer.status == 304:
            copies.renew(self._folder, self._name)
            return ""
        if answer.status == 200:
            knowledge = checked(answer.body)
            copies.save(self._folder, self._name, knowledge)
            self._tag = answer.tag
            return _summary(knowledge)
        self._due = time.monotonic() + EVERY_IF_REFUSED
        if answer.status != 404:  # which is an older server's answer
            copies.remove(self._folder, self._name)
        return _WIDER if answer.status == 403 else ""


def _summary(knowledge: copies.Knowledge) -> str:
    errors = sum(len(project["errors"]) for project in knowledge["projects"])
    tuned = sum(map(copies.is_tuned, knowledge["projects"]))
    parts = []
    if errors:
        parts.append(plural(errors, "known error"))
    if tuned:
        parts.append(f"the thresholds and ignore rules of {plural(tuned, 'project')}")
    rest = f" There was no room for {knowledge['left_out']:,} more." if knowledge["left_out"] else ""
    return f"From this server, the guard has {', and '.join(parts)}.{rest}" if parts else ""
