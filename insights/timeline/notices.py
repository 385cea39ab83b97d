"""What the words of a harness's prompt say about who is behind it."""

import re

from ingest.trace import Author, Kind, Step

# A built-in command, a shell escape or an interrupt: the harness logs it, but a person did it.
_BY_HAND = re.compile(
    r"/[a-z][\w:-]*(?:\s|$)|! |\[(?:request )?interrupted"
    r"|<(?:turn_aborted|user_shell_command|bash-|local-command)",
    re.IGNORECASE,
)
# Claude Code then names the hook's command, or the goal's condition, in square brackets.
_STOP_HOOK = re.compile(
    r"(?:<[\w-]{1,40}>\s*)?(?:(?:subagent ?)?stop|after ?agent) hook\b(?: feedback:\s*(?:\[(.{1,400}?)\]:)?)?"
    r"|<hook_prompt\b",
    re.IGNORECASE,
)
# No person begins so, whoever the log says wrote it.
_HOOK_OPENINGS = ("Stop hook feedback:", "<hook_prompt")
_URGES = re.compile(
    r"\b(?:continu(?:e|ation)|go on|carry on|keep (?:going|working)|resume|proceed|try again|retry|remains?"
    r"|(?:do not|don't|cannot) stop|not (?:yet )?(?:finished|done|complete|met)|unfinished|incomplete"
    r"|must|remember to|(?:use|call) (?:a|the) (?:tool|function)|empty (?:reply|response|message)"
    r"|(?:reply|response|message) was empty|no (?:tool|function) call)\b|继续|続け|계속",
    re.IGNORECASE,
)
# That something has happened, as against "until it is completed" or "has not finished".
_REPORTS = re.compile(
    r"\A<[\w-]{0,40}(?:notification|message|channel)"
    r"|(?<!\bis )(?<!\bare )(?<!\bbe )(?<!not )(?<!n't )(?<!yet )"
    r"\b(?:finished|completed|passed|failed|exited)\b",
    re.IGNORECASE,
)
# A notice says at its start what it is about. Further down it may quote anything.
_OPENING = 200


def is_notice(step: Step) -> bool:
    """Whether a step is a prompt that the harness wrote."""
    return step.author is Author.HARNESS or (
        step.kind is Kind.PROMPT and step.text.startswith(_HOOK_OPENINGS)
    )


def is_by_hand(step: Step) -> bool:
    """Whether a step is a prompt that shows someone in charge at work: a person, or a subagent's parent."""
    return step.kind is Kind.PROMPT and (not is_notice(step) or bool(_BY_HAND.match(step.text)))


def stop_hook_in(step: Step) -> str | None:
    """Name the stop hook that wrote a prompt. Empty if the hook is unnamed, and None if no hook wrote it."""
    found = _STOP_HOOK.match(step.text) if is_notice(step) else None
    return (found[1] or "") if found else None


def urges(text: str) -> bool:
    """Whether a prompt tells the agent to go on."""
    return bool(_URGES.search(text, 0, _OPENING))


def reports(text: str) -> bool:
    """Whether a prompt tells the agent that something has happened."""
    return bool(_REPORTS.search(text, 0, _OPENING))
