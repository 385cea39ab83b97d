"""What a tool's result says. It has no error flag: how the call ended is written in its text."""

import re
from typing import Any

from ingest.formats.shared.draft import text_in, text_of
from ingest.formats.shared.envelopes import Result, from_fields
from ingest.formats.shared.values import as_text, dig, mapping, mappings, parsed
from ingest.trace import Outcome

SHELLS = ("shell", "shell_command", "exec_command", "local_shell", "container.exec")

# The header differs on every run. An echoed command, which may span lines, can come before it.
HEADER = re.compile(
    r"(?>Command: (?s:.*?)\n(?=Chunk ID: ))?"
    r"(?:(?:Chunk ID: .*|Wall time.*|Original token count: .*|Total output lines: .*"
    r"|(?:Exit code:|Process exited with code) (?P<code>-?\d+)"
    r"|Process running with session ID (?P<session>\S+)|Script running with cell ID (?P<cell>\S+)"
    r"|Script (?P<script>completed|failed|terminated))(?:\n|\Z))+"
    r"(?:Output:\n*|\Z)"
)
_FAILED = re.compile(
    r"[\w/ ]{1,40} failed(?::| for `| to )|failed to parse function arguments|failed in sandbox"
    r"|patch rejected|unsupported (?:custom tool )?call|execution error|command timed out after"
    r"|tool call error|approval policy is "
)
_DECLINED = re.compile(r"(?:Wall time.*\n)?(?:.{0,200}\b(?:aborted|rejected) by user|aborted\Z)")


def blocks_of(item: dict[str, Any]) -> list[str]:
    """List the texts in a result, the empty ones too."""
    output = item.get("output", [{"text": tool.get("name")} for tool in mappings(item.get("tools"))])
    if isinstance(output, list):
        return list(map(text_in, output))
    return [as_text(output) if isinstance(output, dict) else text_of(output)]


def outcome_in(text: str) -> Outcome:
    """Tell whether this is one of Codex's own messages of refusal or failure."""
    if _DECLINED.match(text):
        return Outcome.DECLINED
    return Outcome.ERROR if _FAILED.match(text) else Outcome.UNKNOWN


def direct_result(text: str) -> Result:
    """Read the result of a tool that the model called itself."""
    if text.startswith('{"output"') and "metadata" in (wrapped := mapping(parsed(text))):
        return from_fields({"output": wrapped["output"], "exit_code": dig(wrapped, "metadata", "exit_code")})
    if header := HEADER.match(text):
        fields = {
            "output": text[header.end() :],
            "exit_code": header["code"],
            "session_id": header["session"],
        }
        return from_fields(fields)
    return Result([text], outcome=outcome_in(text))
