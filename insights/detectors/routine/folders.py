"""Follow the folder of a shell that an agent keeps from one call to the next."""

import re

from ingest.actions.shell import folder_after
from ingest.lazy import lazy
from ingest.trace import Author, Kind, Outcome
from insights.timeline.timeline import Timeline

_KEEP_SHELL = frozenset(["claude-code", "openhands", "swe-agent"])
_OUTSIDE = lazy(r"[/~$]|\.\.|[A-Za-z]:")


def shell_folders(timeline: Timeline) -> dict[int, str]:
    """Give the folder of each command that an earlier call's `cd` took out of the run's own, by step.

    Claude Code forgets a `cd` that leaves the project, or whose call fails, runs in the background or is a
    subagent's. A person's prompt may come to a new shell, and so is taken to.
    """
    run = timeline.run
    forgets = run.agent == "claude-code"
    if run.agent not in _KEEP_SHELL or (forgets and run.parent_id):
        return {}
    folders, here = {}, "."
    for index, (step, act) in enumerate(zip(timeline.steps, timeline.acts, strict=True)):
        if forgets and step.kind is Kind.PROMPT and step.author is Author.PERSON:
            here = "."
        if len(act.placed) != 1 or step.outcome is Outcome.DECLINED:
            continue
        if step.outcome is Outcome.OK and _enters_again(act.command, here):
            here = "."
        if here != ".":
            folders[index] = here
        in_background = isinstance(step.arguments, dict) and step.arguments.get("run_in_background")
        if not (forgets and (step.outcome is Outcome.ERROR or in_background)):
            here = folder_after(act.command, run.cwd, here)
        if forgets and _OUTSIDE.match(here):
            here = "."
    return folders


def _enters_again(command: str, here: str) -> bool:
    """Whether it opens with a `cd` that works from the run's folder, and so shows that the shell is back."""
    entered = re.match(r"""cd ['"]?(?:\./)?(\w[\w.-]*)""", command)
    return entered is not None and entered[1] == here.partition("/")[0]
