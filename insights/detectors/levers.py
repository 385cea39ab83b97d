"""Changes that replay can price, each with the settings of an agent that make it.

docs/fixes.md says how each key, range and version was checked. The same trials showed, of Claude Code:

- A failed command's output is cut to `bashOutputMaxChars`, and not saved to a file.
- Over the limit on file reads, a whole file gives its first page and a range is refused. 2.1.87 refuses both.
- In 2.1.358 subagents have the five-minute cache by default. 2.1.42 has no switch for that.
- `autoCompactWindow` holds for subagents too, and the model's own window counts if it is smaller.
"""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from ingest.trace.sizes import BYTES_PER_TOKEN
from insights.detectors.shared.versions import ADVISED, UPGRADE, mostly_lack, newest, older_than, release
from insights.replay.bills import MCP
from insights.replay.changes import Changes, Lifetime

Value = str | int | float | bool

CLAUDE_FILE = ".claude/settings.json"
CODEX_FILE = ".codex/config.toml"
GEMINI_FILE = ".gemini/settings.json"

# What a limit on output is for.
COMMAND_OUTPUT = "command output"
FILE_READS = "file reads"
MCP_RESULTS = "MCP results"
TOOL_OUTPUT = "tool output"

# Claude Code compacts this far below its window, to leave room for a reply and for the summary.
_CLAUDE_RESERVE = 33_000
_CLAUDE_WINDOWS = range(100_000, 1_000_000)  # it ignores a smaller one, and no model has a larger
_GEMINI_WINDOW = 1_048_576  # of every Gemini model
_GEMINI_COMPACTS_AT = 0.5  # of that window, by default
# The values of each limit on output that the agent takes, and that are below its default.
_CLAUDE_BASH_CHARACTERS = range(4000, 30_000)
_CLAUDE_TOKENS = range(1, 25_000)
_CODEX_TOKENS = range(1, 10_000)
_GEMINI_CHARACTERS = range(1, 40_000)
_CODEX_SLACK = 1.2  # it lets a script's or an MCP server's result pass the limit by this much

# The first version of Claude Code that honours each key. An older one ignores it, and says nothing.
_CLAUDE_SINCE = {
    "autoCompactWindow": "2.1.89",
    "promptCacheTtl": "2.1.242",
    "subagentPromptCacheTtl": "2.1.242",
    "bashOutputMaxChars": "2.1.261",
}

_CODEX_TRUST = f"Codex reads `{CODEX_FILE}` only for those who have trusted the project."
_SUBAGENTS_DEFAULT = (
    "Current versions of Claude Code give subagents five minutes unless `ENABLE_PROMPT_CACHING_1H` or a "
    "setting asks for the hour, so an upgrade alone may do it."
)
_GEMINI_TRUST = f"Gemini CLI reads `{GEMINI_FILE}` only in a trusted folder."


class Setting(Struct, frozen=True):
    """One key in a repository's settings file for an agent."""

    file: str  # from the repository's root
    key: tuple[str, ...]
    value: Value

    @property
    def name(self) -> str:
        return ".".join(self.key)


def record_beside(file: str) -> str:
    """Name the file that tells what we changed in a settings file."""
    return f"{file.rpartition('/')[0]}/wheelspin.json"


class Lever(Struct, frozen=True):
    changes: Changes
    title: str  # what to do, as an order: "Compact at 150,000 tokens"
    settings: tuple[Setting, ...] = ()  # none if the agent has no such setting, so that it is only advice
    cautions: tuple[str, ...] = ()  # what it costs in other ways, and what it needs
    needs_upgrade: bool = False  # half of the latest runs had a Claude Code that ignores its setting


def for_versions(lever: Lever, in_use: Sequence[str]) -> Lever:
    """Caution that a lever needs a later Claude Code: first, if some of the latest runs had an older one."""
    key = next((each.name for each in lever.settings if each.name in _CLAUDE_SINCE), None)
    if key is None:
        return lever
    needed, known = _CLAUDE_SINCE[key], [each for each in in_use if release(each)]
    if not known:
        return replace(lever, cautions=(*lever.cautions, f"`{key}` needs Claude Code {needed} or later."))
    if not (old := older_than(needed, known)):
        return lever
    runs = "The latest runs" if old == known else f"{len(old)} of the latest {len(known)} runs"
    used = newest(old) + (" or older" if len(set(old)) > 1 else "")
    caution = f"{runs} used Claude Code {used}, which ignores `{key}`. There it saves nothing "
    caution += f"before an upgrade to {ADVISED} or later."
    return replace(lever, cautions=(caution, *lever.cautions), needs_upgrade=mostly_lack(needed, known))


def title_of(levers: Sequence[Lever]) -> str:
    """Join the levers' titles into one order, after the upgrade that they need."""
    upgrade = [UPGRADE for lever in levers if lever.needs_upgrade]
    first, *others = dict.fromkeys([*upgrade, *(lever.title for lever in levers)])
    return ", and ".join([first, *(title[0].lower() + title[1:] for title in others)])


