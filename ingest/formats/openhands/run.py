"""A run from OpenHands' events and accounts."""

from typing import Any

from ingest.formats.openhands.accounts import Accounts, Charges
from ingest.formats.openhands.authors import Authors
from ingest.formats.openhands.events import Event
from ingest.formats.shared.additions import sizes_in
from ingest.formats.shared.conversation import Conversation
from ingest.formats.shared.usage import spread_cost, spread_tokens
from ingest.formats.shared.values import string
from ingest.trace import Author, Kind, Outcome, Step

_NOT_ENDINGS = ("idle", "running", "loading", "init", "awaiting_user_input", "waiting_for_confirmation")


def ending(status: Any) -> str | None:
    return None if status in _NOT_ENDINGS else string(status)


class _Steps:
    def __init__(self, talk: Conversation, charges: Charges) -> None:
        self._talk, self._charges, self._authors = talk, charges, Authors()
        self._open: Event | None = None  # the latest reply, while its response may have further tool calls
        self._reported: dict[str | None, Step] = {}

    def add(self, event: Event) -> None:
        talk, run = self._talk, self._talk.run
        talk.enter(event.key, event.at or talk.at)
        for part, tokens in sizes_in(event.added).items():
            talk.unsent.add_tokens(part, tokens)
        match event.kind:
            case "prompt" | "notice" | "brief":
                talk.prompt(event.shown if run.calls else talk.task_in(event.shown), self._authors.of(event))
                run.exit_status = self._open = None
            case "reply":
                self._add_reply(event)
            case "result":
                self._add_result(event)
            case "report":
                self._add_report(event)
            case "compaction":
                self._charges.call(event)
                talk.compaction(event.text)
                self._open = None
            case "status":
                run.exit_status = ending(event.status) or run.exit_status

    def _add_reply(self, event: Event) -> None:
        talk, before = self._talk, self._open
        is_sibling = before and (before.response, before.response_hash) == (
            event.response,
            event.response_hash,
        )
        if not (event.response and is_sibling):
            self._charges.call(event)
        self._open = event if event.tool or event.response_hash else None
        self._authors.note(event)
        talk.say(event.thought, Kind.THOUGHT)
        talk.say(event.text)
        if event.tool:
            talk.tool(event.tool, event.arguments, event.link)
        talk.run.exit_status = event.status

    def _add_result(self, event: Event) -> None:
        talk, link, failed = self._talk, event.link, event.outcome is Outcome.ERROR
        if link is None and not failed:
            link = talk.first_unanswered()
        talk.run.cwd = talk.run.cwd or event.cwd
        if failed and not talk.waits_for(link):
            self._charges.call(event)
            talk.prompt(event.text, Author.HARNESS)
        else:
            talk.result(link, event.shown, event.outcome, event.exit_code)
        # The SDK logs all calls of a response before it runs one. It refuses an invalid call at once.
        if self._open and not self._open.response_hash and not event.refused:
            self._open = None

    def _add_report(self, event: Event) -> None:
        """Add a tool call that is reported when it starts and again when it ends."""
        if event.link is None or event.link not in self._reported:
            self._reported[event.link] = self._talk.tool(event.tool, event.arguments, event.link)
        step = self._reported[event.link]
        step.arguments = event.arguments
        if event.outcome is not Outcome.UNKNOWN:
            self._talk.answer(step, event.text, event.outcome)


def add_events(talk: Conversation, events: list[Event], accounts: Accounts) -> None:
    charges = Charges(talk, accounts.charges, events)
    steps = _Steps(talk, charges)
    for event in events:
        steps.add(event)
    charges.close()
    spread_tokens(talk.run, accounts.tokens)
    spread_cost(talk.run, accounts.cost)
