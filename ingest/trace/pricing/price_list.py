"""Find a model in the price list of genai-prices, or else the latest of its family."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from ingest.trace.pricing import names
from ingest.trace.pricing.listing import Listing

if TYPE_CHECKING:
    from genai_prices.types import MatchLogic, ModelInfo, Provider

# What may follow a listed name and leave it the same model: a date, a build, a stage or an effort.
_SAME_MODEL = re.compile(
    r"(?:[-@:](?:\d{3,8}|\d\d-\d\d(?:\d\d)?|v\d(?:[.:]\d)?|\d+[km]|e?\d+b-it|latest|default|preview|beta|exp|customtools|instruct"
    r"|thinking|think|minimal|low|medium|high|xhigh|max))*"
)
_LAST_WORD = re.compile(r"[-@:.]?[a-z\d]*$")
_NO_NAME = "\0"  # only a rule that leaves the end of a name open accepts this there
_MOST_PREFIXES = 4  # gateways in a row
# The price of a cut-down model follows neither the full one's nor its own last version's.
_CUT_DOWN = {"mini", "nano", "lite", "turbo"}


class PriceList:
    """The providers' models. It reads them at first use, which takes a quarter of a second."""

    def __init__(self, read: Callable[[], Sequence["Provider"]]) -> None:
        self._read = read
        self.find = lru_cache(maxsize=4096)(self._find)

    @cached_property
    def providers(self) -> list["Provider"]:
        return list(self._read())

    def load(self) -> None:
        _ = self.providers

    def _find(self, name: str, provider: str | None = None) -> Listing | None:
        if len(name) > names.LONGEST_NAME:
            return None
        usual = names.usual_name(name).rpartition("/")[2]
        standard, tier = names.split_tier(usual)
        makers = self._model(standard, None)
        sold = (self._model(*reading) for reading in _readings(names.as_requested(name), usual, provider))
        if model := next(filter(None, sold), None):
            return Listing(model, makers or model, named_tier=tier)
        latest = None if makers else self._older_version_of(standard)
        if model := self._model(latest, None) if latest else makers:
            return Listing(model, model, latest, tier, adds_tier=True)
        return None

    def _model(self, name: str, provider_id: str | None) -> "ModelInfo | None":
        """Find a model among this provider's, or with none among its maker's."""
        from genai_prices.data_snapshot import find_provider_by_id

        provider = find_provider_by_id(self.providers, provider_id) if provider_id else self._maker(name)
        if provider is None:
            return None
        resold = [each for each in self.providers if each.id in (provider.fallback_model_providers or ())]
        models = (model for each in (provider, *resold) for model in each.models)
        return next((model for model in models if _is_named(model, name)), None)

    def _maker(self, name: str) -> "Provider | None":
        return next(
            (each for each in self.providers if each.model_match and each.model_match.is_match(name)), None
        )

    def _older_version_of(self, usual: str) -> str | None:
        """Name the latest listed model of this one's family if this one is newer, else its preview."""
        release, maker = names.release_of(usual), self._maker(usual)
        if not release or not maker or _CUT_DOWN.intersection(release.family):
            return None
        listed = {
            names.usual_name(name) for each in maker.models for name in (each.id, *_aliases(each.match))
        }
        family = [
            (other.version, -len(name), name)  # of one version, the release before its preview
            for name in listed
            if (other := names.release_of(name)) and other.family == release.family
        ]
        if family and release.version > max(family)[0]:
            return max(family)[2]
        return preview if (preview := f"{usual}-preview") in listed else None


def _bundled() -> Sequence["Provider"]:
    from genai_prices.data import providers

    return providers


BUNDLED = PriceList(_bundled)


def _readings(name: str, usual: str, provider: str | None) -> Iterator[tuple[str, str | None]]:
    """Read a name as a model and its provider. Gateways put their own first: `litellm/anthropic/claude-…`."""
    parts = name.split("/")[-_MOST_PREFIXES - 1 :]
    if names.is_on_bedrock(parts[-1]):
        yield parts[-1], "aws"
    for start, owner in enumerate([provider, *parts[:-1]]):
        if owner:
            yield "/".join(parts[start:]), owner
    yield parts[-1], None
    for owner in filter(None, [provider, *parts[:-1]]):
        yield usual, owner


def _is_named(model: "ModelInfo", name: str) -> bool:
    """Tell whether a name is this model's.

    Many of the list's rules look only at how a name begins, and would take version 4.10 for 4.1.
    """
    if not model.is_match(name):
        return False
    if not model.is_match(name + _NO_NAME) or name == model.id.lower() or name in _aliases(model.match):
        return True
    end = next(end for end in range(len(name) + 1) if model.is_match(name[:end] + _NO_NAME))
    if name[end : end + 1].isalnum():  # the rule ends inside a word, or just before one
        end -= len(_LAST_WORD.findall(name[:end])[0])
    return bool(_SAME_MODEL.fullmatch(name, end))


def _aliases(rule: "MatchLogic") -> Iterator[str]:
    """List the whole names that a rule accepts."""
    if alias := getattr(rule, "equals", None):
        yield alias.lower()
    for each in getattr(rule, "or_", ()):
        yield from _aliases(each)
