"""Find calls that are the same but for a number that the agent gives to the call itself: "attempt 4"."""

import re
from collections import defaultdict
from collections.abc import Sequence

from ingest.actions import Act, Action
from ingest.lazy import lazy
from ingest.trace import Step
from insights.timeline.counters import FEWEST_UNNAMED
from insights.timeline.cues import mentions
from insights.timeline.process_numbers import Named, Renumbered
from insights.timeline.words import LONGEST

# A flag such as `--attempt 2` and a name such as `try_2.py` choose a target, so neither matches.
_NUMBERED = lazy(
    r"(?<![\w/-])(attempt|retry|try|nonce|nocache|cache_?bust(?:er)?|idempotency[_-]?key"
    r"|(?:request|correlation|trace|client_?(?:msg|message))_?id)(?:_?(?:count|number|no))?"
    r"""['"]?[:= ] ?['"#]?([\w-]{0,40}\d[\w-]{0,40})""",
    re.IGNORECASE,
)
_CUES = ("attempt", "try", "nonce", "cache", "idempotency", "request", "correlation", "trace", "client")


def self_numbered(steps: Sequence[Step], acts: Sequence[Act], named: Named) -> dict[int, Renumbered]:
    groups: dict[tuple[str, ...], dict[int, str]] = defaultdict(dict)
    for i, (step, act) in enumerate(zip(steps, acts, strict=True)):
        if not act.signature or not (act.command or act.action is Action.CALL):
            continue
        text = act.command or f"{step.tool} {step.arguments}"
        found = _NUMBERED.search(text) if len(text) <= LONGEST and mentions(text, _CUES) else None
        # To `approve_request`, a request's id is the target.
        if found and found[1].lower().removesuffix("id").rstrip("_") not in step.tool.lower():
            groups[text[: found.start(2)], text[found.end(2) :]][i] = found[2]
    return {
        i: Renumbered(number, repr(form))
        for form, numbers in groups.items()
        if len(set(numbers.values())) >= FEWEST_UNNAMED
        and (_counts(form[0]) or not named.holds_last(numbers))
        for i, number in numbers.items()
    }


def _counts(before: str) -> bool:
    """Whether the number is a count of tries. An id that was handed to the agent names a target."""
    return not re.search(r"(?i)id\W*$", before[-8:])
