"""Find the `gh` command with which an agent posted a reply, and the calls that it took to find that."""

from collections import Counter
from collections.abc import Sequence
from statistics import mode

from msgspec import Struct

from ingest.actions.act import TOOL_LIST
from ingest.lazy import lazy
from ingest.trace import Outcome
from insights.replay.bills import Bill
from insights.timeline.timeline import Timeline

_GH = lazy(r"\bgh (?:api|discussion|issue)\b")
_COMMENT = lazy(r"\bgh (?:discussion|issue) comment\b")
# With variables, it holds no run's values.
_MUTATION = lazy(r"mutation\s*\(\s*\$[^'\"`{]{1,200}\{\s*(\w+)[^'\"`]{1,300}\}")
_VARIABLE = lazy(r"\$(\w+)\s*:")
# A last paragraph of one line, before the quote or the word that ends the text.
_CLOSING = lazy(r"\n\n([^\n'\"`]{20,160})(?:['\"]|\n[A-Z]+)(?:\s|$)")
_WAYS = 2  # to keep: one, and another in case an older `gh` lacks it
_FEWEST_SEARCHES = 2  # runs that had to look for the way. Otherwise agents know it


class Post(Struct, frozen=True, array_like=True):
    name: str  # of the subcommand or the mutation
    command: str  # with its values left open
    closing: str  # the line that the text ended with
    # The model calls before it that listed tools, asked `gh` for help or for an id, or failed.
    searches: int
    search_usd: float


class Recipe(Struct, frozen=True):
    """How several runs posted. A subcommand comes first, since a mutation needs an id looked up."""

    name: str  # of the first command
    commands: tuple[str, ...]
    closing: str
    searched: int  # runs


def post_in(timeline: Timeline, bill: Bill, first_step: int, last_step: int) -> Post | None:
    searches = set[int]()
    for index in range(first_step, last_step + 1):
        step, command, call = timeline.steps[index], timeline.acts[index].command, timeline.call_of[index]
        if call is None or not (_GH.search(command) or step.tool == TOOL_LIST):
            continue
        failed = step.outcome in (Outcome.ERROR, Outcome.DECLINED) or '"errors"' in (step.result or "")
        if not failed and "--help" not in command and (way := _way_of(command)):
            closing = _CLOSING.search(command)
            usd = sum(bill.lines[each].usd for each in searches - {call})
            return Post(*way, closing[1] if closing else "", len(searches - {call}), usd)
        if failed or not command or "--help" in command or "graphql" in command:
            searches.add(call)
    return None


def _way_of(command: str) -> tuple[str, str] | None:
    if found := _COMMENT.search(command):
        return found[0], f"{found[0]} <number> --body-file <file>"
    if found := _MUTATION.search(command):
        values = "".join(f" -f {name}=<{name}>" for name in _VARIABLE.findall(found[0]))
        return found[1], f"gh api graphql -f query='{' '.join(found[0].split())}'{values}"
    return None


def recipe_of(posts: Sequence[Post], min_runs: int) -> Recipe | None:
    """Sum up one post of each run. A closing line stays only if most of them had it."""
    names = [name for name, count in Counter(post.name for post in posts).most_common() if count >= min_runs]
    searched = sum(post.searches > 0 for post in posts)
    if not names or searched < _FEWEST_SEARCHES:
        return None
    names.sort(key=lambda name: not _COMMENT.match(name))
    commands = tuple(mode(post.command for post in posts if post.name == name) for name in names[:_WAYS])
    [(closing, count)] = Counter(post.closing for post in posts).most_common(1)
    return Recipe(names[0], commands, closing if 2 * count > len(posts) else "", searched)
