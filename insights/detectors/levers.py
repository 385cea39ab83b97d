"""Changes that replay can price, each with the settings of an agent that make it."""

from collections.abc import Iterable

from msgspec import Struct

from insights.replay.changes import Changes, Lifetime


class Setting(Struct, frozen=True):
    """One key in a repository's settings file for an agent."""

    file: str  # from the repository's root
    key: tuple[str, ...]
    value: str | int | float | bool


class Lever(Struct, frozen=True):
    changes: Changes
    title: str  # what to do, as an order: "Compact at 150,000 tokens"
    settings: tuple[Setting, ...] = ()  # none if the agent has no such setting, so that it is only advice
    cautions: tuple[str, ...] = ()  # what it costs in other ways, and what it needs


def title_of(levers: Iterable[Lever]) -> str:
    """Join the levers' titles into one order."""
    first, *others = dict.fromkeys(lever.title for lever in levers)
    return ", and ".join([first, *(title[0].lower() + title[1:] for title in others)])


_CLAUDE = ".claude/settings.json"
_CODEX = ".codex/config.toml"


def compaction(agent: str, tokens: int) -> Lever:
    settings = {
        "claude-code": (Setting(_CLAUDE, ("autoCompactWindow",), tokens),),
        "codex": (Setting(_CODEX, ("model_auto_compact_token_limit",), tokens),),
    }
    return Lever(
        Changes(compact_at=tokens, agent=agent),
        f"Compact at {tokens:,} tokens",
        settings.get(agent, ()),
        ("A compaction loses detail.",),
    )


def cache_lifetime(agent: str, lifetime: Lifetime, subagents: bool) -> Lever:
    key = "subagentPromptCacheTtl" if subagents else "promptCacheTtl"
    name = "one-hour" if lifetime == "1h" else "five-minute"
    return Lever(
        Changes(cache_ttl=lifetime, agent=agent, subagents=subagents),
        f"Use the {name} cache{' for subagents' if subagents else ''}",
        (Setting(_CLAUDE, (key,), lifetime),) if agent == "claude-code" else (),
    )


def output_limits(agent: str, tokens: int) -> list[Lever]:
    """Give a lever for each limit on output that the agent has, in the same order for any size."""
    if agent == "codex":
        setting = Setting(_CODEX, ("tool_output_token_limit",), tokens)
        return [
            Lever(Changes(output_limit=tokens, agent=agent), f"Limit output to {tokens:,} tokens", (setting,))
        ]
    return []
