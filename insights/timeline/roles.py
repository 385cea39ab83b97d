"""What a call is for, as far as that decides whether a number in its result is news."""

import re
from collections.abc import Set
from enum import Enum, auto

from ingest.actions import Act, Action
from ingest.actions.shapes import names
from ingest.trace import Step
from insights.timeline.task_output import is_detached
from insights.timeline.words import unquoted


class Role(Enum):
    MOVES_ON = auto()  # it is meant to get another answer each time: the next item, a throw of the dice
    FOLLOWS = auto()  # it shows a file or an output that something else writes
    FINDS_PROCESS = auto()
    ACTS = auto()  # it sends, makes or starts something, and is given a receipt
    LOOKS = auto()


_MOVING = names("""
    next increment incr inc decrement decr bump step advance tick roll dice die random rand shuf shuffle draw
    sample flip spin pop lpop rpop dequeue claim take receive recv consume allocate reserve generate mktemp
    scroll swipe move click press tap forward more stdin input keys migrate upgrade downgrade rollback undo
""")
_FOLLOWING = names("tail log logs journalctl dmesg latest last newest oldest")
_FINDING = names("pgrep pidof lsof fuser")
_ACTING = names("""
    send post notify publish submit create new open add comment reply say tell announce broadcast mail email
    sendmail sms start spawn launch enqueue schedule trigger dispatch register upload charge nohup
    insert sbatch qsub
""")
LOOKING = names("get list search find read check query view show status poll inbox")
# With nothing to make it of, a call asks for one more of a thing: a tab, a sandbox, a worker.
_MAKING = names("create new open spawn")
_POSTS = re.compile(r"curl .*?(?<= )(?:-d|--data|--json|-F)\b")
_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_]+")
# What a call does is said at its start.
_START = 300
# Fields that choose what a tool does, as against what it does that to.
_VERB_FIELDS = ("action", "op", "operation", "method", "command", "mode", "direction", "page")
# A tool that is handed one of these delivers it, whatever the tool is called.
_MESSAGE_FIELDS = names("message msg body content caption")


def parts_of(text: str) -> list[str]:
    """Split names such as `tokensUsed` and `retry_count` into words in small letters."""
    return [part.lower() for part in _PART.findall(text)]


def asks(step: Step, act: Act) -> set[str]:
    """Collect the words that say what a call does. What it quotes or sends is left out."""
    if act.command:
        return set(parts_of(unquoted(act.command[:_START])))
    fields = step.arguments if isinstance(step.arguments, dict) else {}
    verbs = (value[:_START] for name in _VERB_FIELDS if isinstance(value := fields.get(name), str))
    return set(parts_of(" ".join([step.tool[-_START:].rpartition("__")[2], *verbs])))


def role_of(step: Step, act: Act) -> Role:
    if act.action in (Action.READ, Action.SEARCH, Action.POLL):
        return Role.FOLLOWS
    words = asks(step, act)
    if words & _FINDING or act.command.endswith("$!"):
        return Role.FINDS_PROCESS
    if words & _MOVING or (words & _MAKING and not step.arguments):
        return Role.MOVES_ON
    if act.changes or is_detached(step, act) or (_delivers(step, act) and not words & LOOKING):
        return Role.ACTS
    return role_by_name(words)


def role_by_name(words: Set[str]) -> Role:
    if words & _MOVING:
        return Role.MOVES_ON
    if words & _ACTING and not words & LOOKING:
        return Role.ACTS
    return Role.FOLLOWS if words & _FOLLOWING else Role.LOOKS


def _delivers(step: Step, act: Act) -> bool:
    if act.command:
        return bool(_POSTS.match(act.command[:_START]))
    fields = step.arguments.keys() if isinstance(step.arguments, dict) else set()
    return bool(fields & _MESSAGE_FIELDS or ("text" in fields and len(fields) > 1))
