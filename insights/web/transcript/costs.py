"""What steps cost, in words."""

from collections.abc import Sequence
from typing import NamedTuple

from insights.ledger.segments import Source
from insights.queries.run_costs import Part, RunCosts
from insights.queries.spend import Sums
from insights.queries.spend_places import dearest_first
from insights.reports.spend_figures import is_estimate
from insights.reports.spend_words import SOURCES
from insights.text import amounts
from insights.text.phrases import plural

# The parts of a step. {} is what the model wrote.
_PARTS = {
    Source.OUTPUT: "{}",
    Source.OWN: "{} as later input",
    Source.PROMPT: "prompt",
    Source.INJECTED: "injected text",
    Source.SUMMARY: "summary",
    Source.RESULT: "result",
}
_OF_NO_STEP: dict[str, str] = {
    Source.PREFIX: "Prefix, sent with every call",
    Source.INJECTED: "Injected between steps",
    Source.UNLOGGED: "Unlogged input",
}
_LATER = (
    "Latest calls",
    "Not divided yet. A long run is laid out again when it pauses, or has grown by a quarter.",
)


class Line(NamedTuple):
    """A source or a part of a step, and its cost."""

    source: str
    label: str
    meaning: str
    cost: str


class Account(NamedTuple):
    """A run's cost twice over: by source, and as its steps with what belongs to none."""

    sources: list[Line]
    steps: str
    rest: list[Line]
    later: Line | None  # in neither, as the run has grown since it was profiled
    priced: bool
    estimated: bool


def dollars(usd: float) -> str:
    """Write a cost with more decimals, since one call or step often costs less than a cent."""
    if usd >= 0.0995:
        return amounts.money(usd)
    return f"${usd:.3f}" if usd >= 0.00995 else f"${usd:.4f}" if usd >= 0.0001 else "<$0.0001"


def worded(spent: Sums) -> str:
    """Write dollars, or tokens where there is no price. An estimate begins with a tilde."""
    if not (spent.usd or spent.tokens):
        return "nothing"
    figure = dollars(spent.usd) if spent.usd else f"{amounts.tokens(spent.tokens)} tokens"
    return f"~{figure}" if is_estimate(spent) else figure


def account_of(costs: RunCosts, later_calls: Sequence[Sums] = ()) -> Account:
    sources = costs.by_source
    later = Sums()
    for call in later_calls:
        later = later.plus(*call)
    return Account(
        _by_source(sources),
        worded(costs.of_all_steps),
        [
            line._replace(label=_OF_NO_STEP.get(line.source, f"{line.label}, outside the steps"))
            for line in _by_source(costs.of_no_step())
        ],
        Line("", *_LATER, worded(later)) if later.usd or later.tokens else None,
        priced=any(each.usd for each in sources.values()),
        estimated=any(map(is_estimate, sources.values())),
    )


def _by_source(spent: dict[Source, Sums]) -> list[Line]:
    """Word these sources, from the bottom of a context up."""
    return [
        Line(source, term.label, term.meaning, worded(spent[Source(source)]))
        for source, term in SOURCES.items()
        if source in spent
    ]


def parts_of(costs: RunCosts, step: int, written: str) -> list[Line]:
    """Word a step's parts, the dearest first. `written` names what the model wrote, such as "command"."""
    parts, thinking = costs.parts(step), costs.thinking(step)
    named = [parts[source] for source in _PARTS if source in parts]
    return [
        Line(part.source, _PARTS[part.source].format(written), _paid_for(part, thinking), worded(part.spent))
        for part in sorted(named, key=lambda part: dearest_first(part.spent))
    ]


def _paid_for(part: Part, thinking: float) -> str:
    size = f"{amounts.tokens(part.size)} token{'' if part.size == 1 else 's'}"
    if part.source is not Source.OUTPUT:
        return f"{size}, sent {plural(part.calls, 'time') if part.calls else 'by no call of this run'}"
    if 0 < thinking < part.size:
        size += f", {amounts.tokens(thinking)} of them thinking"
    return f"{size}, written {'once' if part.spent.tokens else 'in another run'}"
