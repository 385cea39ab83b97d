"""Find what else in a repository keeps a setting of Claude Code from taking effect."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from insights.detectors.levers import CLAUDE_FILE, Setting
from insights.fixes.repository.draft import Draft, Refused
from insights.text.json_text import JsonText, Key

_LOCAL_FILE = ".claude/settings.local.json"
# The keys that win over each of ours, in either file. `*` is any name.
_STRONGER: dict[Key, tuple[Key, ...]] = {
    ("autoCompactWindow",): (
        ("env", "CLAUDE_CODE_AUTO_COMPACT_WINDOW"),
        ("modelSettings", "*", "autoCompactWindow"),
    ),
    ("promptCacheTtl",): (("env", "CLAUDE_CODE_PROMPT_CACHE_TTL"),),
    ("subagentPromptCacheTtl",): (("env", "CLAUDE_CODE_SUBAGENT_PROMPT_CACHE_TTL"),),
}


def overrides_of(draft: Draft, setting: Setting) -> list[str]:
    """Give a warning for each. Where both files have a key, the local one's value counts."""
    warnings: dict[Key, str] = {}
    for file in (CLAUDE_FILE, _LOCAL_FILE) if setting.file == CLAUDE_FILE else ():
        with suppress(Refused, ValueError, RecursionError, OSError):  # it overrides nothing that we can see
            values = JsonText(draft.read(draft.locate(file)) or "", {}, comments=False).values()
            for key in (setting.key, *_STRONGER.get(setting.key, ())):
                for name, value in _found(values, key):
                    warning = f"`{'.'.join(name)}` in {file} overrides `{setting.name}`."
                    warnings[name] = warning if str(value) != str(setting.value) else ""
            if setting.key == ("autoCompactWindow",):
                for name, value in _found(values, ("autoCompactEnabled",)):
                    warning = f"`autoCompactEnabled` is off in {file}, so `{setting.name}` does nothing."
                    warnings[name] = warning if value is False else ""
    return list(filter(None, warnings.values()))


def _found(values: Any, key: Key, above: Key = ()) -> Iterator[tuple[Key, Any]]:
    if not key:
        yield above, values
    elif isinstance(values, dict):
        for name, value in values.items():
            if key[0] in (name, "*"):
                yield from _found(value, key[1:], (*above, name))
