"""The step at which a search found each run."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import BooleanField, ExpressionWrapper, Q

from ingest import trace
from ingest.actions.naming import one_line
from ingest.formats import describe
from ingest.models import Run, StepPack
from ingest.models.runs import STEPS_PER_PACK
from ingest.store.database import unpack
from ingest.store.rows import searched
from insights.queries.runs import packs_with
from insights.web.transcript.text import readable

BEFORE, AFTER = 40, 110  # characters around the first match


class Hit(NamedTuple):
    step: int
    label: str
    pieces: list[str]  # every second one is a match


def hits_in(runs: Sequence[Run], terms: list[str]) -> dict[int, Hit]:
    """By run. One that was found by its title or id alone has none."""
    folders = {run.id: run.cwd or None for run in runs}
    # Of a run's packs the last stays: the first that has the words as they were typed, else the first.
    together = ExpressionWrapper(Q(words__contains=" ".join(terms)), BooleanField())
    packs = packs_with(terms).filter(run__in=folders).order_by(together.asc(), "-number")
    best = StepPack.objects.filter(id__in=dict(packs.values_list("run", "id")).values())
    return {
        pack.run_id: hit for pack in best.defer("words") if (hit := _hit(pack, folders[pack.run_id], terms))
    }


def _hit(pack: StepPack, cwd: str | None, terms: list[str]) -> Hit | None:
    """Describing a command is slow, so only a step that may beat the best so far is described."""
    hit, best = None, 0
    for number, step in enumerate(unpack(pack.data, list[trace.Step]), pack.number * STEPS_PER_PACK):
        if best > len(terms):
            break
        if _score(_raw(step), terms) > best:
            text = "\n".join(searched(step, describe(step, cwd)))
            if (score := _score(text, terms)) > best:
                hit, best = Hit(number, one_line(step.tool) or "Prompt", _excerpt(text, terms)), score
    return hit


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
