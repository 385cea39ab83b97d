"""Days, weeks and periods, the same in pages, reports, notices and commands."""

import calendar
from datetime import date, timedelta

from insights.text.phrases import plural

# A time stands for its day.
TIME_FORMATS = [f"%Y-%m-%dT%H:%M:%S{end}" for end in ("", "%z", ".%f", ".%f%z")]
DAY_FORMATS = ["%Y-%m-%d", *TIME_FORMATS]


def monday_of(day: date) -> date:
    return day - timedelta(days=day.weekday())


def sunday_of(day: date) -> date:
    return day + timedelta(days=6 - day.weekday())


def last_of_month(day: date) -> date:
    return day.replace(day=calendar.monthrange(day.year, day.month)[1])


def day_in_words(day: date) -> str:
    return f"{day.day} {day:%b %Y}"


def period_in_words(since: date | None, until: date | None) -> str:
    first, last = (day and day_in_words(day) for day in (since, until))
    if first and last:
        return f"{first} to {last}"
    return f"Since {first}" if first else f"Until {last}" if last else "All time"


def left_out_notes(runs: int) -> list[str]:
    """Say that a period leaves out so many runs, if any."""
    if not runs:
        return []
    them = "it" if runs == 1 else "them"
    return [f"{plural(runs, 'run has', 'runs have')} no times, so this period leaves {them} out."]
