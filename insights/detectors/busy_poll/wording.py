from collections.abc import Sequence

from insights.detectors.base import Finding, Wording, longest
from insights.detectors.busy_poll.finding import COMMAND_OUTPUT, OUTPUTS, TASK_OUTPUT, Facts, learned_little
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


def _told(facts: Facts) -> str:
    """Say what the wasted polls got. One answer is quoted only if all of them got it."""
    if facts.trickling or facts.answers > 1:
        return f"of those polls {learned_little(facts)}"
    told = f"were told only {code(facts.answer)} again" if facts.answer else "brought nothing back"
    return f"{facts.idle:,} of those polls {told}"


def word(runs: Sequence[Sequence[Finding[Facts]]]) -> Wording:
    facts = longest(runs).facts
    call = f"calls such as {code(facts.call)}" if facts.variants > 1 else code(facts.call)
    polling = f"reading {facts.shape}" if facts.shape in OUTPUTS else f"calling {code(facts.shape)}"
    return Wording(
        f"The agent waits by {polling} over and over",
        f"It polled {plural(facts.polls, 'time')} with {call}, less than {REAL_PAUSE} seconds apart, and "
        f"{_told(facts)}.{recurrence(runs)}",
        f"{advise(facts)} Waiting costs no tokens; each poll sends the whole context again.",
    )
