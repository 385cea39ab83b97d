"""One vocabulary for all agents' tool calls."""

from functools import partial

from ingest.actions.act import Act, Action
from ingest.actions.redacted import any_redacted, describe_redacted
from ingest.actions.tools import describe_tool
from ingest.actions.vocabulary import Vocabulary
from ingest.trace import Kind, Step

__all__ = ["VERSION", "Act", "Action", "describe_step"]

# Raise it when a step is described otherwise, also by a source's tool names.
# Stored runs are then analysed again.
VERSION = 4

_SAY = Act(Action.SAY)


def describe_step(step: Step, cwd: str | None, tools: Vocabulary) -> Act:
    """Say what a step did. `ingest.formats.describe` calls this with the tool names of all sources."""
    if step.kind is not Kind.TOOL:
        return _SAY
    try:
        if any_redacted([step.tool, step.arguments]):
            return describe_redacted(partial(describe_tool, tools=tools), step.tool, step.arguments, cwd)
        return describe_tool(step.tool, step.arguments, cwd, tools)
    except RecursionError:  # arguments too deep to compare are as good as unrecorded
        return describe_tool(step.tool, None, cwd, tools)
