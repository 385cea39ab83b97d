"""The step at which a search found each run."""

import re
from collections.abc import Sequence
from functools import reduce
from operator import or_
from typing import NamedTuple

from django.db.models import Min, Q
from django.db.models.functions import Coalesce

from ingest import trace
from ingest.actions import describe
from ingest.actions.naming import one_line
from ingest.models import Part, Run
from ingest.models.runs import PART_STEPS
from ingest.store.database import unpack
from ingest.store.rows import searched
from insights.reporting.runs import parts_with
from insights.web.transcript.text import readable

BEFORE, AFTER = 40, 110  # characters around the first match


class Hit(NamedTuple):
    step: int
    label: str
    pieces: list[str]  # every second one is a match


def hits_in(runs: Sequence[Run], terms: list[str]) -> dict[int, Hit]:
    """By run. One that was found by its title or id alone has none."""
    folders = {run.id: run.cwd or None for run in runs}
    together = Min("number", filter=Q(words__contains=" ".join(terms)))
    parts = parts_with(terms).filter(run__in=folders).values_list("run")
    firsts = parts.annotate(first=Coalesce(together, Min("number")))
    wanted = reduce(or_, (Q(run=run, number=number) for run, number in firsts), Q(pk=None))
    hits = {}
    for run, number, data in Part.objects.filter(wanted).values_list("run", "number", "data"):
        steps = enumerate(unpack(data, list[trace.Step]), number * PART_STEPS)
        best = 0
        # Describing a command is slow, so only steps that may beat the best so far are described.
        for hope, place, step in sorted(
            ((_score(_raw(step), terms), place, step) for place, step in steps), key=lambda each: -each[0]
        ):
            if best and hope <= best:
                break
            text = "\n".join(searched(step, describe(step, folders[run])))
            if (score := _score(text, terms)) > best:
                best, hits[run] = score, Hit(place, one_line(step.tool) or "Prompt", _excerpt(text, terms))
    return hits


def _score(text: str, terms: list[str]) -> int:
    lower = text.lower()
    return sum(term in lower for term in (*terms, " ".join(terms)))


def _raw(step: trace.Step) -> str:
    if step.kind is not trace.Kind.TOOL:
        return step.text if step.kind is trace.Kind.PROMPT else ""
    values = step.arguments.values() if isinstance(step.arguments, dict) else [step.arguments]
    words = (word for value in values for word in (value if isinstance(value, list) else [value]))
    return " ".join(map(str, (step.tool, *words, step.result if step.outcome is trace.Outcome.ERROR else "")))


def _excerpt(text: str, terms: list[str]) -> list[str]:
    wanted = re.compile(f"({'|'.join(map(re.escape, [' '.join(terms), *terms]))})", re.IGNORECASE)
    text = readable(text)
    first = re.search(re.escape(" ".join(terms)), text, re.IGNORECASE) or wanted.search(text)
    start = max(first.start() - BEFORE, 0) if first else 0
    stop = (first.end() if first else 0) + AFTER
    return wanted.split("…" * (start > 0) + text[start:stop] + "…" * (stop < len(text)))
