"""How much an insight matters: its dollars times the runs that it is in."""

from insights.models import Severity

RUNS_THAT_COUNT = 5  # beyond these it is plainly recurring, and its dollars speak for themselves
USD_PER_TOKEN = 1e-6  # with no price, or on a free model: about what a mostly cached token costs
COST_WEIGHT = 0.1  # a kind that is charged nothing goes by its cost, most of which was useful work
FLOORS = {Severity.CRITICAL: 100, Severity.HIGH: 10, Severity.MEDIUM: 0.1}
# Recurring does not make a few dollars pressing: a fix would save less than the time that it takes.
LEAST_USD = {Severity.CRITICAL: 30, Severity.HIGH: 6}


def severity_of(runs: int, waste_usd: float, cost_usd: float) -> Severity:
    usd = waste_usd or cost_usd * COST_WEIGHT
    score = usd * min(runs, RUNS_THAT_COUNT)
    reached = (level for level, floor in FLOORS.items() if score >= floor and usd >= LEAST_USD.get(level, 0))
    return next(reached, Severity.LOW)


def dollars(usd: float | None, tokens: int) -> float:
    return usd or tokens * USD_PER_TOKEN
