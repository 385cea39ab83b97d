"""The texts of a run that search finds it by."""

from collections.abc import Iterable
from typing import Any

from ingest.search.folding import BETWEEN_TEXTS
from ingest.trace import ModelCall, Step

# The fields of a run, and of its model calls, that make its heading, with what a hit in each is called.
RUN_FIELDS = {
    "title": "Title",
    "branch": "Branch",
    "cwd": "Folder",
    "repository": "Repository",
    "service": "Service",
    "role": "Subagent",
    "exit_status": "Ended",
    "source_id": "Id",
}
CALL_FIELDS = {"branch": "Branch", "skill": "Skill", "pull_request": "Pull request"}

Heading = list[tuple[str, str]]  # what names a run, apart from its steps: each label and text


def heading_of(run: object, calls: Iterable[ModelCall]) -> Heading:
    """Give the heading of a run, or of its row."""
    worked_on = {(call.branch, call.skill, call.pull_request) for call in calls}
    named = [(label, getattr(run, field)) for field, label in RUN_FIELDS.items()]
    later = {each for work in worked_on for each in zip(CALL_FIELDS.values(), work, strict=True) if each[1]}
    return [(label, text) for label, text in dict.fromkeys(named + sorted(later)) if text]  # type: ignore[type-var]


def text_of(step: Step) -> str:
    """Join all that a step's page shows of it."""
    texts = [step.text, step.tool]
    _add_texts(step.arguments, texts)
    texts.append(step.result or "")
    return BETWEEN_TEXTS.join(filter(None, texts))


def _add_texts(value: Any, texts: list[str]) -> None:
    if isinstance(value, str):
        texts.append(value)
    elif isinstance(value, dict):
        for name, inner in value.items():
            texts.append(str(name))
            _add_texts(inner, texts)
    elif isinstance(value, list | tuple):
        if all(isinstance(each, str) for each in value):
            texts.append(" ".join(value))  # it may be the words of a command
        else:
            for inner in value:
                _add_texts(inner, texts)
    elif value is not None:
        texts.append(str(value))
