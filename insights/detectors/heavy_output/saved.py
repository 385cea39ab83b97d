"""Trace the read of a file in which the agent set a long result aside to the call that gave that result."""

import re

from ingest.actions import Action
from ingest.lazy import lazy
from ingest.trace.unknown import is_redacted
from insights.timeline.cues import mentions
from insights.timeline.output_files import NOTICE
from insights.timeline.timeline import Timeline, remembered

_SAVED = lazy(r"(?i)\b(?:output|result)\b[\w ]{0,30}\b(?:saved|written) to:? (\S{1,400}\w)")
_SAVED_CUES = ("saved to", "written to")
_PREVIEW = lazy(r"\nPreview[^\n]{0,40}\n([^\n]{1,200})")
_MOST_OPEN = 20  # a result is read soon after it was set aside, so only the latest are looked through


@remembered
def origins(timeline: Timeline) -> dict[int, int]:
    """Give, for each read of a saved result, the step whose result it was.

    Where a publisher has redacted the file's name, the preview tells. Later pages go with the first.
    """
    notices: list[tuple[int, str, str]] = []  # the step, the file's name, and the start of its text
    found: dict[int, int] = {}
    paged: dict[str, int] = {}
    for i in timeline.tool_steps:
        act, start = timeline.acts[i], (timeline.steps[i].result or "")[:NOTICE]
        if act.action is Action.READ and notices:
            is_later_page = bool(act.lines and act.lines[0] > 1)
            matching = (
                step
                for step, file, preview in reversed(notices[-_MOST_OPEN:])
                if (preview and preview in start if is_redacted(file) else file in act.target)
            )
            if (origin := next(matching, paged.get(act.target) if is_later_page else None)) is not None:
                found[i] = paged[act.target] = origin
        elif (
            act.action is not Action.READ and mentions(start, _SAVED_CUES) and (saved := _SAVED.search(start))
        ):
            file, shown = re.split(r"[/\\]", saved[1])[-1], _PREVIEW.search(start)
            notices.append((i, file, shown[1] if shown else ""))
    return found
