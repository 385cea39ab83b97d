"""Search the runs that a viewer may open, and find the step at which each was found."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import BooleanField, ExpressionWrapper, Q, QuerySet

from ingest import trace
from ingest.actions.naming import one_line
from ingest.formats import describe
from ingest.models import Run, StepPack
from ingest.models.runs import STEPS_PER_PACK
from ingest.store.database import unpack
from ingest.store.rows import searched
from insights.accounts.access import Viewer
from insights.queries import visible
from insights.queries.filters import Filter

MAX_TERMS = 10  # each one is another pass over the text
MAX_TERM_CHARACTERS = 500  # databases limit the length of a pattern

_TERM = re.compile(r'"([^"]+)"|(\S+)')


class Hit(NamedTuple):
    step: int
    label: str
    text: str  # all that was searched of the step


def terms_of(query: str) -> list[str]:
    """Split a query into its words and its "quoted phrases", in lower case."""
    found = _TERM.findall(query.replace("\0", " ").lower())
    return list(dict.fromkeys((phrase or word)[:MAX_TERM_CHARACTERS] for phrase, word in found))[:MAX_TERMS]


def search(chosen: Filter, viewer: Viewer, query: str) -> QuerySet[Run]:
    """Find runs with every term in their title or id, or close together in prompts, commands and errors."""
    runs, terms = visible.transcripts(chosen, viewer), terms_of(query)
    if not terms:
        return runs
    named = Q(*(Q(title__icontains=term) | Q(source_id__icontains=term) for term in terms))
    return runs.filter(named | Q(id__in=visible.searchable_packs(viewer).filter(_has(terms)).values("run")))


def hits_in(runs: Sequence[Run], terms: list[str], viewer: Viewer) -> dict[int, Hit]:
    """Find the best step of each run, by its id. A run that was found by its title or id alone has none."""
    folders = {run.id: run.cwd or None for run in runs}
    packs = visible.packs(runs, viewer)
    # Of a run's packs the last stays: the first that has the words as they were typed, else the first.
    together = ExpressionWrapper(Q(words__contains=" ".join(terms)), BooleanField())
    worst_first = packs.filter(_has(terms)).order_by(together.asc(), "-number")
    best = packs.filter(id__in=dict(worst_first.values_list("run", "id")).values())
    return {
        pack.run_id: hit for pack in best.defer("words") if (hit := _hit(pack, folders[pack.run_id], terms))
    }


def _has(terms: list[str]) -> Q:
    return Q(*(Q(words__contains=term) for term in terms))


def _hit(pack: StepPack, cwd: str | None, terms: list[str]) -> Hit | None:
    """Find a pack's best step. Describing a command is slow, so only one that may win is described."""
    hit, best = None, 0
    for number, step in enumerate(unpack(pack.data, list[trace.Step]), pack.number * STEPS_PER_PACK):
        if best > len(terms):
            break
        if _score(_raw(step), terms) > best:
            text = "\n".join(searched(step, describe(step, cwd)))
            if (score := _score(text, terms)) > best:
                hit, best = Hit(number, one_line(step.tool) or "Prompt", text), score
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