def compaction(agent: str, tokens: int) -> Lever:
    """Have the agent compact when its context reaches this size. No setting, if it takes no such value."""
    settings: tuple[Setting, ...] = ()
    cautions = ["A compaction loses detail, and the agent waits while the summary is written."]
    if agent == "claude-code" and (window := tokens + _CLAUDE_RESERVE) in _CLAUDE_WINDOWS:
        settings = (Setting(CLAUDE_FILE, ("autoCompactWindow",), window),)
        cautions.append(f"Claude Code compacts {_CLAUDE_RESERVE:,} tokens short of `autoCompactWindow`.")
    elif agent == "codex":
        settings = (Setting(CODEX_FILE, ("model_auto_compact_token_limit",), tokens),)
        cautions.append(_CODEX_TRUST)
    elif agent == "gemini-cli" and 0 < (part := round(tokens / _GEMINI_WINDOW, 3)) < _GEMINI_COMPACTS_AT:
        settings = (Setting(GEMINI_FILE, ("model", "compressionThreshold"), part),)
        cautions.append("Gemini CLI never compacts the work on the latest prompt, so it may save less.")
        cautions.append(_GEMINI_TRUST)
    else:
        cautions.append(
            "Wheelspin cannot set this for you. Compact by hand, or start a new conversation, at that size."
        )
    changes = Changes(compact_at=tokens, agent=agent)
    return Lever(changes, f"Compact at {tokens:,} tokens", settings, tuple(cautions))


def cache_lifetime(agent: str, lifetime: Lifetime, subagents: bool) -> Lever:
    """Choose how long the prompt cache lives. Only Claude Code has a setting for that."""
    changes = Changes(cache_ttl=lifetime, agent=agent, subagents=subagents)
    name, cost = (
        ("one-hour", "A write to the one-hour cache costs 60% more, so it pays only while there are pauses.")
        if lifetime == "1h"
        else ("five-minute", "After a pause of five minutes, the whole context is paid for again.")
    )
    title = f"Use the {name} cache{' for subagents' if subagents else ''}"
    if agent != "claude-code":
        return Lever(changes, title, cautions=(cost,))
    key = "subagentPromptCacheTtl" if subagents else "promptCacheTtl"
    default = (_SUBAGENTS_DEFAULT,) if subagents and lifetime == "5m" else ()
    return Lever(changes, title, (Setting(CLAUDE_FILE, (key,), lifetime),), (*default, cost))


def output_limits(agent: str, tokens: int) -> list[Lever]:
    """Give a lever for each limit on output that the agent can lower to this size.

    A limit that cannot is left out, so tell the limits of two sizes apart by `changes.tools`.
    """
    return [
        Lever(
            Changes(output_limit=round(tokens * limit.slack), tools=limit.tools, agent=agent),
            f"Limit {limit.what} to {tokens:,} tokens",
            (Setting(limit.file, limit.key, str(value) if limit.key[0] == "env" else value),),
            limit.cautions,
        )
        for limit in _LIMITS.get(agent, ())
        if (value := tokens * limit.per_token) in limit.values
    ]


def limited_tools(agent: str) -> dict[str, tuple[str, ...]]:
    """Name each of an agent's limits on output, with the tools that it is for: all if there are none."""
    return {limit.what: limit.tools for limit in _LIMITS.get(agent, ())}


class _Limit(Struct, frozen=True):
    what: str
    tools: tuple[str, ...]
    file: str
    key: tuple[str, ...]
    values: range
    cautions: tuple[str, ...]
    per_token: int = 1  # for a limit in characters
    slack: float = 1


_LIMITS = {
    "claude-code": (
        _Limit(
            COMMAND_OUTPUT,
            ("Bash", "PowerShell"),
            CLAUDE_FILE,
            ("bashOutputMaxChars",),
            _CLAUDE_BASH_CHARACTERS,
            ("Longer output goes to a file, and the agent sees its first 2 KB unless it opens that.",),
            per_token=BYTES_PER_TOKEN,
        ),
        _Limit(
            FILE_READS,
            ("Read",),
            CLAUDE_FILE,
            ("env", "CLAUDE_CODE_FILE_READ_MAX_OUTPUT_TOKENS"),
            _CLAUDE_TOKENS,
            ("A longer read is cut short or refused, so a whole file takes several calls.",),
        ),
        _Limit(
            MCP_RESULTS,
            (MCP,),
            CLAUDE_FILE,
            ("env", "MAX_MCP_OUTPUT_TOKENS"),
            _CLAUDE_TOKENS,
            ("A longer MCP result goes to a file, which the agent must open to see any of it.",),
        ),
    ),
    "codex": (
        _Limit(
            TOOL_OUTPUT,
            (),
            CODEX_FILE,
            ("tool_output_token_limit",),
            _CODEX_TOKENS,
            ("Longer output loses its middle, which the agent must ask for again.", _CODEX_TRUST),
            slack=_CODEX_SLACK,
        ),
    ),
    "gemini-cli": (
        _Limit(
            "command and MCP output",
            ("run_shell_command", MCP),
            GEMINI_FILE,
            ("tools", "truncateToolOutputThreshold"),
            _GEMINI_CHARACTERS,
            ("Longer output loses its middle, which the agent can read from a file.", _GEMINI_TRUST),
            per_token=BYTES_PER_TOKEN,
        ),
    ),
}
