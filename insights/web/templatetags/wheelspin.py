"""What every page uses. Text from a trace goes through `visible` or `prose`, and is never marked safe."""

import html
import re
from datetime import datetime
from functools import cache
from itertools import groupby
from typing import NamedTuple

from django import template
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.utils import dateformat, timezone
from django.utils.html import format_html
from django.utils.http import urlencode
from django.utils.safestring import SafeString

from insights.text import amounts
from insights.text.phrases import plural
from insights.timeline.masking import uncoloured

register = template.Library()
register.filter("money", amounts.money)
register.filter("rate", amounts.rate)
register.filter("tokens", amounts.tokens)
register.filter("amount", amounts.amount)
register.filter("share", amounts.share)

_PAGES = ("Insights", "Spend", "Runs", "Patterns", "Report", "Guard", "Imports")
_CARRIED = ("period", "since", "until", "project", "agent")  # the filters that mean the same on every page
# Control characters, and those that turn the direction of the text after them.
_UNSEEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_CODE = re.compile(r"`([^`\n]+)`")


class Link(NamedTuple):
    name: str
    url: str
    current: bool


@register.filter
def visible(text: object, limit: int | None = None) -> str:
    """Strip terminal colours, mark each hidden character, and cut at `limit`."""
    whole = str(text)
    cut = whole if limit is None or len(whole) <= limit else f"{whole[:limit]}…"
    return _UNSEEN.sub("\ufffd", uncoloured(cut))


@register.filter
def prose(text: str) -> SafeString:
    """Render plain text in which backticks mark code."""
    return SafeString(_CODE.sub(lambda code: f"<code>{code[1]}</code>", html.escape(visible(text))))


@register.filter
def money_range(saving: tuple[float, float]) -> str:
    return amounts.money_range(*saving)


@register.filter
def number(count: int) -> str:
    return f"{count:,}"


@register.filter
def counted(count: int, noun: str) -> str:
    """Write a count with its noun: `3|counted:"run"`, or `3|counted:"person,people"`."""
    return plural(count, *noun.split(","))


@register.filter
def percent(share: float) -> str:
    """Write a share as a percentage. Rounding never makes it none or all."""
    return "<1%" if 0 < share <= 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:,.0%}"


@register.filter
def stretches(steps: list[str]) -> list[tuple[str, int]]:
    """Pair each step with how many times it comes in a row."""
    return [(step, len(list(same))) for step, same in groupby(steps)]


@register.filter
def status_name(status: str) -> str:
    return "Came back" if status == "regressed" else status.replace("-", " ").capitalize()


# A report can have a thousand of these two marks, which come in a few sorts. So each sort is rendered once.
@register.filter
@cache
def status_mark(status: str, experimental: bool) -> SafeString:
    return render_to_string("parts/status.html", {"status": status, "experimental": experimental})


@register.filter
@cache
def severity_mark(severity: str) -> SafeString:
    return render_to_string("parts/severity.html", {"severity": severity})


@register.filter
def change(share: float) -> str:
    return f"{'↑' if share > 0 else '↓'} {percent(abs(share))}" if round(share, 2) else "No change"


@register.filter
def duration(seconds: float | None) -> str:
    if seconds is None:
        return "not recorded"
    for size, unit in ((86400, "d"), (3600, "h"), (60, "min"), (1, "s")):
        if seconds >= size:
            return f"{seconds / size:.{1 if seconds < 10 * size else 0}f} {unit}"
    return "<1 ms" if 0 < seconds < 0.001 else f"{seconds * 1000:.0f} ms"


@register.filter
def milliseconds(count: float) -> str:
    return duration(count / 1000)


@register.filter
def step_url(run_id: int, number: int) -> str:
    return f"/runs/{run_id}/?step={number}#step-{number}"


@register.filter
def when(moment: datetime | None) -> str:
    """Show the day, with the exact time on hover."""
    if moment is None:
        return "no time recorded"
    local = timezone.localtime(moment)
    day = dateformat.format(local, "j M" if local.year == timezone.localdate().year else "j M Y")
    exact = dateformat.format(local, "j M Y, H:i T")
    return format_html('<time datetime="{}" title="{}">{}</time>', local.isoformat(), exact, day)


@register.filter
def carried(request: HttpRequest | None) -> str:
    """Give the query that keeps the period, project and agent on a link."""
    query = {name: value for name in _CARRIED if request and (value := request.GET.get(name))}
    return f"?{urlencode(query)}" if query else ""


@register.filter
def section(request: HttpRequest | None) -> str:
    return request.path.split("/")[1] or "insights" if request else ""


@register.filter
def navigation(request: HttpRequest | None) -> list[Link]:
    return [
        Link(
            name,
            ("/" if name == "Insights" else f"/{name.lower()}/") + carried(request),
            name.lower() == section(request),
        )
        for name in _PAGES
    ]
