"""The step at which a search found each run."""

import re
from collections.abc import Sequence
from functools import reduce
from operator import or_
from typing import NamedTuple

from django.db.models import Min, Q

from ingest import trace
from ingest.actions import describe
from ingest.actions.naming import one_line
from ingest.models import Part, Run
from ingest.models.runs import PART_STEPS
from ingest.store.database import unpack
from ingest.store.rows import searchable, searched
from insights.reporting.runs import parts_with
from insights.web.transcript.text import readable

BEFORE, AFTER = 50, 150  # characters around the first match


class Hit(NamedTuple):
    step: int
    label: str
    pieces: list[str]  # every second one is a match


def hits_in(runs: Sequence[Run], terms: list[str]) -> dict[int, Hit]:
    """By run. One that was found by its title or id alone has none."""
    folders = {run.id: run.cwd or None for run in runs}
    firsts = parts_with(terms).filter(run__in=folders).values_list("run").annotate(Min("number"))
    wanted = reduce(or_, (Q(run=run, number=number) for run, number in firsts), Q(pk=None))
    hits = {}
    for run, number, data in Part.objects.filter(wanted).values_list("run", "number", "data"):
        steps = enumerate(unpack(data, list[trace.Step]), number * PART_STEPS)
        # Describing a command is slow, so the likeliest steps are tried first.
        for place, step in sorted(steps, key=lambda pair: -_likeness(pair[1], terms)):
            act = describe(step, folders[run])
            if any(term in searchable(step, act) for term in terms):
                label = one_line(step.tool) or "Prompt"
                hits[run] = Hit(place, label, _excerpt("\n".join(searched(step, act)), terms))
                break
    return hits


def _likeness(step: trace.Step, terms: list[str]) -> int:
    if step.kind is trace.Kind.TOOL:
        values = step.arguments.values() if isinstance(step.arguments, dict) else [step.arguments]
        error = step.result if step.outcome is trace.Outcome.ERROR else ""
        text = " ".join(map(str, (step.tool, *values, error))).lower()
    else:
        text = step.text.lower() if step.kind is trace.Kind.PROMPT else ""
    return sum(term in text for term in terms) + (" ".join(terms) in text)


def _excerpt(text: str, terms: list[str]) -> list[str]:
    wanted = re.compile(f"({'|'.join(map(re.escape, [' '.join(terms), *terms]))})", re.IGNORECASE)
    text = readable(text)
    first = re.search(re.escape(" ".join(terms)), text, re.IGNORECASE) or wanted.search(text)
    start = max(first.start() - BEFORE, 0) if first else 0
    stop = (first.end() if first else 0) + AFTER
    return wanted.split("…" * (start > 0) + text[start:stop] + "…" * (stop < len(text)))
