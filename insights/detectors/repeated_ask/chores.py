"""Requests that most software teams make, in wordings too unlike for a comparison of letters to join."""

from typing import NamedTuple

from ingest.lazy import lazy

# A longer request says something of its own, and is grouped by its wording.
MOST_WORDS = 24


class Chore(NamedTuple):
    name: str  # what is asked for. It is the insight's subject
    patterns: tuple[str, ...]  # a request must hold any one, in the words of `_words`
    skill: str  # the name of the skill that is made for it
    hints: frozenset[str]  # words in the names of skills that may be for it
    # How to do it without the conversation. It has none if it needs that, or begins it.
    steps: tuple[str, ...] = ()
    posts: bool = False  # it ends in a comment


_NEAR = r"(?: \S+){0,4} "
_REVIEWER = "(?:pr|review|reviewers?|copilot|bugbot|coderabbit|greptile|unresolved|outstanding)"
_REMARKS = "(?:comments?|feedback|threads)"
_CHECKS = "(?:ci|checks|pr|pipeline|workflow|lint|linting|linter|build)"
_FAIL = "(?:fail|fails|failed|failing|failures?|red)"

CHORES = (
    Chore(
        "address review feedback",
        (
            rf"{_REVIEWER} {_REMARKS}",
            rf"{_REMARKS} (?:on|in|from) (?:(?:the|this|our|my) )?{_REVIEWER}",
            rf"(?:address|respond to|resolve){_NEAR}feedback",
        ),
        "address-review",
        frozenset({"review", "comments", "feedback"}),
        (
            "Find the pull request: the one that the user names, or else that of this branch.",
            "Fetch every unresolved review thread and comment, from bots too, through all pages.",
            "Check each against the code as it is now. Fix what is right, and note why the rest is not.",
            "Run the checks that the changes touch.",
            "Draft a reply to each thread: what was fixed, or why not.",
        ),
    ),
    Chore(
        "resolve merge conflicts",
        (r"(?:merge|rebase) conflicts?", r"conflicts (?:with|against|from) (?:main|master|origin|upstream)"),
        "resolve-conflicts",
        frozenset({"conflict", "conflicts", "rebase"}),
        (
            "Find the branch that this one is to be merged into, which may not be the default one. Fetch it.",
            "Merge it or rebase on it, as this branch's history does. Finish one that is already under way.",
            "In each conflict, read the commits of both sides, and keep what both meant to do.",
            "Build and run the tests before you commit.",
        ),
    ),
    Chore(
        "fix failing checks",
        (rf"{_CHECKS}{_NEAR}{_FAIL}", rf"{_FAIL}{_NEAR}{_CHECKS}"),
        "fix-checks",
        frozenset({"ci", "checks"}),
        (
            "List the failing checks of the run or pull request that the user names, or else of this branch.",
            "Read only the logs of the steps that failed, and find the first error in each.",
            "Say whether the change caused it, or whether it also fails on the base branch.",
            "If the change did, reproduce it here, fix its cause, and run that check again.",
        ),
    ),
    Chore(
        "review this branch",
        (
            r"(?:review|reviewing) (?:(?:the|this|my|our) )?(?:local |current )?branch",
            rf"(?:review|reviewing){_NEAR}(?:changes?|code){_NEAR}branch",
        ),
        "review-branch",
        frozenset({"review", "reviewer"}),
        (
            "Find the branch that this one is to be merged into, and read the whole difference from it.",
            "Look for wrong behaviour, unhandled errors, missing tests and code that exists already.",
            "Check each suspicion against the code around it, and drop what does not hold.",
            "Report the rest, worst first, each with its file and line. Change nothing unless asked.",
        ),
    ),
    Chore(
        "reply to an issue or discussion",
        (r"(?:reply|respond) (?:to|on|in) (?:(?:the|that|this) )?(?:discussion|issue|thread|linked_report)",),
        "post-reply",
        frozenset({"reply", "respond"}),
        posts=True,
    ),
    Chore(
        "look into an issue or discussion",
        (
            "(?:investigate|triage|look into|explain|thoughts on|whats happening here|whats the deal with) "
            "(?:this )?linked_report",
        ),
        "triage",
        frozenset({"triage", "investigate"}),
    ),
)
BY_NAME = {chore.name: chore for chore in CHORES}

_PATTERNS = [(chore, lazy(rf"\b(?:{'|'.join(chore.patterns)})\b")) for chore in CHORES]
_SYNONYMS = (
    (lazy(r"https?://\S{1,200}/(?:issues|discussions)/\d\S*"), "linked_report"),
    (lazy(r"https?://\S{1,200}/(?:actions|pipelines|jobs)/\S*"), "ci"),
    (
        lazy(r"https?://\S{1,200}/(?:pull|merge_requests)/\d\S*|\b(?:pull|merge) requests?|\b(?:prs|mr)\b"),
        "pr",
    ),
)
_WORD = lazy(r"\w+")


def chores_in(request: str) -> list[Chore]:
    """List the chores that a short request asks for, in the order of `CHORES`."""
    if len(request.split(maxsplit=MOST_WORDS)) > MOST_WORDS:
        return []
    words = _words(request)
    return [chore for chore, pattern in _PATTERNS if pattern.search(words)]


def _words(request: str) -> str:
    """Give a request's words in lower case, with one word for each sort of link."""
    text = request.casefold().replace("'", "").replace("’", "")
    for pattern, word in _SYNONYMS:
        text = pattern.sub(word, text)
    return " ".join(_WORD.findall(text))
