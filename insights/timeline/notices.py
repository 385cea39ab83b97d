"""Who is behind a prompt: someone in charge, a stop hook or the harness."""

import re
from collections.abc import Iterator, Sequence

from ingest.lazy import lazy
from ingest.trace import Author, Kind, Step
from ingest.trace.unknown import holds_unknown
from insights.timeline.resending import is_long, is_resent
from insights.timeline.tasks import name_words

# A built-in command, a shell escape or an interrupt: the harness logs it, but a person did it.
_BY_HAND = lazy(
    r"/[a-z][\w:-]*(?:\s|$)|! |\[(?:request )?interrupted"
    r"|<(?:turn_aborted|user_shell_command|bash-|local-command)",
    re.IGNORECASE,
)
# Claude Code then names the hook's command, or the goal's condition, in square brackets.
_STOP_HOOK = lazy(
    r"(?:<[\w-]{1,40}>\s*|\[)?(?:(?:subagent ?)?stop|after ?agent|teammate ?idle) hook\b"
    r"(?: feedback:\s*(?:\[(.{1,400}?)\]:)?)?|<hook_prompt\b",
    re.IGNORECASE,
)
# What a harness puts around the words themselves.
_WRAPPING = lazy(
    r"\A(?:<[^<>]{1,200}>\s*)*(?:\[?\w+ hook (?:feedback|blocking error)[]:]+\s*(?:\[.{1,400}?\]:)?)?"
    r"|</[\w-]{1,40}>"
)
# No person begins so, whoever the log says wrote it.
_HOOK_OPENINGS = ("Stop hook feedback:", "<hook_prompt")
_URGES = lazy(
    r"\b(?:continu(?:e|ation)|go on|carry on|keep (?:going|working)|resume|proceed|try again|retry|remains?"
    r"|(?:do not|don't|cannot) stop|not (?:yet )?(?:finished|done|complete|met)|unfinished|incomplete"
    r"|goal|objective|must|remember to|(?:use|call) (?:a|the) (?:tool|function)"
    r"|empty (?:reply|response|message)|(?:reply|response|message) was empty"
    r"|no (?:tool|function) call)\b|继续|続け|계속",
    re.IGNORECASE,
)
# That something has happened, as against "until it is completed" or "has not finished".
_REPORTS = lazy(
    r"\A<[\w-]{0,40}(?:notification|message|channel)"
    r"|(?<!\bis )(?<!\bare )(?<!\bbe )(?<!not )(?<!n't )(?<!yet )"
    r"\b(?:finished|completed|passed|failed|exited)\b",
    re.IGNORECASE,
)
# A notice says at its start what it is about. Further down it may quote anything.
_OPENING = 200
# In the name of a tool with which an agent ends its turn.
_ENDING_WORDS = frozenset({"finish", "submit", "complete", "completion", "done", "final"})


def is_notice(step: Step) -> bool:
    """Whether a step is a prompt that the harness wrote."""
    return step.author is Author.HARNESS or (
        step.kind is Kind.PROMPT and step.text.startswith(_HOOK_OPENINGS)
    )


def is_by_hand(step: Step) -> bool:
    """Whether a step is a prompt that shows someone in charge at work: a person, or a subagent's parent."""
    return step.kind is Kind.PROMPT and (not is_notice(step) or bool(_BY_HAND.match(step.text)))


def requests(steps: Sequence[Step]) -> Iterator[int]:
    """Find the prompts of whoever is in charge, less those that a program sends again in their name."""
    latest, sendings = None, 0
    before = None  # the latest step that is no prompt
    for i, step in enumerate(steps):
        if step.kind is not Kind.PROMPT:
            before = step
        elif is_by_hand(step):
            sendings = sendings + 1 if step.text == latest and not holds_unknown(step.text) else 1
            answered = before is not None and (before.kind is Kind.REPLY or is_last_call(before))
            if is_notice(step) or not is_resent(step.text, sendings, gap(steps[i - 1], step), answered):
                yield i
            latest, before = step.text, None


def gap(earlier: Step, later: Step) -> float | None:
    """Measure the seconds from the end of one step to the start of another."""
    return None if earlier.at is None or later.at is None else later.at - earlier.at - (earlier.seconds or 0)


def is_last_call(step: Step) -> bool:
    """Whether a step is a call with which the agent ends its turn."""
    return step.kind is Kind.TOOL and not _ENDING_WORDS.isdisjoint(name_words(step.tool))


def stop_hook_in(step: Step) -> str | None:
    """Name the stop hook that wrote a prompt. Empty if the hook is unnamed, and None if no hook wrote it."""
    found = _STOP_HOOK.match(step.text) if is_notice(step) else None
    return (found[1] or "") if found else None


def unwrapped(text: str) -> str:
    """Take a notice's words out of their tags and heading."""
    return _WRAPPING.sub("", text).strip()


def urges(text: str) -> bool:
    """Whether a prompt tells the agent to go on."""
    return bool(_URGES.search(text, 0, _OPENING))


def reads_as_nudge(text: str) -> bool:
    """Whether a prompt urges the agent on in more words than a person would type again."""
    return urges(text) and is_long(text)


def reports(text: str) -> bool:
    """Whether a prompt tells the agent that something has happened."""
    return bool(_REPORTS.search(text, 0, _OPENING))
