"""Quick tests of whether the latest call could be part of a loop at all.

They decide nothing. `possible_loops` rules out only what the detectors would rule out too, so that most
calls end without loading them.
"""

import re
from functools import lru_cache
from itertools import islice

from insights.live.guard.window import WINDOW, Call
from insights.timeline.masking import MASK, masked

# No detector calls fewer tries, rounds or steps a loop.
FEWEST = 3
_PROBES = 8  # unseen lines of a result that are tried as proof that it is new
_FILE = ("file_path", "absolute_path")
_COMMAND = ("command", "cmd")
_NEW_TEXT = ("new_string", "content")
_LIMIT = r"(?i)(?:\s-[a-z]?\s*|--max-count[= ]|limit\s+)\d+|\d+,\d+p"


def possible_loops(calls: list[Call]) -> set[str]:
    """The kinds of loop that the latest call could be a wasted part of."""
    *earlier, latest = calls
    kinds: set[str] = set()
    if latest.outcome == "error" and sum(call.outcome == "error" for call in calls) >= FEWEST:
        kinds.add("error-loop")
    if len(calls) < FEWEST or _says_something_new(latest, earlier):
        return kinds
    gist = _gist(latest)
    if sum(_gist(call) == gist for call in calls) >= FEWEST:
        kinds.add("call-loop")
    if not any(
        _says_something_new(calls[n], calls[:n]) or _looks_elsewhere(calls[n], calls[:n])
        for n in range(-FEWEST, 0)
    ):
        kinds.add("stall")
    return kinds


def may_refetch(calls: list[Call]) -> bool:
    """Whether one source was cut in several ways since the last edit. It can miss, as it is only advice."""
    source = _source(calls[-1])
    variants = set()
    for call in reversed(calls):
        if call.text(*_NEW_TEXT) or call.tool == "apply_patch":
            break
        if call.outcome != "error" and _source(call) == source:
            variants.add(call.text(*_COMMAND) or _input(call))
    return len(variants) >= FEWEST


def _says_something_new(call: Call, earlier: list[Call]) -> bool:
    """Whether its result has some text that masking leaves, and that no earlier result holds."""
    if call.result is None:
        return True
    seen = "\n".join(each.result or "" for each in earlier)
    unseen = (line for line in call.result.splitlines() if line.strip() not in seen)
    return any(piece not in seen for line in islice(unseen, _PROBES) for piece in masked(line).split(MASK))


@lru_cache(2 * WINDOW)  # a replay meets each call again in every later window
def _gist(call: Call) -> str:
    """A part of the input that calls with one signature share, however they are wrapped or spelt."""
    if command := call.text(*_COMMAND):
        words = re.findall(r"\w+", command[-100:])
        return words[-1] if words else ""
    return call.text(*_NEW_TEXT, "pattern", "query") or _file_name(call.text(*_FILE))


def _looks_elsewhere(call: Call, earlier: list[Call]) -> bool:
    """Whether it names a file, or a simple command ends in an operand, that no earlier call named."""
    place = call.text(*_FILE)
    if command := call.text(*_COMMAND):
        simple = re.fullmatch(r"(?:[\w./=-]+ )*[\w./][\w./=-]* ([\w./][\w./-]*)", command)
        place = simple[1] if simple and not simple[1].replace("_", "").isalpha() else ""
    name = _file_name(place).strip(".")
    return name.isprintable() and "'" not in name and all(name not in _input(each) for each in earlier)


@lru_cache(2 * WINDOW)
def _input(call: Call) -> str:
    return repr(call.arguments)


def _file_name(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]


def _source(call: Call) -> object:
    if command := call.text(*_COMMAND):
        return re.sub(_LIMIT, "", command.partition("|")[0].replace("2>&1", "")).split()
    if not isinstance(call.arguments, dict):
        return call.arguments
    return call.tool, [re.sub(_LIMIT, "", each) for each in call.arguments.values() if isinstance(each, str)]
