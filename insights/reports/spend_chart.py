"""The report's chart: spend over time, and the part of it that was wasted."""

from datetime import date

from django.utils import timezone

from insights.accounts.access import Viewer
from insights.queries import daily
from insights.queries.filters import Filter
from insights.reports.charts import Chart, by_day
from insights.text.amounts import money

_EPOCH = date(1970, 1, 1)


def spend_chart(chosen: Filter, viewer: Viewer) -> Chart | None:
    """Chart spend and waste by day. None where nothing has both a date and a price."""
    spend, waste = daily.spend(chosen, viewer), daily.waste(chosen, viewer, "waste_usd")
    rest = {day: max(0.0, dollars - waste.get(day, 0)) for day, dollars in spend.items()}
    # A period may reach to either end of the calendar, where there is nothing to draw.
    since = chosen.since and max(chosen.since, _EPOCH)
    until = chosen.until and min(chosen.until, max([timezone.localdate(), *spend]))
    return by_day("Spend", {"Waste": waste, "Other spend": rest}, money, since, until)
