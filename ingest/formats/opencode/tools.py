"""What a tool call of OpenCode's was given, and how it ended."""

import re

from ingest.formats.opencode.parts import Fields
from ingest.formats.shared.draft import finish, text_of
from ingest.formats.shared.values import dig, exit_code, mapping, moment, string
from ingest.trace import Outcome, Step

_SHELLS = ("bash", "shell")
_SUBAGENTS = ("task", "subagent")
# How a call that was refused or stopped is known: by its error's type in version 2, else by its words.
_DECLINED_TYPES = ("aborted", "permission.rejected", "tool.interrupted")
_DECLINED = (
    "The user rejected permission",
    "The user has specified a rule which prevents",
    "The user dismissed this question",
    "Tool execution aborted",
    "Subagent cancelled",
)
# The error of a subagent that failed or was stopped may be all that names it.
_NAMED_CHILD = re.compile(r"\(sessionID: (ses_\w+)\)")
# What an upgrade keeps of an output that had been pruned from the context.
_CLEARED = "[Old tool result content cleared]"


def take_tool(step: Step, part: Fields) -> None:
    state = mapping(part.get("state"))
    metadata, status = mapping(state.get("metadata")), state.get("status")
    step.tool, step.arguments = string(part.get("tool")) or "", state.get("input")
    step.at, ended = moment(dig(state, "time", "start")) or step.at, moment(dig(state, "time", "end"))
    output, error = text_of(state.get("output")), text_of(state.get("error"))
    result = "\n".join(filter(None, (output, *part["images"], error)))
    if step.tool in _SUBAGENTS:
        named = _NAMED_CHILD.search(error)
        step.child = string(metadata.get("sessionId") or metadata.get("sessionID") or (named and named[1]))
    if status == "error":
        declined = state.get("errorType") in _DECLINED_TYPES or any(words in error for words in _DECLINED)
        finish(step, ended, result, Outcome.DECLINED if declined else Outcome.ERROR)
    elif status == "completed":
        code = exit_code(metadata.get("exit"))
        finish(step, ended, result, _outcome(step.tool, output, code, metadata), code)
        if output == _CLEARED:
            step.result = None


def is_hosted_search(part: Fields) -> bool:
    """Whether the model's provider ran this call as a web search, which it bills by the piece."""
    hosted = dig(part, "metadata", "providerExecuted") is True and dig(part, "state", "status") == "completed"
    return hosted and (string(part.get("tool")) or "").startswith("web_search")


def _outcome(tool: str, output: str, code: int | None, metadata: Fields) -> Outcome:
    """Judge a call that completed, as do a stopped command, a script that threw and a malformed call."""
    if tool in _SHELLS and (metadata.get("timeout") is True or metadata.get("signal")):
        return Outcome.ERROR
    if tool in _SHELLS and code is None:
        note = output.rpartition("_metadata>\n")[2]  # version 1 says why after the output
        if "User aborted the command" in note:
            return Outcome.DECLINED
        return Outcome.ERROR if "after exceeding timeout" in note else Outcome.UNKNOWN
    threw = tool == "execute" and metadata.get("error") is True
    return Outcome.ERROR if threw or tool == "invalid" else Outcome.OK
