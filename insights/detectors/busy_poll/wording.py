from collections.abc import Sequence
from statistics import median

from insights.detectors.base import Finding, Wording, longest
from insights.detectors.busy_poll.finding import Facts, learned_little
from insights.detectors.busy_poll.waiting import LONGEST_WAIT
from insights.detectors.busy_poll.ways import COMMAND_OUTPUT, OUTPUTS, TASK_OUTPUT, TERMINAL
from insights.detectors.shared.loops import recurrence
from insights.text.phrases import code, plural
from insights.timeline.progress import REAL_PAUSE

_AWAIT_NOTICE = (
    "Claude Code gives notice when a background task ends, so do other work or end the turn until then. "
    "If the next step needs the result, run the command in the foreground with a `timeout` of up to 600000"
)
_LONGEST_MS = LONGEST_WAIT * 1000
# A script must outwait the poll inside it, or it yields first and needs a `wait` of its own.
_SCRIPT_MS = _LONGEST_MS + 10_000
# How to wait without polling, by the start of the poll's shape.
_BLOCKING = {
    TASK_OUTPUT: f"Do not read a task's output file to see whether it is done. {_AWAIT_NOTICE}",
    COMMAND_OUTPUT: (
        "Do not keep reading the log of a background command. Run it in the foreground, or use one shell "
        "loop that sleeps and ends when the work does"
    ),
    "TaskOutput": _AWAIT_NOTICE,
    "BashOutput": _AWAIT_NOTICE,
    TERMINAL: (
        f"For a build, test or CI watch that is still running, call `write_stdin` with empty `chars` and "
        f"`yield_time_ms: {_LONGEST_MS}`; it returns as soon as the command ends. In an `exec` script, also "
        f'make the first line `// @exec: {{"yield_time_ms": {_SCRIPT_MS}}}`, and give any `wait` that same '
        "`yield_time_ms`. Such waits may last longer than 60 seconds"
    ),
    "wait_agent": (
        f"Call `wait_agent` with a `timeout_ms` of {_LONGEST_MS} or more; it returns as soon as an agent has "
        "something to tell. Such waits may last longer than 60 seconds"
    ),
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
        other = f"Let {code(facts.shape)} block for as long as it allows, or pause for minutes between calls"
    return next(known, other) + "."


def _told(facts: Facts) -> str:
    """Say what the wasted polls got. One answer is quoted only if all of them got it."""
    if facts.trickling or facts.answers > 1:
        return f"of those polls {learned_little(facts)}"
    told = f"were told only {code(facts.answer)} again" if facts.answer else "brought nothing back"
    return f"{facts.idle:,} of those polls {told}"


def word(runs: Sequence[Sequence[Finding[Facts]]]) -> Wording:
    facts = longest(runs).facts
    polling = f"reading {facts.shape}" if facts.shape in OUTPUTS else f"calling {code(facts.shape)}"
    if not (body := account_for_waiting(runs)):
        call = f"calls such as {code(facts.call)}" if facts.variants > 1 else code(facts.call)
        body = (
            f"It polled {plural(facts.polls, 'time')} with {call}, less than {REAL_PAUSE} seconds apart, and "
            f"{_told(facts)}.{recurrence(runs)}"
        )
    return Wording(
        f"The agent waits by {polling} over and over",
        body,
        f"{advise(facts)} Waiting costs no tokens; each poll sends the whole context again.",
    )


def account_for_waiting(runs: Sequence[Sequence[Finding[Facts]]]) -> str:
    """Sum up the waiting on a large context, which is one finding in a run. Empty if there is none."""
    costly = [each.facts for run in runs for each in run if each.facts.replaced]
    if not costly:
        return ""
    polls, others = sum(each.polls for each in costly), len(runs) - len(costly)
    every = max(round(sum(each.seconds for each in costly) / polls), 1)
    context = round(median(each.context for each in costly), -3)
    scripts = ", counting each `wait` for a script" if costly[0].shape == TERMINAL else ""
    return (
        f"In {plural(len(costly), 'run')} it polled {polls:,} times with no other work between{scripts}: "
        f"about every {plural(every, 'second')}, on a context of about {context:,.0f} tokens. Waits of up to "
        f"{LONGEST_WAIT} seconds would have replaced {sum(each.replaced for each in costly):,} of them."
    ) + (f" In {plural(others, 'other run')} it polled fast and learned nothing." if others else "")
