"""The rollups that there are: which rows each sums, by which keys, and how.

A change here needs a migration that empties their tables and marks all days as stale.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import msgspec
from django.db import connection
from django.db.models import F, FloatField, Q, QuerySet, TextField, Value
from django.db.models.expressions import Combinable
from django.db.models.functions import Cast

from ingest.models import Usage
from ingest.store.database import sql_of
from insights.ledger.segments import Source
from insights.models import (
    CallSpend,
    ContextSpend,
    Finding,
    Rolled,
    RolledCalls,
    RolledContext,
    RolledRunContext,
    RolledUsage,
    RolledWaste,
)

# The columns of a rollup that its rows do not have under the same name.
_FROM_ROWS: dict[str, Combinable] = {
    "project": F("run__project"),
    "agent": F("run__agent"),
    "person": F("run__person"),
    "main_model": F("run__model"),
    "kind": F("insight__kind"),
    "runs": Cast("run", TextField()),
    "people": Cast("run__person", TextField()),
    "findings": Value(1),
    "first_seen": F("at"),
    "last_seen": F("at"),
    "most_assumed_calls": F("run__assumed_calls"),
}
# The figures that are no sums.
ID_LISTS = ("runs", "people")
_EXTREMES = {"first_seen": "MIN", "last_seen": "MAX", "most_assumed_calls": "MAX"}

_ID_SETS = msgspec.json.Decoder(set[int])


@dataclass(frozen=True, eq=False)
class Rollup:
    """Some rows, summed by day, project, agent and these keys."""

    number: int  # it is stored, so it never changes
    table: type[Rolled]
    rows: QuerySet[Any]
    keys: tuple[str, ...] = ()

    @property
    def has_months(self) -> bool:
        """Whether its days are also summed by month. By run, that would save no rows."""
        return "run" not in self.keys

    @property
    def has_all_projects(self) -> bool:
        """Whether its projects are also summed together. A run or an insight is in only one."""
        return not {"run", "insight"}.intersection(self.keys)


_USAGE, _CALLS, _CONTEXT = Usage.objects.all(), CallSpend.objects.all(), ContextSpend.objects.all()
_FINDINGS = Finding.objects.counted()
_ORIGIN = ("source", "part", "server", "command")

USAGE = Rollup(1, RolledUsage, _USAGE)
USAGE_BY_PERSON = Rollup(2, RolledUsage, _USAGE, ("person",))
USAGE_BY_MODEL = Rollup(3, RolledUsage, _USAGE.filter(model_calls__gt=0), ("model",))
USAGE_BY_MAIN_MODEL = Rollup(4, RolledUsage, _USAGE, ("main_model",))

CALLS = Rollup(10, RolledCalls, _CALLS, ("model", "skill", "subagent"))
CALLS_BY_BRANCH = Rollup(11, RolledCalls, _CALLS, ("branch", "pull_request"))
CALLS_BY_PERSON = Rollup(12, RolledCalls, _CALLS, ("person",))
PRICED_CALLS = Rollup(13, RolledCalls, _CALLS.filter(usd__isnull=False), ("model",))

# All context is the first of these and one of the others. Files are most of the rows, and seldom asked for.
CONTEXT_OF_NO_FILE = Rollup(20, RolledContext, _CONTEXT.filter(file=""), (*_ORIGIN, "file"))
CONTEXT_OF_FILES = Rollup(21, RolledContext, _CONTEXT.exclude(file=""), _ORIGIN)
CONTEXT_BY_FILE = Rollup(22, RolledContext, _CONTEXT.exclude(file=""), (*_ORIGIN, "file"))

RUNS_BY_SOURCE = Rollup(30, RolledRunContext, _CONTEXT, ("run", "source"))
RUNS_BY_PART = Rollup(31, RolledRunContext, _CONTEXT, ("run", "source", "part"))
# For each column of a result: all context but for the results that have a value there.
RUNS_WITHOUT = {
    name: Rollup(
        number, RolledRunContext, _CONTEXT.filter(~Q(source=Source.RESULT) | Q((name, ""))), ("run",)
    )
    for number, name in enumerate(("part", "server", "command", "file"), 32)
}

WASTE = Rollup(40, RolledWaste, _FINDINGS, ("kind",))
WASTE_BY_INSIGHT = Rollup(44, RolledWaste, _FINDINGS, ("insight", "kind"))
WASTE_BY_WORK = Rollup(45, RolledWaste, _FINDINGS, ("person", "branch", "main_model"))
WASTE_BY_INSIGHT_AND_WORK = Rollup(46, RolledWaste, _FINDINGS, ("insight", *WASTE_BY_WORK.keys))
# What is read in their place where only some insights are wanted.
BY_INSIGHT = {WASTE: WASTE_BY_INSIGHT, WASTE_BY_WORK: WASTE_BY_INSIGHT_AND_WORK}

ROLLUPS = (
    *(USAGE, USAGE_BY_PERSON, USAGE_BY_MODEL, USAGE_BY_MAIN_MODEL),
    *(CALLS, CALLS_BY_BRANCH, CALLS_BY_PERSON, PRICED_CALLS),
    *(CONTEXT_OF_NO_FILE, CONTEXT_OF_FILES, CONTEXT_BY_FILE),
    *(RUNS_BY_SOURCE, RUNS_BY_PART, *RUNS_WITHOUT.values()),
    *(WASTE, WASTE_BY_INSIGHT, WASTE_BY_WORK, WASTE_BY_INSIGHT_AND_WORK),
)


def as_select(rows: QuerySet[Any], columns: Iterable[str]) -> tuple[str, tuple[Any, ...]]:
    """Write the SQL that reads these columns of a rollup, from its own rows or from those that it sums."""
    renamed = {} if issubclass(rows.model, Rolled) else _FROM_ROWS
    return sql_of(rows.values_list(*(renamed.get(name, name) for name in columns)))


def total_of(table: type[Rolled], figure: str, distinct: bool = False) -> str:
    """Write the SQL that makes one figure of a group's. Ids take longer to list if they are `distinct`."""
    if figure in ID_LISTS:
        return id_list(f"DISTINCT {figure}" if distinct else figure)
    if figure in _EXTREMES:
        return f"{_EXTREMES[figure]}({figure})"
    if isinstance(table._meta.get_field(figure), FloatField):
        return f"SUM({figure})"
    return f"CAST(COALESCE(SUM({figure}), 0) AS BIGINT)"


def id_list(ids: str) -> str:
    """Write the SQL that joins a group's ids, which are text. `id_set` reads the result."""
    return f"GROUP_CONCAT({ids})" if connection.vendor == "sqlite" else f"STRING_AGG({ids}, ',')"


def id_set(listed: str | None) -> set[int]:
    return _ID_SETS.decode(f"[{listed or ''}]")
