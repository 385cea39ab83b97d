"""How much an insight matters: its dollars times the runs that it is in."""

from insights.models import Severity

RUNS_THAT_COUNT = 5  # beyond these it is plainly recurring, and its dollars speak for themselves
USD_PER_TOKEN = 1e-6  # with no price, or on a free model: about what a mostly cached token costs
COST_WEIGHT = 0.1  # a kind that is charged nothing goes by its cost, most of which was useful work
FLOORS = {Severity.CRITICAL: 100, Severity.HIGH: 10, Severity.MEDIUM: 0.1}


def severity_of(runs: int, waste_usd: float, cost_usd: float) -> Severity:
    score = (waste_usd or cost_usd * COST_WEIGHT) * min(runs, RUNS_THAT_COUNT)
    return next((level for level, floor in FLOORS.items() if score >= floor), Severity.LOW)


def dollars(usd: float | None, tokens: int) -> float:
    return usd or tokens * USD_PER_TOKEN
