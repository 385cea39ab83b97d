"""What benchmark harnesses have in common: a task inside a template, instance ids and rewards."""

import re
from typing import Any

from ingest.formats.shared.values import hash_of, number, string
from ingest.trace import Run

# What stands just before and just after the task in the stock templates.
_FRAMES = (
    ("- NEW TASK DESCRIPTION ---------------------", "--------------------- END OF NEW TASK"),
    ("<pr_description>", "</pr_description>"),
    ("<issue_description>", "</issue_description>"),
    ("<problem_statement>", "</problem_statement>"),
    ("--- BEGIN ISSUE ---", "--- END ISSUE ---"),
    ("\nISSUE:\n", "\nINSTRUCTIONS:"),
    ("Task Description:\n", "\nCurrent terminal state:"),
    ("Please solve this issue: ", "You can execute bash commands"),
    ("# Problem Statement\n", "\nIMPORTANT:"),
)
_LEAD_IN = "Consider the following PR description:"
_TASK_SLOT = re.compile(r"\{\{-?\s*(?:task|problem_statement|instruction)\s*-?\}\}")
_JINJA = re.compile(r"\{[{%#]|[}%#]\}")
# Enough of a template's wording that a task will not hold it by chance.
_ANCHOR_CHARACTERS = 80
# owner__name-1234 in SWE-bench; SWE-smith and others add more after a dot.
_INSTANCE = re.compile(r"([A-Za-z0-9][\w-]{0,60}?)__([\w.-]{1,100}?)(?:-i?d?[0-9a-f]+|\.[0-9a-f]{7,40}\..*)")
# A UUID ends in twelve characters with no separator. Counters and the names of tasks have no such stretch.
_UNBROKEN = re.compile(r"[A-Za-z0-9]{12,}")


def is_random(value: Any) -> bool:
    """Whether this id tells one attempt at a task from another."""
    return any(not stretch.isalpha() for stretch in _UNBROKEN.findall(string(value) or ""))


def label_of(own_id: str, service: str | None, batch: int | None) -> str:
    return hash_of(own_id, service, batch)


def labelled(run: Run, own_id: str | None, is_shared: bool = False) -> Run:
    """Label a run by the id that its source gave it, if any. One that `is_shared` can be another's too."""
    run.label = label_of(own_id or run.source_id, run.service, run.batch)
    run.label_is_unique = is_random(own_id) and not is_shared
    return run


def _by_template(text: str, template: str) -> str | None:
    before, *after = _TASK_SLOT.split(template, maxsplit=1)
    if not after:
        return None
    opening = _JINJA.split(before)[-1].strip()
    closing = _JINJA.split(after[0])[0].strip()[:_ANCHOR_CHARACTERS]
    start = text.find(opening)
    end = text.rfind(closing) if closing else len(text)
    return text[start + len(opening) : end] if 0 <= start <= end else None


def _by_frame(text: str) -> str | None:
    for opening, closing in _FRAMES:
        task, closed, _ = text.partition(opening)[2].partition(closing)
        if closed:
            return task.strip().removeprefix(_LEAD_IN)
    return None


def bare_task(text: str, template: str | None = None) -> str:
    """The task alone, cut out by the harness's template if known, else by a stock template's marks."""
    unix = text.replace("\r\n", "\n")
    task = template and _by_template(unix, template.replace("\r\n", "\n"))
    return (task or _by_frame(unix) or "").strip() or text


def repository_of(instance_id: Any) -> str | None:
    """Read owner/name from an instance id in the style of SWE-bench."""
    match = _INSTANCE.fullmatch(string(instance_id) or "")
    return f"{match[1]}/{match[2]}" if match else None


def grade(reward: Any) -> bool | None:
    """Say whether a reward is a pass.

    Full marks pass and none fail. What lies between is on a scale that we do not know.
    """
    if isinstance(reward, bool):
        return reward
    score = number(reward)
    return bool(score) if score in (0, 1) else None
