"""Find one cause that fails many different tools in a row."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ingest.actions import Action
from ingest.actions.shapes import names
from ingest.lazy import lazy
from ingest.trace import Kind, Outcome
from insights.timeline.failures import LINE_LENGTH, Fault, is_red
from insights.timeline.loops import far_apart, is_garbled, split, turns
from insights.timeline.masking import masked
from insights.timeline.timeline import Timeline
from insights.timeline.tries import failure_at
from insights.timeline.words import reports_error

# Two tools that fail alike are two tries at one thing, and are counted as those.
FEWEST_TOOLS = 3
# Calls sent together learn nothing from each other. The agent must have seen the error twice, and gone on.
_FEWEST_TURNS = 3
_NO_SUCH_TOOL = "no such tool"

# They say that something failed or was not there, and what was being done, but not why.
_FILLER = names("""
    a an the to of in on at for from with while during due is was are be been has have it this that or and by
    error errors err exception fatal failed fail fails failure occurred message msg reason detail details
    status code exit exited returned non zero ok success false true type name
    following issue request response output result please try again i encountered trying use when raised mcp
    tool function call calling command execute executing execution run running ran invoke invoking
    can cannot could couldn t unable open opening read reading write writing edit editing list listing
    search searching create creating access stat lstat scandir mkdir spawn fetch get bash sh zsh line
    no not such found find exist exists does did missing enoent 404 match matches
    file files directory folder path resource record item entity object page url id
""")
# Whoever refuses or cancels a call has made a choice, whether or not the source marks it.
_CALLED_OFF = lazy(
    r"\bcancel|\bskipped|\bdeclined|\bapproval|\buser (?:has )?(?:denied|rejected|refused)"
    r"|(?<!connection )\b(?:abort|interrupted|(?:denied|rejected|refused|blocked) by)",
    re.IGNORECASE,
)
_UNKNOWN_TOOL = lazy(
    r"(?:no such|unknown) tool|\btool (?:[^\s:]+ )?(?:is |was )?not (?:found|available)", re.I
)
_CLAUSE_END = lazy(r"""[:,;.](?:\s|$)|[()\[\]{}：，]|"[:,]| [-–—] """)
_PIECE = lazy(r"""[^\s'"`‘’“”]+""")
_PARTICULAR = lazy(r"[/\\]|\w\.\w|(?!\b[45]\d\d\b)\b\w*\d")
_WORD = lazy(r"[^\W_]+")


class Cascade(NamedTuple):
    steps: list[int]
    cause: str  # the words that the errors share, the same in every run
    error: str  # those words as an error has them
    tools: list[str]  # commonest first


def cascades(timeline: Timeline, least: int, max_between: int) -> Iterator[Cascade]:
    """Find each cause that fails `least` calls, with no call that worked between them.

    Its later failures in that stretch belong to it too.
    """
    streaks = [streak for streak in _streaks(timeline) if _is_enough(timeline, streak, least)]
    taken: set[int] = set()
    for streak in streaks:
        failing: dict[str, list[int]] = defaultdict(list)
        for i in streak:
            for cause in _causes(timeline, i):
                failing[cause].append(i)
        for cause, steps in sorted(failing.items(), key=lambda pair: (-len(pair[1]), -len(pair[0]))):
            steps = [i for i in steps if i not in taken]
            if _is_enough(timeline, steps, least):
                steps += _later(timeline, steps[-1], cause, max_between)
                taken.update(steps)
                yield _cascade(timeline, steps, cause)


def _streaks(timeline: Timeline) -> Iterator[list[int]]:
    """Find the series of failed calls. Bookkeeping, short sleeps and declined calls do not end one."""

    def ends_one(i: int) -> bool:
        is_own_call = timeline.steps[i].kind is Kind.TOOL and i not in timeline.inherited
        return timeline.afresh[i] or (is_own_call and not _is_aside(timeline, i))

    def apart(earlier: int, later: int) -> bool:
        return any(map(ends_one, range(earlier + 1, later))) or timeline.waited(earlier, later)

    return split([i for i in timeline.tool_steps if _has_failed(timeline, i)], apart)


def _has_failed(timeline: Timeline, index: int) -> bool:
    """Whether a call failed. Some harnesses give every tool's error as an ordinary result in JSON."""
    step = timeline.steps[index]
    return timeline.failed[index] or (
        reports_error(step.result or "") and step.outcome is not Outcome.DECLINED
    )


