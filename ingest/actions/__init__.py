"""One vocabulary for all agents' tool calls."""

from ingest.actions.act import Act, Action
from ingest.actions.tools import describe_tool
from ingest.trace import Kind, Step

__all__ = ["VERSION", "Act", "Action", "describe"]

# Raise it when `describe` changes its answers, so that stored runs are analysed again.
VERSION = 1

_SAY = Act(Action.SAY)


def describe(step: Step, cwd: str | None = None) -> Act:
    """`cwd` is the run's folder. Paths inside it are given relative to it."""
    if step.kind is not Kind.TOOL:
        return _SAY
    try:
        return describe_tool(step.tool, step.arguments, cwd)
    except RecursionError:  # arguments too deep to compare are as good as unrecorded
        return describe_tool(step.tool, None, cwd)
