"""The Spend page: the flame graph and its zooms, and the spend by each other key."""

from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.http import urlencode
from django.views.decorators.http import require_safe

from ingest.models import Run
from insights.accounts.access import Need, Viewer, needs, viewer_of
from insights.ledger.segments import Source
from insights.ledger.work import link_of
from insights.notices import channels
from insights.queries.figures import count_model_calls, spend_and_gaps
from insights.queries.filters import Filter
from insights.queries.prices import prices_of_runs, prices_used
from insights.queries.projects import current_projects
from insights.queries.pull_requests import pull_requests
from insights.queries.runs import any_runs, run_exists
from insights.queries.spend import Key, Sums, keys_for, spend, unplaced
from insights.queries.spend_places import Node, Place, summed, sums_of, tree
from insights.queries.spend_runs import (
    named_runs,
    runs_of_place,
    runs_of_row,
    steps_of_place,
    still_to_profile,
)
from insights.queries.undated import count_left_out
from insights.reports.budgets import budget_lines
from insights.reports.change import change_card
from insights.reports.charts import by_day
from insights.reports.outline import caveats
from insights.reports.spend_figures import Scale
from insights.reports.spend_words import JOINED, KEYS, OF_A_RESULT, RESENT, UNPLACED, Term
from insights.text.amounts import amount, money
from insights.text.days import left_out_notes
from insights.web import filter_bar
from insights.web.spend import lines
from insights.web.spend.address import Address, read
from insights.web.spend.flame import flame
from insights.web.spend.lines import Line, Parts
from insights.web.spend.table import Table, table
from insights.web.spend.what_if import what_if_card

_DEAREST_COMMANDS = 8
_JOINT = " && "  # between the commands of a joined key
# In more model calls than this, hardly a file is wide enough for a tile, so files wait for a zoom.
MOST_CALLS_WITH_FILES = 50_000


class Link(NamedTuple):
    name: str
    url: str
    current: bool = False


@dataclass
class Shown:
    """A whole and its parts, with what else the page says of them."""

    whole: Line
    parts: Parts
    notes: list[str] = field(default_factory=list)
    switches: list[Link] = field(default_factory=list)  # to other ways of dividing it
    extras: dict[str, Any] = field(default_factory=dict)


@needs(Need.READ)
@require_safe
def page(request: HttpRequest) -> HttpResponse:
    viewer = viewer_of(request)
    chosen, bar = filter_bar.chosen(request)
    address = read(request, bar.errors)
    run = _run(address.run, viewer)
    if address.run is not None and not run:
        bar.errors.append(f"There is no run {address.run}. It may have been deleted.")
        address = replace(address, run=None, into_runs=True)
    shown = _shown(address, run, chosen, viewer)
    figures = table(shown.whole, shown.parts, request.GET.get("page"))
    has_graph = figures.rows and (address.by is Key.SOURCE or address.is_zoomed)
    drawings = flame(shown.whole, shown.parts) if has_graph else []
    named = [shown.whole, *(row.line for row in figures.rows)]
    drawn = [tile.line for drawing in drawings for tile in drawing.tiles]
    prices = prices_of_runs([run], viewer) if run else prices_used(chosen, viewer)
    unit_notes = Scale(shown.whole.sums).notes((line.sums for line in (*named, *drawn)), prices)
    context = {
        "bar": bar,
        "dated": chosen.dated,
        "left_out": left_out_notes(count_left_out(chosen, viewer)),
        "has_runs": bool(figures.rows) or any_runs(chosen, viewer),
        "keys": [Link(KEYS[key].label, address.top(key).url, key is address.by) for key in keys_for(viewer)],
        "crumbs": _crumbs(address),
        "whole": shown.whole,
        "meaning": shown.whole.term.meaning or (OF_A_RESULT if shown.whole.source == Source.RESULT else ""),
        "flame": drawings,
        "joined": JOINED if any(map(_is_joined, named)) else "",
        "has_partial_commands": any(line.tool for line in (*named, *drawn)),
        "switches": shown.switches,
        "table": figures,
        "notes": [*unit_notes, RESENT, *shown.notes],
        "download": None if address.is_zoomed else _download(address.by, chosen),
    }
    if shown.extras.get("is_overview"):
        context["what_if"] = what_if_card(request, chosen, viewer)
    return render(request, "spend/page.html", context | shown.extras)


def _is_joined(line: Line) -> bool:
    return line.is_code and _JOINT in line.term.label


def _run(run_id: int | None, viewer: Viewer) -> Run | None:
    if run_id is None:
        return None
    if not (run := named_runs([run_id], viewer).get(run_id)) and run_exists(run_id, Filter(), viewer):
        raise PermissionDenied("This run is someone else’s. Only they can see its steps.")
    return run


def _shown(address: Address, run: Run | None, chosen: Filter, viewer: Viewer) -> Shown:
    if not address.is_zoomed:
        return (_overview if address.by is Key.SOURCE else _by_key)(address, chosen, viewer)
    if run and address.place:
        return _steps(run, _crumbs(address)[-1].name, address.place, chosen, viewer)
    if address.key is not None:
        return _row(address.key, address, chosen, viewer)
    is_small = address.zoom.part is not None or count_model_calls(chosen, viewer) <= MOST_CALLS_WITH_FILES
    node = tree(address.zoom, chosen, viewer, files=is_small)
    whole, parts = lines.line_of_node(node, address)._replace(url=""), lines.of_node(node, address)
    by_run = address.into_runs or not parts.sums
    shown = _runs(whole, address, chosen, viewer) if by_run else Shown(whole, parts)
    if parts.sums:
        shown.switches = [
            Link(f"By {name}", replace(address, into_runs=into_runs).url, into_runs == address.into_runs)
            for name, into_runs in ((parts.heading.lower(), False), ("run", True))
        ]
    if whole.tool:
        shown.switches.append(
            Link("Under all tools", address.top(Key.COMMAND).of_row(node.place.command).url)
        )
    return shown


