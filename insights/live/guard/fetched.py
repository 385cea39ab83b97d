"""Check the knowledge that a server has sent, which is trusted no more than a trace."""

import msgspec

from ingest.redact import redact_text
from insights.live.guard.copies import Knowledge
from insights.live.guard.kinds import DETECTORS
from insights.live.guard.rules import thresholds_of

# Of a way out. Both are more than the hook quotes.
_MOST_CALLS = 8
_CALL_LENGTH = 400


def checked(data: bytes) -> Knowledge:
    """Read, redact and cut it. Raises `ValueError` if it has another shape, or a threshold that cannot be."""
    try:
        knowledge = msgspec.json.decode(data, type=Knowledge)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    for project in knowledge["projects"]:
        # A newer release may have kinds that this one lacks.
        project["thresholds"] = {
            kind: own for kind, own in project["thresholds"].items() if kind in DETECTORS
        }
        for kind, own in project["thresholds"].items():
            thresholds_of(DETECTORS[kind], own)
        for rule in project["ignore"]:
            rule["text"] = redact_text(rule["text"])
        for error in project["errors"]:
            calls = [error["worked"], *error["first"]][:_MOST_CALLS]
            error["worked"], *error["first"] = (redact_text(call)[:_CALL_LENGTH] for call in calls)
    return knowledge
