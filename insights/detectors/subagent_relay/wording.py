from collections.abc import Sequence

from insights.detectors.base import Finding, Wording
from insights.detectors.subagent_relay.finding import Facts
from insights.text.phrases import code, plural

# How to keep an agent's subagents from starting any.
_LIMITS = {
    "claude-code": (
        "set `CLAUDE_CODE_MAX_SUBAGENT_SPAWN_DEPTH` to 1, or leave `Agent` out of the subagent's `tools`"
    ),
    "codex": "set `max_depth` to 1 under `[agents]` in `config.toml`",
}


def no_nesting(agent: str) -> str:
    return _LIMITS.get(agent, "take the tool that starts subagents away from them")


def word(runs: Sequence[Sequence[Finding[Facts]]]) -> Wording:
    found = [finding.facts for run in runs for finding in run]
    facts = max(found, key=lambda each: (each.relays, -each.position))
    chains = sum(each.position == 1 for each in found)
    others = f" That is the longest of {chains:,} such chains." if chains > 1 else ""
    return Wording(
        "Subagents pass their task on to further subagents, and do none of it",
        f"The task {code(facts.brief, 100)} went through {plural(facts.relays, 'subagent')} in a row that "
        f"did nothing but start the next. Each paid for a context of its own.{others}",
        f"Tell subagents to do their task themselves. To rule it out, {no_nesting(facts.agent)}.",
    )
