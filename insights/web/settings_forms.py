"""The forms of the Settings pages. Those for thresholds are made from the detectors' own types."""

from collections.abc import Iterator, Mapping
from typing import Any

from django import forms
from msgspec import inspect

from insights.detectors.registry import DETECTORS
from insights.live.guard.copies import IgnoreRule
from insights.models import Tuning
from insights.web.edits import EditForm

AGAIN = "Stored runs are being analysed again."  # said after most changes
LARGEST_THRESHOLD = 10**9  # where a detector sets no bound of its own
LARGEST_PRICE = 1_000_000  # a dollar a token


class ThresholdForm(EditForm):
    """One detector's thresholds. An empty field means the default."""

    def __init__(self, kind: str, tuning: Tuning, data: Any = None) -> None:
        super().__init__(data, prefix=kind, initial=tuning.thresholds.get(kind), label_suffix="")
        self.fields.update(_threshold_fields(DETECTORS[kind].thresholds))

    def chosen(self, stored: Mapping[str, float]) -> dict[str, float]:
        """Give the stored thresholds with this form's edits."""
        values = {name: stored.get(name) for name in self.fields} | self.edits()
        return {name: value for name, value in values.items() if value is not None}


def _threshold_fields(thresholds: type) -> Iterator[tuple[str, forms.Field]]:
    struct = inspect.type_info(thresholds)
    assert isinstance(struct, inspect.StructType)
    for field in struct.fields:
        assert isinstance(field.type, inspect.Metadata)
        number, described = field.type.type, field.type.extra_json_schema or {}
        assert isinstance(number, inspect.IntType | inspect.FloatType)
        # A bound that leaves its own value out is checked by `tune`.
        options: dict[str, Any] = {
            "label": described["description"].rstrip("."),
            "min_value": number.gt if number.ge is None else number.ge,
            "max_value": number.le or number.lt or LARGEST_THRESHOLD,
            "required": False,
            "widget": forms.NumberInput({"placeholder": field.default}),
        }
        whole = isinstance(number, inspect.IntType)
        yield field.name, forms.IntegerField(**options) if whole else forms.FloatField(**options)


class IgnoreForm(forms.Form):
    kind = forms.ChoiceField(
        choices=[("", "All kinds"), *((kind, kind) for kind in sorted(DETECTORS))], required=False
    )
    text = forms.CharField(label="Findings that mention", max_length=200)

    def __init__(self, data: Any = None) -> None:
        super().__init__(data, label_suffix="")
        # A rule for another kind can match nothing, but one that is stored must be removable.
        offered = sorted(kind for kind, detector in DETECTORS.items() if detector.mentions)
        self.fields["kind"].widget.choices = [("", "All kinds"), *((kind, kind) for kind in offered)]

    @property
    def rule(self) -> IgnoreRule:
        return IgnoreRule(kind=self.cleaned_data["kind"], text=self.cleaned_data["text"])


def _price(label: str, required: bool = False) -> forms.FloatField:
    return forms.FloatField(label=label, min_value=0, max_value=LARGEST_PRICE, required=required)


class PriceForm(EditForm):
    model = forms.CharField(max_length=200, widget=forms.TextInput({"list": "models", "autocomplete": "off"}))
    input = _price("Input", required=True)
    output = _price("Output", required=True)
    cache_read = _price("Cache read")
    cache_write_5m = _price("Cache write, 5 min")
    cache_write_1h = _price("Cache write, 1 h")

    def per_million(self, stored: Mapping[str, Any] | None) -> dict[str, float]:
        """Give the price of each bucket. One that has none is billed as the wider one that holds it.

        Where the page showed this model, what was not edited stays as `stored`. Raises `ValidationError` if
        the prices that it showed are gone.
        """
        values, edits = self.cleaned_data, self.edits()
        if "model" not in edits:
            if not stored and self.data.get(self["input"].html_initial_name):
                raise forms.ValidationError("Its price was removed after you opened the page. Set it anew.")
            values = {name: (stored or {}).get(name) for name in self.fields} | edits
        prices = {name: value for name, value in values.items() if isinstance(value, float)}
        prices = dict.fromkeys(("cache_read", "cache_write_5m"), prices["input"]) | prices
        return {"cache_write_1h": prices["cache_write_5m"]} | prices
