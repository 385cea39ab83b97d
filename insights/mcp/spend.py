"""The tools `spend` and `plan`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from insights.mcp.api import Api
from insights.mcp.arguments import Arguments
from insights.mcp.paging import document, listing
from insights.mcp.projects import filters, project_named, require_runs, scope_of
from insights.mcp.quoting import block, quote
from insights.text.amounts import money, money_range, share, tokens
from insights.text.phrases import plural
from insights.text.quoting import impersonal

if TYPE_CHECKING:
    from insights.queries.plans import SavingRange, WholePlan
    from insights.queries.spend import Row, Spend

_ROWS = 100  # more would not fit in an answer
_LONG = 300  # tokens, which hold a deep path or a change's title


def spend(api: Api, given: Arguments) -> str:
    chosen = filters(api, given)
    split: Spend = api.get("spend/", by=given.by.lower().replace("_", "-"), **chosen)
    days = [f"{name} {quote(chosen[name])}" for name in ("since", "until") if chosen[name]]
    scope = f"{scope_of(chosen['project'])}, {' '.join(days) or 'all time'}"
    if undated := split.get("undated_runs"):
        scope += f", without {plural(undated, 'run that has', 'runs that have')} no times"
    if not split["rows"]:
        require_runs(api)
        return f"No spend is recorded for {scope}."
    rows = _with_key(split["rows"], given.key) if given.key else split["rows"]
    if not rows:
        return (
            f"No spend is recorded under a {split['by']} like {quote(given.key)}, for {scope}. "
            "If that is another sort of thing, such as a branch, name the sort in by."
        )
    matching = f" with {quote(given.key)}" if given.key else ""
    if given.key and len(rows) > 1 and (priced := [row["usd"] for row in rows if row["usd"] is not None]):
        matching += f", together {money(sum(priced))}"
    total = f"a total of {money(split['total_usd'])} for {scope}"
    head = [f"{plural(len(rows), 'row')} by {split['by']}{matching}, in {total}."]
    if unpriced := sum(row["tokens"] for row in split["rows"] if row["usd"] is None):
        head.append(f"Dollars leave out at least {tokens(unpriced)} tokens that have no price.")
    end = given.offset + min(given.limit, _ROWS)
    lines = [_row(row, split) for row in rows[given.offset : end]]
    return listing(head, lines, given.offset, end < len(rows))


def plan(api: Api, given: Arguments) -> str:
    whole: WholePlan = api.get("plan/", project=project_named(api, given.project))
    if not whole["changes"]:
        require_runs(api)
        return "No change that Wheelspin can install is sure to save enough. list_insights may have others."
    return document(_plan(whole), given.page)


def in_dollars(saving: "SavingRange") -> str:
    return money_range(saving["low_usd"], saving["high_usd"])


def _with_key(rows: "list[Row]", key: str) -> "list[Row]":
    """Keep the row of this key or, if there is none, those that contain it in any case."""
    exact = [row for row in rows if row["key"] == key]
    return exact or [row for row in rows if key.casefold() in (row["key"] or "").casefold()]


def _row(row: "Row", split: "Spend") -> str:
    usd, total = row["usd"], split["total_usd"]
    key = quote(row["key"], _LONG) if row["key"] else f"no {split['by']}"
    part = f" ({share(usd / total)})" if usd and total else ""
    return f"{key}: {money(usd)}{part}, {tokens(row['tokens'])} tokens"


def _plan(whole: "WholePlan") -> Iterator[str]:
    for project in whole["projects"]:
        days = f", {project['since']} to {project['until']}" if project["since"] else ""
        yield (
            f"Project {quote(project['project'])}{days}: together, these changes would have saved "
            f"{in_dollars(project['saving'])} of {money(project['spend_usd'])}."
        )
        for change in whole["changes"]:
            if change["project"] == project["project"]:
                title = quote(impersonal(change["title"]), _LONG)
                yield f"Insight {change['insight']}, {in_dollars(change['saving'])} by itself: {title}"
                yield from block("\n".join([change["writes"], *change["cautions"]]))
    yield "Nothing was changed. get_fix shows a change, and `wheelspin plan --write` installs a project's."
    for project in whole["projects"]:
        yield f"For {quote(project['project'])}, the replay assumes:"
        yield from block("\n".join(project["assumptions"]))
