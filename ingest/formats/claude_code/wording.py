"""What Claude Code's wording means: who wrote a user record, and how a tool call ended."""

import re
from typing import Any

from ingest.formats.shared.draft import element, text_of, without_elements
from ingest.formats.shared.values import dig, mappings, string
from ingest.trace import Author, Outcome

_CONTEXT_TAGS = ("system-reminder", "ide_opened_file", "ide_selection", "ide_diagnostics")
_INJECTED = (
    "<task-notification>",
    "<local-command-",
    "<bash-stdout>",
    "<bash-stderr>",
    "<user-prompt-submit-hook>",
    "[Request interrupted by user",
    "Caveat: The messages below were generated",
    "Stop hook feedback:",
)
# Commands that work the program and give the model no task.
BUILT_IN = re.compile(
    r"add-dir|agents|bashes|bug|chrome|clear|color|compact|config|context|copy|cost|diff|doctor|effort|exit"
    r"|export|extra-usage|fast|feedback|fork|help|hooks|ide|install-github-app|keybindings|login|logout|mcp"
    r"|memory|model|new|output-style|permissions|plugins?|privacy-settings|quit|release-notes|reload-plugins"
    r"|remote-control|rename|reset|resume|rewind|sandbox|settings|skills|stats|status|statusline|tasks"
    r"|terminal-setup|theme|todos|upgrade|usage|vim|voice"
)
_REFUSED = "The user doesn't want to "
_DECLINED = re.compile(
    rf"(?:<tool_use_error>)?(?:{_REFUSED}|\[Request interrupted by user|Interrupted by user"
    r"|Sibling tool call errored|Cancelled: parallel tool call|This command requires approval"
    r"|This \w+ command contains multiple operations|Claude requested permissions to "
    r"|Permission (?:to use|for this) (?s:.{1,2000}?) (?:has been|was) (?:auto-)?denied"
    r"|.{1,300} was blocked\. For security, Claude Code)"
)
_FEEDBACK = re.compile(r"the user said:|reason for the rejection:")
_EXIT_CODE = re.compile(r"(?:Error: )?Exit code (-?\d{1,10})\b")


def prompt_of(record: dict[str, Any], content: Any) -> tuple[str, Author]:
    text = text_of(content).strip()
    injected = record.get("isMeta") or dig(record, "origin", "kind") not in (None, "human")
    if injected or text.startswith(_INJECTED):
        return text, Author.HARNESS
    if record.get("isSidechain"):
        automatic = text == "Warmup" or (string(record.get("agentId")) or "").startswith("acompact")
        return text, Author.HARNESS if automatic else Author.AGENT
    typed = without_elements(text, *_CONTEXT_TAGS)
    if typed.startswith("<command-") and (name := element(typed, "command-name")):
        name = name.removeprefix("/")
        author = Author.HARNESS if BUILT_IN.fullmatch(name) else Author.PERSON
        return f"/{name} {element(typed, 'command-args') or ''}", author
    if typed.startswith("<bash-input>"):
        return f"! {element(typed, 'bash-input') or ''}", Author.HARNESS
    if not typed or "planContent" in record:
        return text, Author.HARNESS
    return typed, Author.PERSON


def result_of(block: dict[str, Any]) -> str:
    """A search for tools answers with references in place of text."""
    content = block.get("content")
    return text_of(content) or "\n".join(string(part.get("tool_name")) or "" for part in mappings(content))


def outcome_of(record: dict[str, Any], block: dict[str, Any], result: str) -> tuple[Outcome, int | None]:
    if not block.get("is_error"):
        return Outcome.OK, None
    if exited := _EXIT_CODE.match(result):
        interrupted = result.startswith("\n[Request interrupted by user", exited.end())
        return Outcome.DECLINED if interrupted else Outcome.ERROR, int(exited[1])
    declined = record.get("toolDenialKind") or _DECLINED.match(result)
    return Outcome.DECLINED if declined else Outcome.ERROR, None


def feedback_in(result: str) -> str:
    """What a person typed when they refused a call."""
    found = result.startswith(_REFUSED) and _FEEDBACK.search(result)
    return without_elements(result[found.end() :], *_CONTEXT_TAGS) if found else ""