def _is_aside(timeline: Timeline, index: int) -> bool:
    declined = timeline.steps[index].outcome is Outcome.DECLINED
    return declined or timeline.acts[index].action in (Action.PLAN, Action.WAIT)


def _is_enough(timeline: Timeline, steps: list[int], least: int) -> bool:
    if len(steps) < least or turns(timeline, steps) < _FEWEST_TURNS:
        return False
    return len({_tool(timeline, i) for i in steps}) >= FEWEST_TOOLS


def _later(timeline: Timeline, last: int, cause: str, max_between: int) -> Iterator[int]:
    for i in range(last + 1, len(timeline.steps)):
        if far_apart(timeline, max_between, last, i):
            return
        if timeline.steps[i].kind is Kind.TOOL and _has_failed(timeline, i):
            if cause in _causes(timeline, i):
                yield (last := i)
        elif timeline.afresh[i]:
            return


def _tool(timeline: Timeline, index: int) -> str:
    """Name a call's tool. In a shell, each program is one."""
    act = timeline.acts[index]
    if not act.command:
        return timeline.steps[index].tool
    text = act.shape if act.action is Action.RUN else act.command.split("\n")[0].rpartition("&& ")[2]
    return text.strip().partition(" ")[0]


def _causes(timeline: Timeline, index: int) -> dict[str, str]:
    """Pick the clauses of an error that hold at least half of what it says, each under its telling words."""
    result = timeline.steps[index].result
    if not result or is_red(result) or is_garbled(timeline.acts[index]):
        return {}
    failure = failure_at(timeline, index)
    if failure.fault is not Fault.OTHER:  # it names what is missing, so another name is another cause
        return {failure.fingerprint: failure.line} if timeline.answer(index) is not None else {}
    text = failure.line
    if text.endswith(":"):
        text += " " + result.partition(text)[2].strip().partition("\n")[0][:LINE_LENGTH]
    if _CALLED_OFF.search(text):
        return {}
    if unknown := _UNKNOWN_TOOL.search(text):
        return {_NO_SUCH_TOOL: unknown[0]}
    own = _own_words(timeline, index)
    causes = _clauses(text, own)
    if timeline.acts[index].command:  # "the Docker daemon" is the same cause for `docker` as for `make`
        causes |= _clauses(text, own - {_tool(timeline, index).lower()})
    return causes


def _clauses(text: str, own: set[str]) -> dict[str, str]:
    clauses = {clause.strip(" \"'"): _telling(clause, own) for clause in _CLAUSE_END.split(text)}
    said = sum(map(len, clauses.values()))
    found = {" ".join(words): clause for clause, words in clauses.items() if words and 2 * len(words) >= said}
    whole = " ".join(word for words in clauses.values() for word in words)
    if whole:
        first = next(clause for clause, words in clauses.items() if words)  # before it may be the tool's name
        return {whole: text[text.find(first) :]} | found
    return {masked(text): text} if "/" in text else {}  # one path behind every tool is the cause


def _own_words(timeline: Timeline, index: int) -> set[str]:
    """Collect what an error may repeat of its call: the tool, a program, and arguments of one word."""
    step, act = timeline.steps[index], timeline.acts[index]
    values = step.arguments.values() if isinstance(step.arguments, dict) else ()
    own = [step.tool, step.tool.rpartition("__")[2], _tool(timeline, index), *act.paths]
    own += [value for value in values if isinstance(value, str) and len(value) <= LINE_LENGTH]
    return {word.lower() for word in own}


def _telling(clause: str, own: set[str]) -> list[str]:
    """Pick the words of a clause that say why, and would be the same for any call."""
    clause = clause.lower()
    for phrase in sorted((each for each in own if " " in each), key=len, reverse=True):
        clause = clause.replace(phrase, " ")
    pieces = (piece for piece in _PIECE.findall(clause) if piece not in own and not _PARTICULAR.search(piece))
    return [word for piece in pieces for word in _WORD.findall(piece) if word not in _FILLER]


def _cascade(timeline: Timeline, steps: list[int], cause: str) -> Cascade:
    lines = {failure_at(timeline, i).line for i in steps}
    error = lines.pop() if len(lines) == 1 else _causes(timeline, steps[0])[cause]
    tools = Counter(_tool(timeline, i) for i in steps)
    return Cascade(steps, cause, error, [tool for tool, _ in tools.most_common()])
