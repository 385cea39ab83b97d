"""What a tool call did, the same for every agent."""

from ingest.actions.act import Act, Action
from ingest.trace import Kind, Step

__all__ = ["VERSION", "Act", "Action", "describe"]

# Raise it when `describe` changes its answers, so that stored runs are analysed again.
VERSION = 1


def describe(step: Step, cwd: str | None = None) -> Act:
    # PLACEHOLDER
    return Act(
        Action.CALL if step.kind is Kind.TOOL else Action.SAY, step.tool, step.tool, repr(step.arguments)
    )
