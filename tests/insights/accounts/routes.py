"""Every route of the site, found from the URL configuration so that a new one cannot be missed."""

import re
from typing import NamedTuple

from django.urls import URLResolver, get_resolver

from insights.accounts.access import rule_of

_PARAMETER = re.compile(r"<(?:\w+:)?\w+>")


class Route(NamedTuple):
    pattern: str
    view: object

    @property
    def rule(self):
        return rule_of(self.view)

    def path(self, *values):
        """With these values for its parameters, and the last of them for any more."""
        values = list(values)
        return _PARAMETER.sub(lambda _: str(values.pop(0) if len(values) > 1 else values[0]), self.pattern)


def routes(patterns=None, prefix="/"):
    for each in get_resolver().url_patterns if patterns is None else patterns:
        if isinstance(each, URLResolver):
            yield from routes(each.url_patterns, prefix + str(each.pattern))
        else:
            yield Route(prefix + str(each.pattern), each.callback)
