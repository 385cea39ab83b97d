"""What a conversation's next call will send, and how long the cache holds it."""

from collections.abc import Sequence

from insights.ledger.lifetimes import HOUR, is_openais, lifetime_of

# A first call that sent more than this went on from an earlier conversation, or had a file pasted in.
_LARGEST_PREFIX = 75_000
# For a log that does not show it. In the public logs, most first calls send from 12,000 to 45,000 tokens.
_USUAL_PREFIX = 30_000


class Usage:
    """What a model call is billed for. `tokens` has the buckets of `ingest.trace.Tokens`, in their order."""

    def __init__(
        self,
        model: str,
        at: float,
        tokens: Sequence[int],
        tier: str = "",
        provider: str = "",
        searches: int = 0,
    ) -> None:
        self.model, self.at, self.tokens = model, at, tokens
        self.tier, self.provider, self.searches = tier, provider, searches

    @property
    def sent(self) -> int:
        return sum(self.tokens[:-1])


class Context:
    """A conversation as its latest call or compaction left it. Its fields are plain JSON values."""

    def __init__(self) -> None:
        self.model = self.tier = self.provider = ""
        self.tokens = 0  # that the next call will send, but for the prompt
        self.cached = 0  # of those, the ones that the cache was given
        self.used_at = 0.0  # when the cache was last used
        self.written_for = ""  # "5m" or "1h", as the latest call that was charged for a write chose
        self.first = 0  # the tokens that the first call sent
        self.is_compacted = False  # since the latest call, so that `tokens` is an estimate

    def called(self, call: Usage) -> None:
        uncached, _, for_minutes, for_an_hour, output = call.tokens
        if not call.sent:
            return
        self.model, self.tier, self.provider = call.model, call.tier, call.provider
        self.tokens, self.used_at, self.is_compacted = call.sent + output, call.at, False
        self.first = self.first or call.sent
        if for_minutes or for_an_hour:
            self.written_for = "1h" if for_an_hour else "5m"
        # Anthropic caches only what it is asked to. Other providers cache all, and do not say so.
        self.cached = call.sent - uncached if self.written_for or self._is_claude() else call.sent

    def compacted(self, summary_tokens: int) -> None:
        self.tokens, self.cached, self.is_compacted = self.prefix() + summary_tokens, 0, True

    def prefix(self) -> int:
        """Estimate what a new conversation's first call would send."""
        return self.first if 0 < self.first <= _LARGEST_PREFIX else _USUAL_PREFIX

    def expires_at(self) -> float | None:
        """Say when the cache expires. None if nothing is cached, or if its lifetime is not known."""
        if self.cached and self.used_at and (self.written_for or self._is_claude() or is_openais(self.model)):
            # OpenAI's older models may keep a prompt for a day, but in the public logs none outlasts an hour.
            return self.used_at + min(lifetime_of(self.model, self.written_for == "1h").most, HOUR)
        return None

    def sending(self, at: float, tokens: int, cached: int = 0) -> Usage:
        """Describe the input of a call like the latest, which finds `cached` of its `tokens` in the cache."""
        buckets = [0, cached, 0, 0, 0]
        written_for = self.written_for or ("5m" if self.cached and self._is_claude() else "")
        buckets[{"": 0, "5m": 2, "1h": 3}[written_for]] = tokens - cached
        return Usage(self.model, at, buckets, self.tier, self.provider)

    def _is_claude(self) -> bool:
        return "claude" in self.model.lower()