def _overview(address: Address, chosen: Filter, viewer: Viewer) -> Shown:
    total, gaps = spend_and_gaps(chosen, viewer)
    root = tree(Place(), chosen, viewer, files=gaps["model_calls"] <= MOST_CALLS_WITH_FILES)
    whole, parts = (
        Line(lines.term_of_place(root.place), root.sums._replace(usd=total)),
        lines.of_node(root, address),
    )
    if waiting := unplaced(total, [root.sums]):
        parts = parts._replace(rest=Line(UNPLACED, Sums(waiting)))
    commands = _dearest_commands(root, whole, address.top(Key.COMMAND))
    extras = {
        "is_overview": True,
        "commands": commands,
        "joined_commands": JOINED if any(_is_joined(row.line) for row in commands.rows) else "",
        "all_commands": address.top(Key.COMMAND).url,
        "change": change_card(chosen, viewer),
        "pull_requests": pull_requests(chosen, viewer),
        "budgets": budget_lines(chosen.project, viewer),
        "budget_form": _budget_form(chosen.project, viewer),
        "channels": channels.configured(),
    }
    return Shown(whole, parts, caveats(gaps), extras=extras)


def _budget_form(project: str | None, viewer: Viewer) -> str:
    ids = [each.id for each in current_projects(viewer) if each.name == project] if project else []
    return f"/settings/budgets/?project={ids[0]}" if ids else "/settings/budgets/"


def _dearest_commands(root: Node, whole: Line, address: Address) -> Table:
    dearest = [lines.line_of_row(*each, address) for each in root.commands()[:_DEAREST_COMMANDS]]
    return table(whole, Parts("Command", [line.sums for line in dearest], dearest.__getitem__))


def _by_key(address: Address, chosen: Filter, viewer: Viewer) -> Shown:
    split, words = spend(address.by, chosen, viewer), KEYS[address.by]
    sums = summed(map(sums_of, split["rows"]))._replace(usd=split["total_usd"])
    notes = caveats(spend_and_gaps(chosen, viewer)[1])
    if waiting := still_to_profile(sums.usd, chosen, viewer):
        notes.append(f"Runs that cost {money(waiting)} are still being analysed, and are in the last row.")
    whole = Line(Term(f"Spend by {_in_a_sentence(words.label)}", words.meaning), sums)
    shown = Shown(whole, lines.of_rows(split["rows"], address), notes)
    if address.by is Key.DAY:
        days = {
            date.fromisoformat(row["key"]): row["usd"] for row in split["rows"] if row["key"] and row["usd"]
        }
        shown.extras["chart"] = by_day("Spend", {"Spend": days}, money)
    return shown


def _row(key: str, address: Address, chosen: Filter, viewer: Viewer) -> Shown:
    line = lines.line_of_row(key or None, Sums(), address)
    shown = _runs(line, address, chosen, viewer)
    # Any key can be typed into the address, so only one that runs have is offered as a link.
    if address.by is Key.PULL_REQUEST and shown.whole.sums.tokens and (link := link_of(key)):
        shown.switches = [Link(f"Open on {urlsplit(link).netloc}", link)]
    return shown


def _runs(whole: Line, address: Address, chosen: Filter, viewer: Viewer) -> Shown:
    if address.place:
        runs = runs_of_place(address.place, chosen, viewer)
    else:
        runs = runs_of_row(address.by, address.key or "", chosen, viewer)
    sums = summed([runs.closed, *runs.own])
    return Shown(whole._replace(sums=sums, url=""), lines.of_runs(runs, address, viewer))


def _steps(run: Run, name: str, place: Place, chosen: Filter, viewer: Viewer) -> Shown:
    steps = steps_of_place(run, place, chosen, viewer)
    term = Term(f"{name} in this run", " · ".join(lines.term_of_run(run)))
    whole = Line(term, summed(each.sums for each in steps), source=place.source)
    note = "This is only what each step cost here, and in this period. The run’s page has all that it cost."
    extras = {"out_of": amount(run.cost_usd, run.tokens)}
    if _JOINT in (place.command or ""):
        extras["joined"] = JOINED
    return Shown(
        whole, lines.of_steps(steps, run, viewer), [note], [Link("Open this run", f"/runs/{run.id}/")], extras
    )


def _crumbs(address: Address) -> list[Link]:
    """List the places above this one."""
    if address.by is Key.SOURCE:
        way = [
            Link(lines.term_of_place(each).label, address.at(each).url) for each in address.zoom.way_down()
        ]
    else:
        way = [Link(f"Spend by {_in_a_sentence(KEYS[address.by].label)}", address.top().url)]
        if address.key is not None:
            way.append(Link(lines.term_of_row(address.by, address.key).label, address.url))
    if address.run is None:
        return way[:-1]
    return [*way[:-1], way[-1]._replace(url=replace(address, run=None).url)]


def _in_a_sentence(label: str) -> str:
    return label.lower() if label[1:].islower() else label


def _download(by: Key, chosen: Filter) -> str:
    query = {
        name: value for name in ("since", "until", "project", "agent") if (value := getattr(chosen, name))
    }
    return f"/api/v1/spend/?{urlencode(query | {'by': by.value, 'format': 'csv'})}"
