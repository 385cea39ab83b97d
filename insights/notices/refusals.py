"""Why a notice did not arrive, in words that hold no password and no webhook's address."""

from collections.abc import Sequence
from typing import NamedTuple


class Refusal(NamedTuple):
    why: str
    is_final: bool = False  # the receiver said that trying again will not help
    to: Sequence[str] = ()  # the e-mail addresses that lack the notice for this reason


class Undelivered(Exception):
    """Some receivers lack the notice. Any address that no refusal names has it."""

    def __init__(self, *refusals: Refusal) -> None:
        super().__init__("; ".join(each.why for each in refusals))
        self.refusals = refusals
