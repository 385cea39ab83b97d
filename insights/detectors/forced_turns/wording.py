from collections.abc import Sequence

from insights.detectors.base import Finding, Wording
from insights.detectors.forced_turns.finding import Facts
from insights.detectors.forced_turns.turns import Cause
from insights.detectors.shared.loops import recurrence
from insights.text.phrases import code, plural

# What an agent calls the hook that can refuse to let it stop. These tell the hook if it has done so before.
_STOP_EVENTS = {"claude-code": "Stop", "codex": "Stop", "gemini-cli": "AfterAgent"}


def word(runs: Sequence[Sequence[Finding[Facts]]]) -> Wording:
    facts = max((finding.facts for run in runs for finding in run), key=lambda each: each.turns)
    title, body, suggestion = {
        Cause.HOOK: _hook,
        Cause.EMPTY: _empty,
        Cause.REPLAY: _replay,
        Cause.CONTINUATION: _continuation,
    }[facts.cause](facts)
    if not facts.marked:
        sign = "their words and pace are a harness's" if facts.timed else "they repeat as a harness's do"
        body += f" The log calls these prompts a person's, but {sign}."
    return Wording(title, body + recurrence(runs), suggestion)


def _hook(facts: Facts) -> tuple[str, str, str]:
    which = f"The stop hook {code(facts.hook, 50)}" if facts.hook else "A stop hook"
    reason = f", with reasons such as {_prompt(facts)}" if facts.prompt else ""
    if event := _STOP_EVENTS.get(facts.agent):
        change = f"Have the `{event}` hook let the agent stop when `stop_hook_active` is true in its input"
    else:
        change = "Have the hook let the agent stop after one or two blocks"
    return (
        f"{which} keeps blocking an agent that gets no further",
        f"The hook refused to let the agent stop {plural(facts.turns, 'time')} in a row{reason}. "
        f"{_done(facts)}",
        f"{change}, or when nothing has changed since its last block. If it checks a goal, give the goal a "
        "way out for when the agent is waiting or stuck.",
    )


def _empty(facts: Facts) -> tuple[str, str, str]:
    return (
        "The model keeps giving empty replies, and is nudged to try again",
        f"After an empty reply it was told {_prompt(facts)}, {plural(facts.turns, 'time')} in a row. Each "
        "nudge sent the whole context again, and none led to any work.",
        "Have the harness end the run after two or three empty replies. Then find out why they are empty: "
        "check the limit on output tokens and how this model's tool calls are parsed, or use another model.",
    )


def _replay(facts: Facts) -> tuple[str, str, str]:
    after = f", after {code(facts.error)}" if facts.error else ""
    sent = f"The prompt {_prompt(facts)} was sent again {plural(facts.turns, 'time')}{after}."
    if not (facts.error and facts.calls):
        return (
            "The same prompt is sent again and again, and nothing comes of it",
            f"{sent} {_done(facts)}",
            "Have whatever sends the prompt stop once a pass brings nothing new, and give it a limit on "
            "passes.",
        )
    return (
        "Each retry sends the prompt again, and the agent redoes its work",
        f"{sent} The agent started over, and made {plural(facts.calls, 'call')} whose result it had had "
        f"before, such as {code(facts.call)}.",
        "Have the harness retry only the request that failed, and keep the turn's results. If it cannot, "
        f"lower its number of retries, and find the cause of {code(facts.error)}.",
    )


def _continuation(facts: Facts) -> tuple[str, str, str]:
    return (
        f"The agent is sent {_prompt(facts, 50)} again and again, and gets no further",
        f"{plural(facts.turns, 'turn')} in a row began with {_prompt(facts)} or the like. {_done(facts)}",
        "Have whatever sends it, such as a goal, an extension or a script, stop or wait when a turn changes "
        "nothing. Give the agent a way to say that it is blocked.",
    )


def _prompt(facts: Facts, width: int = 100) -> str:
    return code(facts.prompt, width) if facts.prompt else "a notice"


def _done(facts: Facts) -> str:
    calls = (
        f"made calls that told it nothing new, such as {code(facts.call)}"
        if facts.calls
        else "called no tool"
    )
    reply = f", and gave answers such as {code(facts.reply, 100)}" if facts.reply else ""
    return f"In those turns the agent {calls}{reply}."
