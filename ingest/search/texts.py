"""The texts of a run that search finds it by."""

from collections.abc import Iterable
from operator import attrgetter
from typing import Any

from ingest.search.folding import BETWEEN_TEXTS
from ingest.trace import Author, Kind, ModelCall, Step

# The fields of a run, and of its model calls, that make its heading, with what a hit in each is called.
_RUN_FIELDS = {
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
Work = tuple[str | None, ...]  # the `CALL_FIELDS` of a model call


def heading_of(run: object, work: Iterable[Work]) -> Heading:
    """Give the heading of a run, or of its row."""
    own = [(label, text) for field, label in _RUN_FIELDS.items() if (text := getattr(run, field))]
    later = {
        (label, text) for each in work for label, text in zip(CALL_FIELDS.values(), each, strict=True) if text
    }
    return list(dict.fromkeys(own + sorted(later)))


def work_of(calls: Iterable[ModelCall]) -> set[Work]:
    return set(map(attrgetter(*CALL_FIELDS), calls))


def text_of(step: Step) -> str:
    """Join all that a step's page shows of it."""
    texts = [step.text, step.tool]
    _add_texts(step.arguments, texts)
    texts.append(step.result or "")
    return BETWEEN_TEXTS.join(filter(None, texts))


def caption_of(tool: str, target: str) -> str:
    """Give the line that stands for a call on its run's page, such as `Read src/a.py`."""
    return f"{tool} {target}" if target else ""


def gist_of(step: Step) -> str:
    """Give what was asked or done: a prompt, or a call's first argument, such as its command or its path."""
    if step.kind is Kind.PROMPT:
        return "" if step.author is Author.HARNESS else step.text
    given = step.arguments
    first = next(iter(given.values()), None) if isinstance(given, dict) else given
    return first if isinstance(first, str) else ""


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
