"""Finding runs: search, waste and order, for the page and the API alike."""

import re
from typing import Any

from django.db.models import (
    BigIntegerField,
    Case,
    Count,
    F,
    FloatField,
    OuterRef,
    Q,
    QuerySet,
    Subquery,
    Sum,
    Value,
    When,
)
from django.db.models.functions import Coalesce

from ingest.models import Run, StepPack
from insights.models import Finding

MAX_TERMS = 10  # each one is another pass over the text
MAX_TERM_CHARACTERS = 500  # databases limit the length of a pattern

# Each order's column, largest first.
ORDERS = {"date": "started_at", "cost": "cost_usd", "waste": "waste_usd", "length": "step_count"}

_TERM = re.compile(r'"([^"]+)"|(\S+)')


def terms_of(query: str) -> list[str]:
    """Its words and its "quoted phrases", in lower case."""
    found = _TERM.findall(query.replace("\0", " ").lower())
    return list(dict.fromkeys((phrase or word)[:MAX_TERM_CHARACTERS] for phrase, word in found))[:MAX_TERMS]


def packs_with(terms: list[str]) -> QuerySet[StepPack]:
    return StepPack.objects.filter(*(Q(words__contains=term) for term in terms))


def search(runs: QuerySet[Run], query: str) -> QuerySet[Run]:
    """Those with every term in their title or id, or close together in prompts, commands and errors."""
    terms = terms_of(query)
    if not terms:
        return runs
    named = Q(*(Q(title__icontains=term) | Q(source_id__icontains=term) for term in terms))
    return runs.filter(named | Q(id__in=packs_with(terms).values("run")))


def with_waste(runs: QuerySet[Run], findings: QuerySet[Finding] | None = None) -> QuerySet[Any]:
    """Adds `waste_usd` (null with no price), `waste_tokens` and `finding_count`, from all counted findings
    or from those of a `Filter`."""
    counted = Finding.objects.counted() if findings is None else findings
    own = counted.filter(run=OuterRef("pk")).order_by().values("run")
    priced = Case(When(cost_usd__isnull=False, then=Value(0.0)), output_field=FloatField())
    return runs.annotate(
        waste_usd=Coalesce(Subquery(own.annotate(total=Sum("waste_usd")).values("total")), priced),
        waste_tokens=Coalesce(
            Subquery(own.annotate(total=Sum("waste_tokens")).values("total")),
            0,
            output_field=BigIntegerField(),
        ),
        finding_count=Coalesce(Subquery(own.annotate(total=Count("id")).values("total")), 0),
    )


def ordered(runs: QuerySet[Any], order: str, ascending: bool = False) -> QuerySet[Any]:
    """By one of `ORDERS`, with what is unknown last. Call `with_waste` first."""
    column = F(ORDERS[order])
    return runs.order_by(column.asc(nulls_last=True) if ascending else column.desc(nulls_last=True), "id")
