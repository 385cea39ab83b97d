"""An insight's waste, item by item."""

from typing import TypedDict

from django.db.models import QuerySet

from insights.ledger.ledger import Item, usd
from insights.models import Finding


class ReceiptLine(TypedDict):
    item: Item
    tokens: int
    usd: float | None


def receipt_of(findings: QuerySet[Finding]) -> list[ReceiptLine]:
    receipts = list(findings.values_list("receipt", flat=True))
    lines = []
    for item in Item:
        if amounts := [receipt[item] for receipt in receipts if item in receipt]:
            priced = [dollars for _, dollars in amounts if dollars is not None]
            tokens = sum(tokens for tokens, _ in amounts)
            lines.append(ReceiptLine(item=item, tokens=tokens, usd=usd(sum(priced)) if priced else None))
    return lines
