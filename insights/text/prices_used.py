"""Say which prices some dollars are at, in the same words everywhere."""

from typing import NamedTuple

from insights.text.phrases import clip, plural

_MODELS_NAMED = 2  # more would crowd a footnote
_NAME_WIDTH = 40


class PricesUsed(NamedTuple):
    """Where the prices of some model calls came from. With no priced call, it is the list."""

    own: tuple[str, ...] = ()  # the models that have the user's own price
    recorded: bool = False  # other calls have the cost that their log records
    listed: bool = True  # other calls have their list price

    @property
    def words(self) -> str:
        """Name them, to follow "at"."""
        others = [
            name
            for name, is_used in (
                ("list prices", self.listed),
                ("the costs that the logs record", self.recorded),
            )
            if is_used
        ]
        if not others:
            return "your own prices"
        if not self.own:
            return " and ".join(others)
        named = " and ".join(clip(model, _NAME_WIDTH) for model in self.own)
        models = named if len(self.own) <= _MODELS_NAMED else plural(len(self.own), "model")
        return f"your own prices for {models}, and {' and '.join(others)} for the rest"

    @property
    def sentence(self) -> str:
        return f"Dollars are {self.words}{'' if self.own else ', which a subscription may not charge'}."
