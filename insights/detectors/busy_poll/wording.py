from collections.abc import Sequence

from insights.detectors.base import Finding, Wording, longest
from insights.detectors.busy_poll.finding import Facts
from insights.detectors.shared.loops import recurrence
from insights.text.phrases import code, plural
from insights.timeline.progress import REAL_PAUSE

# How to wait in one call, by the start of the poll's shape.
_BLOCKING = {
    "TaskOutput": "Call `TaskOutput` once with `block: true` and a long `timeout`",
    "write_stdin": "Give `write_stdin` a `yield_time_ms` of 30000 or more",
    "gh run": "Run `gh run watch --exit-status` once",
    "gh pr checks": "Run `gh pr checks --watch` once",
    "kubectl": "Run `kubectl wait` or `kubectl rollout status` once",
}


def advise(facts: Facts) -> str:
    """Say how to wait for this work in one call."""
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
    return Wording(
        f"The agent waits by calling {code(facts.shape)} over and over",
        f"It polled {plural(facts.polls, 'time')} with {code(facts.call)}, less than {REAL_PAUSE} seconds "
        f"apart, and {facts.idle:,} of those polls {told}.{recurrence(runs)}",
        f"{advise(facts)} Waiting inside a call costs no tokens; each poll sends the whole context again.",
    )
