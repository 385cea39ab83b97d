"""A project's own thresholds and ignore rules, in a form that is quick to load."""

TYPE_CHECKING = False  # `typing` is slow to load
if TYPE_CHECKING:
    from collections.abc import Sequence

    from insights.live.guard.copies import IgnoreRule


class Tuning:
    """`thresholds` has, by kind and name, those that are not the default."""

    def __init__(
        self, thresholds: dict[str, dict[str, float]], ignore: "list[IgnoreRule] | None" = None
    ) -> None:
        self.thresholds = thresholds
        self.ignore = ignore or []

    def at_most(self, default: int, kind: str, *names: str) -> int:
        """Give the lowest of a default and these thresholds. A quick test need not heed a higher one."""
        own = self.thresholds.get(kind, {})
        return int(min(default, *(own.get(name, default) for name in names)))

    def ignores(self, kind: str, mentions: "Sequence[str]") -> bool:
        return any(hides(rule, kind, mentions) for rule in self.ignore)


def hides(rule: "IgnoreRule", kind: str, mentions: "Sequence[str]") -> bool:
    """Tell whether a rule covers a finding that mentions these texts. The store asks this too."""
    from insights.text.whole_words import has_words

    return rule["kind"] in ("", kind) and any(has_words(text, rule["text"]) for text in mentions)


DEFAULTS = Tuning({})
