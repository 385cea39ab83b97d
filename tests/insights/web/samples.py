"""Runs that each raise a known insight, and a page's text, for the tests of pages."""

import html
import re
import time

from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.builder import RunBuilder

HOSTILE = (
    "<script>alert(1)</script><img src=x onerror=alert(1)> ![x](http://127.0.0.1:9/x.png) "
    "[x](javascript:alert(1)) \x1b[31mred\x1b]0;title\x07 \u202eשלום עולם"
)


def days_ago(days):
    """At noon, so that no run crosses midnight."""
    return (time.time() // 86400 - days + 0.5) * 86400


def error_loop(command="make deploy", days=1, tries=6, result="fatal: no route to the vault", **fields):
    """Of medium severity, whatever the number of tries."""
    run = RunBuilder(at=days_ago(days), **fields).prompt("ok")
    run.fresh = 40_000
    for _ in range(tries):
        run.bash(command, result, exit_code=1)
    return run


def small_loop(command="make lint", **fields):
    """Of low severity."""
    run = RunBuilder(at=days_ago(1), **fields).prompt("ok").reply("Looking.")
    return run.repeat(3, command, "fatal: the linter has no settings", exit_code=1)


def release(number):
    """Three of these are a routine, and a repeated ask."""
    run = RunBuilder(at=days_ago(number + 1)).prompt(f"Please cut release 1.{number} of the shop and push it")
    for command in (f"npm version 1.{number}.0", "npm run build", f"git tag v1.{number}", "git push --tags"):
        run.bash(command, f"done {command}")
    return run


def without_times(builder):
    for each in (*builder.run.steps, *builder.run.calls):
        each.at = None
    return builder


def text_of(response):
    return re.sub(r"\s+", " ", html.unescape(re.sub("<[^>]*>", " ", response.text)))


def markup_of(response):
    """Return a page's HTML without the line breaks that the formatter puts in tags and text."""
    return re.sub(r"\s+", " ", response.text).replace(" >", ">")


def queries(client, url):
    with CaptureQueriesContext(connection) as captured:
        assert client.get(url).status_code == 200
    return len(captured)
