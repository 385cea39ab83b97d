"""An insight's waste, item by item."""

from typing import TypedDict

from insights.accounts.access import Viewer
from insights.ledger.ledger import Item, usd
from insights.queries import visible
from insights.queries.filters import Filter


class ReceiptLine(TypedDict):
    item: Item
    tokens: int
    usd: float | None


def receipt_of(chosen: Filter, viewer: Viewer) -> list[ReceiptLine]:
    """Sum the findings' receipts by item. Dollars are null where no finding has a price."""
    receipts = list(visible.findings(chosen, viewer).values_list("receipt", flat=True))
    lines = []
    for item in Item:
        if amounts := [receipt[item] for receipt in receipts if item in receipt]:
            priced = [dollars for _, dollars in amounts if dollars is not None]
            tokens = sum(tokens for tokens, _ in amounts)
            lines.append(ReceiptLine(item=item, tokens=tokens, usd=usd(sum(priced)) if priced else None))
    return lines
