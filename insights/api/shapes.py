"""The report's records, as the schema describes them."""

from datetime import datetime
from typing import NotRequired, TypedDict

from insights.models import Severity, Status
from insights.queries.plans import SavingRange
from insights.queries.report import Citation


class InsightRecord(TypedDict):
    id: str
    kind: str
    theme: str
    severity: Severity
    status: Status
    experimental: bool
    owner: str | None
    title: str
    body: str
    suggestion: str
    project: str
    runs: int
    occurrences: int
    cost_usd: float | None
    waste_usd: float | None
    waste_tokens: int
    saving: SavingRange | None
    assumed_price: bool
    first_seen: datetime | None
    last_seen: datetime | None
    evidence: list[Citation]
    steps: NotRequired[list[str]]
    wall_seconds: NotRequired[float | None]
    ask: NotRequired[str | None]
    method: NotRequired[str]
    rerun: NotRequired[bool]
