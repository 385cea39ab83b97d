"""Where the money went, by one key. The rows of every key add up to the report's spend."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import Any, NamedTuple, NotRequired, TypedDict

from django.core.exceptions import PermissionDenied
from django.db.models import Q

from ingest.models import Project
from insights.accounts.access import Viewer
from insights.ledger.ledger import usd
from insights.ledger.profile import Payment
from insights.ledger.segments import Source
from insights.pipeline import rolled
from insights.queries import sums as summing
from insights.queries import visible
from insights.queries.filters import Filter
from insights.queries.undated import count_left_out

_FIGURES = ("usd", "tokens", "estimated_tokens")
_NOISE_USD = 1e-6  # two sums of the same dollars differ by less


class Key(StrEnum):
    SOURCE = "source"
    PAYMENT = "payment"
    TOOL = "tool"
    COMMAND = "command"
    FILE = "file"
    MCP_SERVER = "mcp-server"
    SKILL = "skill"
    SUBAGENT = "subagent"
    MODEL = "model"
    BRANCH = "branch"
    PULL_REQUEST = "pull-request"
    PROJECT = "project"
    AGENT = "agent"
    PERSON = "person"
    DAY = "day"


# The column of `ContextSpend` for each key of a result, and of `RolledCalls` for each key of a model call.
OF_RESULT = {Key.TOOL: "part", Key.COMMAND: "command", Key.FILE: "file", Key.MCP_SERVER: "server"}
OF_CALL = {key: key.name.lower() for key in Key if key not in (Key.SOURCE, Key.PAYMENT, *OF_RESULT)}
# Where it is not `rolled.CALLS`.
_ROLLUPS = {
    Key.BRANCH: rolled.CALLS_BY_BRANCH,
    Key.PULL_REQUEST: rolled.CALLS_BY_BRANCH,
    Key.PERSON: rolled.CALLS_BY_PERSON,
}


class Sums(NamedTuple):
    """Dollars, which are None where no call has a price, and the tokens that they paid for."""

    usd: float | None = None
    tokens: int = 0
    estimated_tokens: int = 0

    def plus(self, dollars: float | None, tokens: int, estimated_tokens: int) -> "Sums":
        both = self.usd if dollars is None else dollars + (self.usd or 0)
        return Sums(both, self.tokens + int(tokens), self.estimated_tokens + int(estimated_tokens))


# The same as a plain tuple. For thousands of parts, `Sums` would take longer to make than the page to show.
PlainSums = tuple[float | None, int, int]


class Row(TypedDict):
    key: str | None
    usd: float | None
    tokens: int
    estimated_tokens: NotRequired[int]  # only where some of its tokens are estimates


class Spend(TypedDict):
    by: str
    total_usd: float | None
    rows: list[Row]
    undated_runs: NotRequired[int]  # only where its period leaves out runs that have no times


def keys_for(viewer: Viewer) -> list[Key]:
    return [key for key in Key if key is not Key.PERSON or viewer.sees_people]


def spend(by: Key, chosen: Filter, viewer: Viewer) -> Spend:
    """Split the spend, the dearest first. Runs that are still to be profiled are in the row with no key."""
    if by not in keys_for(viewer):
        raise PermissionDenied("Figures by person are only for those who may see people.")
    sums: dict[str | None, Sums] = defaultdict(Sums)
    for key, each in _sums(by, chosen, viewer):
        sums[key or None] = sums[key or None].plus(*each)
    total = total_usd(chosen, viewer)
    if rest := unplaced(total, sums.values()):
        sums[None] = sums[None].plus(rest, 0, 0)
    rows = [_row(key, each) for key, each in sums.items() if each.usd or each.tokens]
    rows.sort(key=lambda row: (-(row["usd"] or 0), -row["tokens"], row["key"] or ""))
    split = Spend(by=by.value, total_usd=total, rows=rows)
    if undated := count_left_out(chosen, viewer):
        split["undated_runs"] = undated
    return split


def total_usd(chosen: Filter, viewer: Viewer) -> float | None:
    """Give the spend as the report has it."""
    return usd(summing.total(rolled.USAGE, ["cost_usd"], chosen, viewer)["cost_usd"])


def unplaced(total: float | None, placed: Iterable[Sums]) -> float:
    """Give the dollars of the runs that are still to be profiled."""
    rest = (total or 0) - sum(each.usd or 0 for each in placed)
    return rest if rest > _NOISE_USD else 0


def context_sums(
    columns: Sequence[str], chosen: Filter, viewer: Viewer, where: Q | None = None
) -> dict[tuple[str, ...], Sums]:
    """Sum the segments by these columns of `ContextSpend`, which `where` may use too."""
    sums: dict[tuple[str, ...], Sums] = defaultdict(Sums)
    of_files = rolled.CONTEXT_BY_FILE if "file" in columns else rolled.CONTEXT_OF_FILES
    for rollup in (rolled.CONTEXT_OF_NO_FILE, of_files):
        for row in summing.sums(rollup, columns, _FIGURES, chosen, viewer, where):
            sums[row[: len(columns)]] = sums[row[: len(columns)]].plus(*row[len(columns) :])
    return dict(sums)


def _sums(by: Key, chosen: Filter, viewer: Viewer) -> Iterable[tuple[str | None, Sums]]:
    if by is Key.SOURCE:
        return ((source, each) for (source,), each in context_sums(["source"], chosen, viewer).items())
    if by is Key.FILE:  # which only results have
        return ((file, each) for (file,), each in context_sums(["file"], chosen, viewer).items())
    if by in OF_RESULT:
        groups = context_sums(["source", OF_RESULT[by]], chosen, viewer).items()
        return ((key if source == Source.RESULT else None, each) for (source, key), each in groups)
    if by is Key.PAYMENT:
        return _payments(chosen, viewer)
    rollup = _ROLLUPS.get(by, rolled.CALLS)
    rows = summing.sums(rollup, [OF_CALL[by]], _FIGURES, chosen, viewer)
    names: dict[Any, str] = {key: str(key) for key, *_ in rows if key}
    if by is Key.PROJECT:
        names = dict(visible.shared(Project, viewer).values_list("id", "name"))
    elif by is Key.PERSON:
        names = dict(visible.people(viewer).values_list("id", "username"))
    return ((names.get(key), Sums(*figures)) for key, *figures in rows)


def _payments(chosen: Filter, viewer: Viewer) -> Iterable[tuple[str, Sums]]:
    """Sum by payment. A row of calls does not say which of its tokens are estimates, so they go pro rata."""
    counted = [payment for payment in Payment if payment is not Payment.FEE]
    columns = [*_FIGURES, *(f"{each}_usd" for each in Payment), *(f"{each}_tokens" for each in counted)]
    sums = summing.total(rolled.CALLS, columns, chosen, viewer)
    share = sums["estimated_tokens"] / (sums["tokens"] or 1)
    for payment in Payment:
        tokens = sums.get(f"{payment}_tokens", 0)
        dollars = None if sums["usd"] is None else sums[f"{payment}_usd"]
        yield payment.value, Sums(dollars, tokens, round(share * tokens))


def _row(key: str | None, sums: Sums) -> Row:
    row = Row(key=key, usd=usd(sums.usd), tokens=sums.tokens)
    if sums.estimated_tokens:
        row["estimated_tokens"] = sums.estimated_tokens
    return row
