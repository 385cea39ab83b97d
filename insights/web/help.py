"""Help pages. A detector's page is its docstring, its thresholds and the severity rule."""

from typing import Any, NamedTuple

import msgspec
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe
from markdown_it import MarkdownIt

from insights.accounts.access import Need, needs
from insights.accounts.examples import server_url
from insights.detectors.base import Detector, Theme
from insights.detectors.registry import DETECTORS
from insights.pipeline import severity

_SEVERITY_RULE = {
    "floors": severity.FLOORS.items(),
    "runs": severity.RUNS_THAT_COUNT,
    "usd_per_million": severity.USD_PER_TOKEN * 1e6,
    "cost_weight": severity.COST_WEIGHT,
}


class Topic(NamedTuple):
    detector: Detector[Any, Any]
    summary: str
    markdown: str


class Threshold(NamedTuple):
    name: str
    default: object
    meaning: str


@needs(Need.READ)
@require_safe
def help_index(request: HttpRequest) -> HttpResponse:
    topics = [_topic(each) for theme in Theme for each in DETECTORS.values() if each.theme is theme]
    context = {"topics": topics, "rule": _SEVERITY_RULE, "server": server_url(request)}
    return render(request, "help/index.html", context)


@needs(Need.READ)
@require_safe
def help_page(request: HttpRequest, kind: str) -> HttpResponse:
    if kind not in DETECTORS:
        raise Http404
    topic = _topic(DETECTORS[kind])
    context = {
        "topic": topic,
        "html": MarkdownIt("js-default").render(topic.markdown),
        "thresholds": _thresholds(topic.detector),
        "rule": _SEVERITY_RULE,
    }
    return render(request, "help/detector.html", context)


def _topic(detector: Detector[Any, Any]) -> Topic:
    summary, _, markdown = (detector.doc or "").partition("\n\n")
    return Topic(detector, " ".join(summary.split()), markdown)


def _thresholds(detector: Detector[Any, Any]) -> list[Threshold]:
    _, schemas = msgspec.json.schema_components([detector.thresholds])
    fields = schemas[detector.thresholds.__name__]["properties"]
    return [Threshold(name, field["default"], field["description"]) for name, field in fields.items()]
