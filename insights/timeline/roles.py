"""What a call is for, as far as that decides whether a number in its result is news."""

from collections.abc import Set
from enum import Enum, auto

from ingest.actions import Act, Action
from ingest.actions.shapes import names
from ingest.lazy import lazy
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
    drop xdotool ydotool cliclick keystroke keyevent
""")
# They use up one item of a stack or a queue.
_TAKING = names("drop pop lpop rpop dequeue")
_FOLLOWING = names("tail log logs journalctl dmesg latest last newest oldest")
_FINDING = names("pgrep pidof lsof fuser")
_ACTING = names("""
    send post notify publish submit create new open add comment reply say tell announce broadcast mail email
    sendmail sms start spawn launch enqueue schedule trigger dispatch register upload charge nohup
    insert sbatch qsub invite deliver resend transmit remind emit
""")
# These are verbs only at the start of a name, as in `queue_report`, and not even there in `queue_depth`.
_ALSO_NOUNS = names("queue request order book place export share")
_ASPECTS = names("length len size depth count position stats info details summary history peek head state")
LOOKING = names("get list search find read check query view show status poll inbox")
# With nothing to make it of, a call asks for one more of a thing: a tab, a sandbox, a worker.
_MAKING = names("create new open spawn")
_POSTS = lazy(r"curl .*?(?<= )(?:-d|--data|--json|-F)\b")
_PART = lazy(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_]+")
# What a call does is said at its start.
_START = 300
# Fields that choose what a tool does, as against what it does that to.
_VERB_FIELDS = ("action", "op", "operation", "method", "command", "mode", "direction", "page")
# A tool that is handed one of these delivers it, whatever the tool is called.
_MESSAGE_FIELDS = names("message msg body content caption recipient recipients")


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
    if act.changes or is_detached(step, act) or (_sends(step, act, words) and not words & LOOKING):
        return Role.ACTS
    return role_by_name(words)


def takes_one(step: Step, act: Act) -> bool:
    """Whether a call uses up an item that was waiting. A stash that is popped has mostly just been made."""
    words = asks(step, act)
    return bool(words & _TAKING) and not words >= {"stash", "pop"}


def role_by_name(words: Set[str]) -> Role:
    if words & _MOVING:
        return Role.MOVES_ON
    if words & _ACTING and not words & LOOKING:
        return Role.ACTS
    return Role.FOLLOWS if words & _FOLLOWING else Role.LOOKS


def _sends(step: Step, act: Act, words: Set[str]) -> bool:
    name = act.shape if act.command else step.tool.rpartition("__")[2]
    verb, *rest = parts_of(name[:_START]) or [""]
    if verb in _ALSO_NOUNS and rest and not words & (_ASPECTS | _FOLLOWING):
        return True
    if act.command:
        return bool(_POSTS.match(act.command[:_START]))
    fields = step.arguments.keys() if isinstance(step.arguments, dict) else set()
    return bool(fields & _MESSAGE_FIELDS or ("text" in fields and len(fields) > 1))
