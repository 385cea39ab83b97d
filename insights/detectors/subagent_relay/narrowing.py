"""Tell a task that is narrowed down as it is handed on from one that is only reworded."""

from collections.abc import Set

from ingest.lazy import lazy
from insights.timeline.briefs import share_kept, terms

# Rewordings keep this share of what the task is about, however many follow one another.
_KEPT = 0.5
# And this share, if they also point to a file or a function.
_KEPT_WITH_NAME = 0.7
# A summary of a long brief keeps less, but takes this share of its terms from there.
_SUMMARISED = 0.7
# Three or more single words, as in "api, web and worker".
_LIST = lazy(r"(?<![\w/.-])[\w/.-]++(?>, (?!and |or )[\w/.-]++)++,? (?:and|or) [\w/.-]++")
_CODE_NAME = lazy(r"\b[^\W_]{2,}+(?:[_./][^\W_]{2,}+)+|\b[a-z]++[A-Z]\w+")


def is_other_task(first: Set[str], last: Set[str], names_code: bool) -> bool:
    """Whether a chain's last brief has left most of its first behind, for things of its own."""
    kept = _KEPT_WITH_NAME if names_code else _KEPT
    return share_kept(first, last) < kept and share_kept(last, first) < _SUMMARISED


def names_new_code(got: str, gave: str) -> bool:
    """Whether a brief names a file or a function that the one before it did not."""
    return not set(_CODE_NAME.findall(gave)) <= set(_CODE_NAME.findall(got))


def picks_from_list(got: str, gave: str) -> bool:
    """Whether a brief keeps only some of the things that the one before it listed."""
    if _LIST.search(gave):
        return False
    kept = terms(gave)
    return any(0 < share_kept(terms(listed), kept) < 1 for listed in _LIST.findall(got))
