"""Commands that outlive their call, and the polls that see them end."""

from typing import Any

from ingest.actions import Action
from ingest.actions.shapes import program
from ingest.actions.vocabulary import WAITS_FOR
from ingest.formats import describe
from ingest.formats.codex.results import SHELLS
from ingest.formats.shared.envelopes import Result
from ingest.formats.shared.values import dig, string
from ingest.redact import redact_text
from ingest.trace import Outcome, Step

_INTERRUPT = "\x03"
# A failure gives its cause within this many characters of its start or its end.
_EDGE_LENGTH = 2_000


class Sessions:
    """Settles how each call ended. A command that is still running ends when a poll says so."""

    def __init__(self) -> None:
        self._running: dict[str, tuple[Step, str]] = {}  # each one's call, and the name of its work
        self._ended: dict[str, list[int]] = {}  # exit codes that an event has told, and no poll yet

    def name_polled(self, step: Step) -> None:
        """Add to a poll's arguments what it waits for, since the model gives only a number."""
        if step.tool == "write_stdin" and (running := self._running.get(_session(step.arguments))):
            step.arguments = step.arguments | {WAITS_FOR: running[1]}

    def exited(self, session: str | None, result: Result) -> bool:
        """Note the end of a running command, if this is one."""
        if session is None or session not in self._running:
            return False
        self._ended[session] = result.exit_codes
        return True

    def settle(self, step: Step, result: Result) -> None:
        """Give a call that has returned its outcome and exit code."""
        if step.tool == "write_stdin" and not result.session and self._close(step, result):
            step.outcome = Outcome.OK
            return
        step.exit_code, step.outcome = result.exit_code, result.outcome
        if result.exit_code and result.outcome is not Outcome.DECLINED:
            step.outcome = Outcome.ERROR
        # A command that is still running, or whose exit code was not shown, may yet have failed.
        untold = result.exit_code is None and (
            result.session or step.tool in (*SHELLS, "write_stdin", "exec")
        )
        if step.outcome is Outcome.UNKNOWN and not untold:
            step.outcome = Outcome.OK
        if result.session and step.tool != "write_stdin":
            self._running[result.session] = step, work_of(step)

    def _close(self, poll: Step, result: Result) -> bool:
        """Give the end that a poll saw to the call that it was waiting for, if there was one."""
        session = _session(poll.arguments)
        codes = result.exit_codes + self._ended.pop(session, [])
        if not codes or session not in self._running:
            return False
        opener, _ = self._running.pop(session)
        opener.exit_code = codes[0]
        if dig(poll.arguments, "chars") == _INTERRUPT:
            opener.outcome = Outcome.DECLINED
        elif codes[0]:
            opener.outcome = Outcome.ERROR
            add_cause(opener, result.text)
        else:
            opener.outcome = Outcome.OK
        return True


def _session(arguments: Any) -> str:
    return str(dig(arguments, "session_id"))


def work_of(step: Step) -> str:
    """Name the work that a call started or asks about: "cargo test", "rg"."""
    if step.tool == "write_stdin":
        return string(dig(step.arguments, WAITS_FOR)) or ""
    act = describe(step)
    if act.action is Action.RUN:
        return act.shape
    return program(act.command.split(maxsplit=1)[0]) if act.command else step.tool


def add_cause(failed: Step, text: str) -> None:
    """Add to a failed call the edges of what a later poll saw, or failures that differ would read the same.

    The whole stays with the poll, which is where the model saw it.
    """
    if len(text) > 2 * _EDGE_LENGTH:
        text = redact_text(text)  # a secret that was cut in two would not be found
        text = f"{text[:_EDGE_LENGTH]}\n…\n{text[-_EDGE_LENGTH:]}"
    failed.result = (failed.result or "") + text
