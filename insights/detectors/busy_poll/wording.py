from collections.abc import Sequence

from insights.detectors.base import Finding, Wording, longest
from insights.detectors.busy_poll.finding import COMMAND_OUTPUT, OUTPUTS, TASK_OUTPUT, Facts
from insights.detectors.shared.loops import recurrence
from insights.text.phrases import code, plural
from insights.timeline.progress import REAL_PAUSE

_AWAIT_NOTICE = (
    "Claude Code gives notice when a background task ends, so do other work or end the turn until then. "
    "If the next step needs the result, run the command in the foreground with a long `timeout`"
)
# How to wait without polling, by the start of the poll's shape.
_BLOCKING = {
    TASK_OUTPUT: f"Do not read a task's output file to see whether it is done. {_AWAIT_NOTICE}",
    COMMAND_OUTPUT: (
        "Do not keep reading the log of a background command. Run it in the foreground, or use one shell "
        "loop that sleeps and ends when the work does"
    ),
    "TaskOutput": _AWAIT_NOTICE,
    "BashOutput": _AWAIT_NOTICE,
    "write_stdin": "Give `write_stdin` a `yield_time_ms` of 30000 or more",
    "gh run": "Run `gh run watch --exit-status` once",
    "gh pr checks": "Run `gh pr checks --watch` once",
    "kubectl": "Run `kubectl wait` or `kubectl rollout status` once",
}


def advise(facts: Facts) -> str:
    """Say how to wait for this work without polling."""
    known = (way for name, way in _BLOCKING.items() if facts.shape.startswith(name))
    if facts.in_shell:
        other = f"Put {code(facts.call)} in one shell loop that sleeps and ends when the work does"
    else:
        other = (
            f"Pause for {REAL_PAUSE} seconds or more between calls of {code(facts.shape)}, or let it block"
        )
    return next(known, other) + "."


def word(runs: Sequence[Sequence[Finding[Facts]]]) -> Wording:
    facts = longest(runs).facts
    told = f"were told only {code(facts.answer)} again" if facts.answer else "brought nothing back"
    polling = f"reading {facts.shape}" if facts.shape in OUTPUTS else f"calling {code(facts.shape)}"
    return Wording(
        f"The agent waits by {polling} over and over",
        f"It polled {plural(facts.polls, 'time')} with {code(facts.call)}, less than {REAL_PAUSE} seconds "
        f"apart, and {facts.idle:,} of those polls {told}.{recurrence(runs)}",
        f"{advise(facts)} Waiting costs no tokens; each poll sends the whole context again.",
    )
