"""What an agent starts with before anything is added to it, and which models count tokens alike."""

from ingest.lazy import lazy

# The upper end of what real runs with few tools and instructions start with.
_PLAIN = {
    "claude-code": 20_000,
    "codex": 14_000,
    "copilot-cli": 15_000,
    "gemini-cli": 13_000,
    "opencode": 14_000,
    "pi": 7_000,
}
_NEWER_CLAUDE = "claude from 4.7"
_NEWER_CLAUDE_COUNTS = (
    1.5  # the same install that starts at 20,000 on Sonnet 4.6 starts at 30,000 on Opus 4.7
)
_OLDER_CLAUDE = lazy(r"claude-(?:[a-z]+-)?(?:[23]|4(?![-.](?:[7-9]|\d\d)(?!\d)))(?!\d)")
_FAMILY = lazy(r"[a-z]*")


def tokenizer_of(model: str) -> str:
    """Name the family of models that count tokens as this one does."""
    name = model.lower().rpartition("/")[2]
    if "claude" in name:
        return "claude" if _OLDER_CLAUDE.search(name) else _NEWER_CLAUDE
    return _FAMILY.findall(name)[0] or name


def plain_size(agent: str, tokenizer: str) -> int:
    """Give the prefix of a plain install, or 0 for an agent of which that is not known."""
    return round(_PLAIN.get(agent, 0) * (_NEWER_CLAUDE_COUNTS if tokenizer == _NEWER_CLAUDE else 1))
