from collections.abc import Sequence

from insights.detectors.base import Finding, Wording
from insights.detectors.cache_rebuild import pauses, unexplained
from insights.detectors.cache_rebuild.changes import CHANGES
from insights.detectors.cache_rebuild.finding import Facts, from_to, mostly
from insights.detectors.cache_rebuild.rebuilds import Cause
from insights.detectors.shared.versions import UPGRADE, mostly_lack, newest, older_than
from insights.text.phrases import code, plural

_THINKING_MENDED = "2.1.50"  # the first version of Claude Code in which that pattern is not known
_SEARCH_EARLY = (
    "Most of this was lost just after a tool search. Ask the agent to search once, early in a task, for all "
    "the tools that it will need: the context is still small then. Leave tool search on, or every server's "
    "tools are sent with every call, and a server that reconnects costs the cache too."
)


def word(runs: Sequence[Sequence[Finding[Facts]]]) -> Wording:
    facts = [finding.facts for run in runs for finding in run]
    calls = plural(sum(each.calls for each in facts), "model call")
    paid = (
        f"{calls} in {plural(len(runs), 'run')} paid full price for {sum(f.tokens for f in facts):,} tokens"
    )
    largest = max(facts, key=lambda each: each.tokens)
    match largest.cause:
        case Cause.PAUSE:
            title = (
                f"{'Long tool calls' if mostly(facts, lambda each: each.waited_for) else 'Pauses'} let the "
                "prompt cache expire, and the context is paid for again"
            )
            body = f"{paid} that had been cached. {pauses.describe(facts)}"
        case Cause.OFF:
            title = "Prompt caching is off, so every call pays for the whole conversation"
            body = (
                f"{paid} that the call before had already sent. {code(largest.model)} has a cache, but these "
                "runs never wrote to it or read from it."
            )
        case Cause.UNKNOWN:
            title = f"The prompt cache is lost {unexplained.when(facts)}, for no reason that the log shows"
            body = f"{paid} that had been cached. {unexplained.describe(facts)}"
        case _:
            title = CHANGES[largest.cause].title
            body = f"{paid} that had been cached. {CHANGES[largest.cause].why}"
            if change := from_to(largest):
                body += f" {'The largest' if len(facts) > 1 else 'It'} was a change {change}."
    return Wording(title, body, advise(facts))


def advise(facts: Sequence[Facts], in_use: Sequence[str] = ()) -> str:
    """Say what to do. `in_use` has Claude Code's version in the project's latest runs, if those are known."""
    in_use = in_use or [newest(each.version for each in facts if each.agent == "claude-code")]
    largest = max(facts, key=lambda each: each.tokens)
    if mostly(facts, lambda each: each.loaded_tools):
        return _SEARCH_EARLY
    match largest.cause:
        case Cause.PAUSE:
            return pauses.advise(facts, in_use)
        case Cause.OFF:
            return (
                "Turn prompt caching on: "
                + ("unset `DISABLE_PROMPT_CACHING`, and " if largest.agent == "claude-code" else "")
                + "check that requests carry `cache_control` and that no gateway strips it."
            )
        case Cause.UNKNOWN:
            return unexplained.advise(facts, in_use)
        case Cause.THINKING:
            return _leave_those_versions(in_use)
    return CHANGES[largest.cause].advice


def _leave_those_versions(in_use: Sequence[str]) -> str:
    meanwhile = CHANGES[Cause.THINKING].advice
    if mostly_lack(_THINKING_MENDED, in_use):
        return f"{UPGRADE}, in which this pattern is not known. {meanwhile}"
    if old := older_than(_THINKING_MENDED, in_use):
        return f"{UPGRADE} where it is still {newest(old)} or older. {meanwhile}"
    return "Nothing is left to do: the latest runs use versions in which this pattern is not known."
