"""How long a provider keeps a cached prompt that is not used.

The hook imports this, so it does without `typing`.
"""

from ingest.lazy import lazy

FIVE_MINUTES, HOUR = 300, 3600  # the lifetimes that a cache is sold with, in seconds
HALF_HOUR = 1800
DAY = 24 * HOUR

# The open-weight `gpt-oss` is served by others.
_OPENAI = lazy(r"(?<![a-z])(?:gpt-(?!oss)(?:(\d+)(?:\.(\d+))?)?|o[134](?![\da-z])|codex)")
# From this model on OpenAI promises half an hour. Earlier ones may keep a prompt for up to a day.
_PROMISING_GPT = (5, 6)


class Lifetime:
    """Seconds after which the cache may have expired, and after which it is taken to have."""

    def __init__(self, least: int, most: int) -> None:
        self.least, self.most = least, most


def is_openais(model: str) -> bool:
    return bool(_OPENAI.search(model.lower()))


def lifetime_of(model: str, wrote_for_an_hour: bool) -> Lifetime:
    """Give the lifetime for a model. Where none is known it is the shortest that any provider has."""
    if wrote_for_an_hour:
        return Lifetime(HOUR, HOUR)
    if not (found := _OPENAI.search(model.lower())):
        return Lifetime(FIVE_MINUTES, FIVE_MINUTES)
    version = int(found[1] or 0), int(found[2] or 0)
    return Lifetime(HALF_HOUR, HALF_HOUR if version >= _PROMISING_GPT else DAY)
