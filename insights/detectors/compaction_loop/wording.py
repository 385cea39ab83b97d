from collections.abc import Sequence

from insights.detectors.base import Finding, Wording, longest
from insights.detectors.compaction_loop.finding import Facts
from insights.detectors.shared.loops import recurrence
from insights.text.phrases import code, plural

# The setting that says when an agent compacts.
_LIMITS = {
    "claude-code": "`autoCompactWindow`",
    "codex": "`model_auto_compact_token_limit`",
    "gemini-cli": "`model.compressionThreshold`",
    "openhands": "the condenser's `max_size`",
}


def more_room(agent: str) -> str:
    setting = _LIMITS.get(agent, "the point at which it compacts")
    return f"raise {setting} if it is set low, or use a model with a larger context"


def word(runs: Sequence[Sequence[Finding[Facts]]]) -> Wording:
    facts = longest(runs).facts
    compacted = f"The context was compacted {plural(facts.compactions, 'time')}"
    if not facts.fetched:
        return Wording(
            "The context is compacted again and again, with no work between",
            f"{compacted} in a row, and the agent got no further. It seems that each compaction leaves it "
            f"over the limit.{recurrence(runs)}",
            "Find what a compaction cannot drop, such as long instructions, tool lists or one huge message, "
            f"and shorten it. Or {more_room(facts.agent)}. Have the harness give up when a compaction frees "
            "nothing.",
        )
    verb = "reads" if facts.files else "calls"
    first = code(facts.fetched[0], 50) + (f" and {facts.sources - 1:,} more" if facts.sources > 1 else "")
    return Wording(
        f"After each compaction the agent {verb} {first} all over again",
        f"{compacted}, with no change or prompt between. The agent made {plural(facts.calls, 'call')} to get "
        f"back what it had had before, most of all {', '.join(map(code, facts.fetched))}, and so filled the "
        f"context again.{recurrence(runs)}",
        "Tell the agent to fetch only the parts that it needs, and to finish with each before it goes on to "
        f"the next. If it needs all at once, split the task, {more_room(facts.agent)}.",
    )
