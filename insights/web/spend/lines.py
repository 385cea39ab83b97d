"""What a part of the spend divides into, in words, for the flame graph and the table alike."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date
from pathlib import PureWindowsPath
from typing import NamedTuple

from django.utils import timezone

from ingest.models import Run
from insights.accounts.access import Viewer
from insights.ledger.segments import Source
from insights.queries import transcript
from insights.queries.spend import OF_RESULT, Key, PlainSums, Row, Sums
from insights.queries.spend_places import Node, Place, sums_of
from insights.queries.spend_runs import RunSums, StepSums, named_runs
from insights.reports.spend_words import KEYS, SOURCES, UNPLACED, Term, part_of, row_of
from insights.text.amounts import tokens
from insights.text.days import day_in_words
from insights.text.phrases import clip, plural
from insights.web.spend.address import Address
from insights.web.templatetags.wheelspin import step_url
from insights.web.transcript.steps import ShownStep

_NAME_CHARACTERS = 100
_STEP_CHARACTERS = 180  # enough to show a script's later commands
_CODE_KEYS = (Key.COMMAND, Key.FILE, Key.BRANCH)


class Line(NamedTuple):
    """A row of the table, or a tile of the graph."""

    term: Term
    sums: Sums
    url: str = ""
    source: str | None = None  # which colours it
    is_code: bool = False
    inside: "Callable[[], Parts] | None" = None
    brief: str = ""  # its name where there is little room
    tool: str = ""  # where it is only one tool's part of a command


class Parts(NamedTuple):
    """The parts of a whole, the dearest first. There may be thousands, so only those shown are worded."""

    heading: str
    sums: Sequence[PlainSums]
    word: Callable[[slice], list[Line]]
    rest: Line | None = None  # what is none of them


def term_of_place(place: Place) -> Term:
    if place.source is None:
        return Term("All spend", KEYS[Key.SOURCE].meaning)
    if place.part is None:
        return SOURCES[place.source]
    if place.file == "":
        return Term("no one file", "The result names no file, or too many")
    return Term(name) if (name := place.file or place.command) else part_of(place.source, place.part)


def line_of_node(node: Node, address: Address) -> Line:
    place = node.place
    is_code = bool(place.command if place.file is None else place.file)
    url = address.at(place).url
    line = Line(term_of_place(place), node.sums, url, place.source, is_code, lambda: of_node(node, address))
    if place.file:
        return line._replace(brief=PureWindowsPath(place.file).name)
    return line._replace(tool=place.part or "") if is_code else line


def of_node(node: Node, address: Address) -> Parts:
    place, children = node.place, node.children
    if place.part is None:
        heading = "Source" if place.source is None else "Tool" if place.source == Source.RESULT else "Part"
    else:
        heading = "Command" if any(child.place.file is None for child in children) else "File"
    sums = [child.sums for child in children]
    return Parts(heading, sums, lambda shown: [line_of_node(child, address) for child in children[shown]])


def term_of_row(by: Key, key: str | None) -> Term:
    return Term(day_in_words(date.fromisoformat(key))) if key and by is Key.DAY else row_of(by, key or None)


def line_of_row(key: str | None, sums: Sums, address: Address) -> Line:
    term = term_of_row(address.by, key)
    url = "" if term is UNPLACED else address.of_row(key).url
    source = Source.RESULT if key and address.by in OF_RESULT else None
    return Line(term, sums, url, source, bool(key) and address.by in _CODE_KEYS)


def of_rows(rows: Sequence[Row], address: Address) -> Parts:
    named = [row for row in rows if row["key"] is not None]
    return Parts(
        KEYS[address.by].label,
        list(map(sums_of, named)),
        lambda shown: [line_of_row(row["key"], sums_of(row), address) for row in named[shown]],
        next((line_of_row(None, sums_of(row), address) for row in rows if row["key"] is None), None),
    )


def term_of_run(run: Run) -> Term:
    started = day_in_words(timezone.localdate(run.started_at)) if run.started_at else ""
    facts = [run.project.name, run.agent, "subagent" if run.parent_key else "", started]
    return Term(clip(str(run), _NAME_CHARACTERS), " · ".join(filter(None, facts)))


def of_runs(runs: RunSums, address: Address, viewer: Viewer) -> Parts:
    """Word runs. Each leads to its steps or, for a key of model calls, to its own page."""
    source = address.place and address.place.source

    def word(shown: slice) -> list[Line]:
        named = named_runs(runs.ids[shown], viewer)
        return [
            Line(
                term_of_run(named[run]),
                sums,
                replace(address, run=run).url if source else f"/runs/{run}/",
                source,
            )
            if run in named
            else Line(Term("A deleted run"), sums)
            for run, sums in zip(runs.ids[shown], map(Sums._make, runs.own[shown]), strict=True)
        ]

    others = Term(f"{plural(runs.closed_runs, 'run')} of others", "You may not open them")
    rest = Line(others, runs.closed) if runs.closed_runs else None
    return Parts("Run", runs.own, word, rest)


def of_steps(steps: Sequence[StepSums], run: Run, viewer: Viewer) -> Parts:
    rows = transcript.step_rows(run, viewer)
    first_of_call = {row.call: row.number for row in reversed(rows) if row.call is not None}

    def word(shown: slice) -> list[Line]:
        numbers = [each.step for each in steps[shown] if each.step is not None and each.step < len(rows)]
        texts = transcript.step_texts(run, numbers, viewer)
        lines = []
        for each in steps[shown]:
            if each.step in texts:
                step = ShownStep(run, viewer, rows[each.step], texts[each.step], costs=None, child=None)
                name = clip(f"{step.speaker}: {step.line}".removesuffix(": "), _STEP_CHARACTERS)
                term, url = Term(f"Step {each.step} · {name}", _size(each)), step_url(run.id, each.step)
            else:
                number = None if each.call is None else first_of_call.get(each.call)
                where = "" if number is None else f", from step {number}"
                term = Term(part_of(each.origin.source, each.origin.part).label + where, _size(each))
                url = f"/runs/{run.id}/" if number is None else step_url(run.id, number)
            brief = "" if each.step is None else f"Step {each.step}"
            lines.append(Line(term, each.sums, url, each.origin.source, brief=brief))
        return lines

    return Parts("Step", [each.sums for each in steps], word)


def _size(step: StepSums) -> str:
    if not step.size:
        return ""
    times = round(step.sums.tokens / step.size)
    sent = "" if step.origin.source is Source.OUTPUT else f", sent {plural(max(times, 1), 'time')}"
    return f"{tokens(step.size)} tokens{sent}"
