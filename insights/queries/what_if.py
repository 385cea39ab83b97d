"""What stored runs would have cost under other settings. One form serves the page, API and command."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NotRequired, TypedDict, TypeVar, cast

from django import forms
from django.core.cache.backends.locmem import LocMemCache
from msgspec.structs import replace

from ingest.store import key_of, load_prices
from ingest.trace import ModelCall, Tokens
from ingest.trace.pricing import rates_for
from insights.accounts.access import Viewer
from insights.ledger.ledger import usd
from insights.pipeline import rolled
from insights.pipeline.histories import PackedHistory, packed_history
from insights.queries import visible
from insights.queries.filters import Filter
from insights.queries.form import MAX_TEXT
from insights.queries.plans import SavingRange, as_range
from insights.queries.prices import prices_used
from insights.queries.sums import sums
from insights.queries.undated import count_left_out
from insights.replay.changes import Changes
from insights.replay.history import History
from insights.replay.savings import saving_of
from insights.replay.wording import assumptions_of
from insights.text.days import left_out_notes
from insights.text.phrases import plural

T = TypeVar("T")

MOST_TOKENS = 100_000_000  # far above any model's context
# The values that a curve shows for each threshold. Of two that are given, the first is the one that varies.
_THRESHOLDS = {
    "compact_at": (100_000, 125_000, 150_000, 175_000, 200_000, 250_000, 300_000, 400_000, 600_000, 800_000),
    "output_limit": (2000, 3000, 4000, 6000, 8000, 12_000, 16_000, 24_000),
}
_SHORT = re.compile(r"(\d{1,9}(?:\.\d{1,6})?)([km])", re.IGNORECASE)
_GROUPED = re.compile(r"\d{1,3}(?:[,_ ]\d{3})+")
# The latest figures and sentences of replays, which are enough for some twenty curves.
_replayed = LocMemCache("replays", {"TIMEOUT": 3600, "OPTIONS": {"MAX_ENTRIES": 300}})


class Point(TypedDict):
    tokens: int
    saving: SavingRange


class Curve(TypedDict):
    change: str
    points: list[Point]


class WhatIf(TypedDict):
    spend_usd: float | None
    saving: SavingRange
    assumptions: list[str]
    curve: NotRequired[Curve]  # only where a change has a threshold


class TokenCount(forms.IntegerField):
    """A number of tokens as people write it: 150000, 150,000 or 150k."""

    def __init__(self, label: str, example: str, least: int = 1) -> None:
        super().__init__(
            label=label,
            required=False,
            min_value=least,
            max_value=MOST_TOKENS,
            widget=forms.TextInput({"placeholder": example, "size": 9}),
            error_messages={"invalid": f"Give a number of tokens, such as {example}."},
        )

    def to_python(self, value: Any) -> int | None:
        typed = str(value or "").strip()
        if short := _SHORT.fullmatch(typed):
            return round(float(short[1]) * (1000 if short[2] in "kK" else 1_000_000))
        return super().to_python(re.sub(r"\D", "", typed) if _GROUPED.fullmatch(typed) else typed)


class ModelName(forms.CharField):
    def __init__(self, label: str) -> None:
        widget = forms.TextInput({"placeholder": "As it was", "size": 16, "autocomplete": "off"})
        super().__init__(label=label, required=False, max_length=MAX_TEXT, widget=widget)

    def validate(self, value: Any) -> None:
        if value and not rates_for(ModelCall("", value[:MAX_TEXT], tokens=Tokens(input=1)), load_prices()):
            raise forms.ValidationError("No price is known for this model. Check its name, or set a price.")


class ChangesForm(forms.Form):
    compact_at = TokenCount("Compact at", "150k")
    output_limit = TokenCount("Limit tool output to", "5k")
    trim_prefix = TokenCount("Trim the prefix by", "2k", least=0)
    cache_ttl = forms.ChoiceField(
        label="Cache lifetime",
        required=False,
        choices=[("", "As it was"), ("5m", "5 minutes"), ("1h", "1 hour")],
        error_messages={"invalid_choice": "Give 5m or 1h."},
    )
    model = ModelName("Main model")
    subagent_model = ModelName("Subagents’ model")

    def __init__(self, typed: Mapping[str, Any]) -> None:
        """Read the changes that are given. A name may be spelt as on the command line."""
        spelt = {name.replace("-", "_"): value for name, value in typed.items() if value}
        given = {name: value for name, value in spelt.items() if name in self.base_fields}
        super().__init__(given or None, label_suffix="")

    def changes(self) -> list[Changes]:
        """Give the changes of a valid form."""
        given = {name: value for name, value in self.cleaned_data.items() if value}
        models = {False: given.pop("model", None), True: given.pop("subagent_model", None)}
        return [Changes(**given), *(Changes(model=name, subagents=of) for of, name in models.items() if name)]


def what_if(changes: Sequence[Changes], chosen: Filter, viewer: Viewer) -> WhatIf:
    history = packed_history(visible.runs(chosen, viewer), chosen.since, chosen.until)
    [(spend, unpriced)] = sums(rolled.USAGE, (), ("cost_usd", "unpriced_calls"), chosen, viewer)
    assumptions = [prices_used(chosen, viewer).sentence, *_recalled(assumptions_of, history, changes)]
    if unpriced:
        assumptions.append(f"Left out for want of usage or a price: {plural(unpriced, 'model call')}.")
    assumptions += left_out_notes(count_left_out(chosen, viewer))
    answer = WhatIf(spend_usd=usd(spend), saving=_saving(history, changes), assumptions=assumptions)
    if varied := next((name for name in _THRESHOLDS if getattr(changes[0], name)), None):
        answer["curve"] = _curve(history, changes, varied)
    return answer


def _curve(history: PackedHistory, changes: Sequence[Changes], varied: str) -> Curve:
    """Replay at other values of one threshold, up to the first that no run reaches. Other changes stay."""
    first, *others = changes
    largest = _recalled(_largest, history, varied)
    reached = sum(size < largest for size in _THRESHOLDS[varied])
    points = [
        Point(tokens=size, saving=_saving(history, [replace(first, **{varied: size}), *others]))
        for size in sorted({*_THRESHOLDS[varied][: reached + 1], getattr(first, varied)})
    ]
    return Curve(change=varied, points=points)


def _largest(history: History, threshold: str) -> int:
    """Give the size of the largest context or result, whichever this threshold limits."""
    bills = history.bills.values()
    if threshold == "compact_at":
        return max((bill.peak for bill in bills), default=0)
    return max((result.tokens for bill in bills for result in bill.results[:1]), default=0)


def _saving(history: PackedHistory, changes: Sequence[Changes]) -> SavingRange:
    return as_range(_recalled(saving_of, history, changes))


def _recalled(work_out: Callable[[History, Any], T], history: PackedHistory, asked: object) -> T:
    """Work something out, unless this process lately did for the very same bills, prices and period."""
    key = key_of(work_out.__name__, history.key, asked)
    return cast("T", _replayed.get_or_set(key, lambda: work_out(history.unpacked, asked)))
