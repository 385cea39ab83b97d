from collections import Counter
from collections.abc import Sequence
from statistics import median

from ingest.formats import label_of
from ingest.formats.shared import additions
from insights.detectors.base import Finding, Wording
from insights.detectors.heavy_prefix.finding import Basis, Facts, usual_sizes
from insights.detectors.shared.replays import in_latest_days
from insights.text.phrases import code, plural

_MOST_PARTS = 3
_LARGE_PART = 2000  # tokens. A smaller part is not worth anyone's pruning
_MCP = {additions.MCP_DEFINITIONS.name, additions.MCP_INSTRUCTIONS.name}
_REMEDIES = {
    **dict.fromkeys(_MCP | {additions.TOOL_LISTING.name}, "turn off the MCP servers that are not used here"),
    additions.TOOL_DEFINITIONS.name: "take away the tools that are not used here",
    additions.SKILL_LISTING.name: "remove the skills that are not used here",
    additions.SUBAGENT_LISTING.name: "remove the subagents that are not used here",
    additions.PLUGIN_LISTING.name: "turn off the plugins that are not used here",
    additions.MEMORY.name: "prune the agent's memory",
    additions.TEMPLATE.name: "shorten the prompt template",
}  # any other part is an instruction file
_HOW_TO_LOOK = {
    "claude-code": "run `/context` in a new conversation",
    "copilot-cli": "run `/context` in a new conversation",
    "codex": "list the MCP tools with `/mcp`",
    "gemini-cli": "run `/mcp` and `/memory show`",
}


def word(runs: Sequence[Sequence[Finding[Facts]]]) -> Wording:
    facts = latest(runs)
    usual, label = facts[-1].usual, label_of(facts[-1].agent)
    size, calls = typical_size(facts), plural(sum(each.calls for each in facts), "model call")
    title = {
        Basis.OTHERS: f"Some {label} runs start at {size:,} tokens, and others here at {usual.tokens:,}",
        Basis.BEFORE: f"{label} runs now start at {size:,} tokens, up from {usual.tokens:,}",
        Basis.PLAIN: f"{label} runs start at {size:,} tokens, and a plain install at about {usual.tokens:,}",
    }[usual.basis]
    body = (
        f"Before the first prompt, {plural(len(facts), 'run')} held about {size - usual.tokens:,} more "
        f"tokens of tools and instructions, and {calls} sent them."
    )
    if len(runs) > len(facts):
        body += f" Those figures leave out {plural(len(runs) - len(facts), 'more run')} that started large."
    if usual.heavy_people and usual.light_people:
        some = plural(usual.heavy_people, "person has", "people have")
        others = plural(usual.light_people, "other has", "others have")
        body += f" By their home folders, {some} such runs and {others} none, so personal set-ups differ."
    return Wording(title, " ".join([body, *_causes(facts)]), f"{advice(facts)}.")


def latest(runs: Sequence[Sequence[Finding[Facts]]]) -> list[Facts]:
    """Pick, of the last 30 days' heavy runs, those that have the commonest yardstick."""
    recent = in_latest_days([run[0].facts for run in runs])
    [(usual, _)] = Counter(each.usual for each in reversed(recent)).most_common(1)
    return [each for each in recent if each.usual == usual]


def typical_size(facts: Sequence[Facts]) -> int:
    return int(round(median(each.tokens for each in facts), -3))


def advice(facts: Sequence[Facts]) -> str:
    """Say what to take out, as an order, and how to find the rest if the logs name less than half."""
    parts, usual = _parts(facts), facts[-1].usual
    steps = [_REMEDIES.get(name) or f"shorten {code(name)}" for name in parts]
    if _reads_instructions_twice(facts):
        steps.append("keep worktrees outside the repository's folder")
    if 2 * sum(parts.values()) < typical_size(facts) - usual.tokens:
        look = _HOW_TO_LOOK.get(facts[-1].agent, "list what the agent loads")
        beside = ", compare it with a colleague's" if usual.light_people else ""
        search = f"{look}{beside}, and turn off the MCP servers and plugins that are not needed here"
        steps.insert(len(parts), f"to find the rest, {search}" if parts else search)
    return ". ".join(step[0].upper() + step[1:] for step in dict.fromkeys(steps))


def _parts(facts: Sequence[Facts]) -> dict[str, int]:
    largest = usual_sizes([each.parts for each in facts]).most_common(_MOST_PARTS)
    return {name: tokens for name, tokens in largest if tokens >= _LARGE_PART}


def _reads_instructions_twice(facts: Sequence[Facts]) -> bool:
    """Whether worktrees add tokens under Claude Code, which reads instructions from the folders above too."""
    return facts[-1].agent == "claude-code" and facts[-1].usual.worktree_tokens > 0


def _causes(facts: Sequence[Facts]) -> list[str]:
    parts = _parts(facts)
    named = ", ".join(
        f"{name if name in _REMEDIES else code(name)} ({tokens:,} tokens)" for name, tokens in parts.items()
    )
    causes = [f"The logs name part of it: {named}." if parts else "The logs do not name the parts."]
    if _MCP & set(parts) and not any(each.calls_mcp for each in facts):
        causes.append("None of these runs called an MCP tool.")
    if _reads_instructions_twice(facts):
        causes.append(
            f"One person's runs start {facts[-1].usual.worktree_tokens:,} tokens larger in a worktree inside "
            "the repository than outside, probably because the `CLAUDE.md` above it is loaded as well."
        )
    return causes
