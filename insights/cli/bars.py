"""Spend as bars in a terminal. In a pipe, each row is one plain line."""

import locale
import os
import shutil
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from insights.cli.output import say, say_wrapped
from insights.queries.figures import Gaps
from insights.queries.spend import Spend, Sums
from insights.queries.spend_places import summed, sums_of
from insights.reports.outline import caveats
from insights.reports.spend_figures import Scale, figure
from insights.reports.spend_words import KEYS, SOURCES, place_in_words, row_of
from insights.text.phrases import plural
from insights.text.prices_used import PricesUsed

ROWS_SHOWN = 20
PLACES_SHOWN = 5
_LONGEST_BAR = 24
_NAME_COLUMNS = 24  # kept free for names, before bars get any
_EIGHTHS = " ▏▎▍▌▋▊▉"


class _Line(NamedTuple):
    name: str
    sums: Sums
    has_bar: bool = True


def show_spend(spend: Spend, gaps: Gaps, prices: PricesUsed, scope: str) -> None:
    by, rows = spend["by"], spend["rows"]
    if not rows:
        say("No spend here. Add runs with `wheelspin import PATH`, or widen the period.")
        return
    named = [_Line(row["key"], sums_of(row)) for row in rows if row["key"] is not None]
    lines, rest = named[:ROWS_SHOWN], named[ROWS_SHOWN:]
    if rest:
        lines.append(_Line(f"({plural(len(rest), 'other')})", summed(line.sums for line in rest), False))
    lines += [
        _Line(f"({KEYS[by].rest.label.lower()})", sums_of(row), False) for row in rows if not row["key"]
    ]
    scale = Scale(summed(map(sums_of, rows))._replace(usd=spend["total_usd"]))
    say_wrapped(f"Spend by {by}: {figure(scale.whole)}. {scope}.", bold=True)
    say_wrapped(f"{KEYS[by].meaning}.")
    say("")
    _draw(lines, scale)
    say("")
    for key in (row["key"] for row in rows):
        if (term := row_of(by, key)).meaning:
            say_wrapped(f"{key or term.label.lower()}: {term.meaning}.")
    listing = ["--json and --format csv list every row."] if rest else []
    for note in [*scale.notes((line.sums for line in lines), prices), *caveats(gaps), *listing]:
        say_wrapped(note)


def show_places(places: Mapping[tuple[str, str], Sums], prices: PricesUsed) -> None:
    """Show the few largest of these places, which are given the dearest first."""
    scale = Scale(summed(places.values()))
    largest = [(place, sums) for place, sums in places.items() if scale.part(sums)][:PLACES_SHOWN]
    if not largest:
        return
    say(f"\nWhere the {'tokens' if scale.in_tokens else 'money'} went:", bold=True)
    _draw([_Line(_explained(*place), sums) for place, sums in largest], scale)
    for note in scale.notes((sums for _, sums in largest), prices):
        say_wrapped(note)
    say_wrapped("After `wheelspin import`, `wheelspin spend` shows it all.")


def _explained(source: str, name: str) -> str:
    words, meaning = place_in_words(source, name), SOURCES[source].meaning
    return words if name else f"{words}: {meaning[0].lower()}{meaning[1:]}"


def _draw(lines: Sequence[_Line], scale: Scale) -> None:
    figures = [f"{figure(line.sums)} {scale.share(line.sums):>6}" for line in lines]
    width = max(map(len, figures))
    room = min(_LONGEST_BAR, max(shutil.get_terminal_size().columns - width - _NAME_COLUMNS, 0))
    longest = max((scale.part(line.sums) for line in lines if line.has_bar), default=0) or 1
    for line, text in zip(lines, figures, strict=True):
        bar = _bar(room * scale.part(line.sums) / longest if line.has_bar else 0)
        say_wrapped(line.name, f"{text:>{width}} " + (f"{bar:<{room}} " if room else ""))


def _bar(columns: float) -> str:
    # Output is always written as UTF-8, so the stream cannot say what its reader understands.
    encoding = os.environ.get("PYTHONIOENCODING") or locale.getencoding()
    if not encoding.lower().replace("-", "").startswith("utf8"):
        return "#" * round(columns)
    full, eighths = divmod(round(columns * 8), 8)
    return "█" * full + _EIGHTHS[eighths].strip()
