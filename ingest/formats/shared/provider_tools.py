"""The tools that OpenAI and Anthropic define themselves, each with fields of its own for input and output."""

from typing import Any, NamedTuple

from ingest.formats.shared.images import with_marks
from ingest.formats.shared.parts import content_text
from ingest.formats.shared.values import dig, exit_code, mappings, parsed, string
from ingest.trace import Outcome

# Fields of a call that hold all its arguments, and fields that are each one argument.
HOLDERS = ("operation", "actions")
ARGUMENTS = ("code", "queries", "revised_prompt", "file_id", "video_id", "start_seconds", "end_seconds")
_OUTPUTS = ("output", "outputs", "results", "result")
_HOSTED_OUTPUTS = ("program_output", "clock_call_output", "multi_agent_call_output")
_SETTINGS = (
    *("additional_tools", "configuration_update", "compaction_trigger", "item_reference"),
    *("mcp_list_tools", "mcp_approval_request", "mcp_approval_response"),
    *("reasoning_deadline", "current_time_reminder"),
)


class Result(NamedTuple):
    text: str
    outcome: Outcome
    exit_code: int | None = None


def is_setting(item: dict[str, Any]) -> bool:
    """Whether an item of the Responses API only sets the conversation up, and is no step of it."""
    return item.get("type") in _SETTINGS


def is_hosted_output(item: dict[str, Any]) -> bool:
    """Whether an item is a result that the provider gave in the middle of a response."""
    is_output = (string(item.get("type")) or "").endswith("_output")
    return is_output and (item["type"] in _HOSTED_OUTPUTS or item.get("execution") == "server")


def call_arguments(call: dict[str, Any]) -> Any:
    """Give a call's arguments, from whichever fields its type keeps them in."""
    held = (call[name] for name in ("arguments", "input", "args", *HOLDERS) if call.get(name) is not None)
    loose = {name: call[name] for name in ARGUMENTS if call.get(name) is not None}
    return parsed(next(held, loose or call.get("action")))


def inline_result(call: dict[str, Any]) -> Result | None:
    """Give the result that a hosted tool's call holds itself. Most do only if the request asked for it."""
    output = next((call[name] for name in _OUTPUTS if call.get(name) is not None), None)
    if (error := call.get("error")) or call.get("status") == "failed":
        said = dig(error, "message") or dig(error, "content") or error or output
        return Result(with_marks(content_text(said)), Outcome.ERROR)
    if output is None:
        return None
    parts = [dig(part, "logs") or part for part in output] if isinstance(output, list) else output
    return Result(with_marks(content_text(parts)), Outcome.OK)


def own_result(kind: str, content: Any) -> Result | None:
    """Give the result of a provider's shell, or the failure of one of Anthropic's hosted tools."""
    if kind == "shell_call_output" and (commands := mappings(content)):
        codes = [exit_code(dig(each, "outcome", "exit_code")) for each in commands]
        timed_out = any(dig(each, "outcome", "type") == "timeout" for each in commands)
        outcome = Outcome.ERROR if timed_out else Outcome.UNKNOWN
        return Result(_printed(commands), outcome, next(filter(None, codes), codes[-1]))
    if not kind.endswith("_tool_result"):
        return None
    if (string(dig(content, "type")) or "").endswith("_error"):
        said = (string(content.get(name)) for name in ("error_code", "error_message"))
        return Result(": ".join(filter(None, said)), Outcome.ERROR)
    code = exit_code(dig(content, "return_code"))
    return None if code is None else Result(_printed([content]), Outcome.OK, code)


def _printed(commands: list[dict[str, Any]]) -> str:
    streams = (string(each.get(name)) for each in commands for name in ("stdout", "stderr"))
    return with_marks("\n".join(filter(None, streams)))
