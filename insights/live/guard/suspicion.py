"""Quick tests of whether the latest call could be part of a loop at all.

They decide nothing. `possible_loops` rules out only what the detectors would rule out too, so that most
calls end without loading them.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from insights.live.guard.tuning import DEFAULTS, Tuning
from insights.live.guard.window import WINDOW, Call
from insights.timeline.masking import MASK, masked
from insights.timeline.output_files import NOTICE, files_written
from insights.timeline.words import LONGEST, differ_in_few_words, has_no_more, is_only_an_error, reports_error

# The detectors' default thresholds, whose modules are too slow to load.
_FEWEST = 3  # tries, rounds, steps or variants
_FEWEST_POLLS = 5  # that learn nothing
_FEWEST_READS = 12  # that bring a line or two
_PROBES = 8  # unseen lines that are tried as proof that a result is new, or other results that it is not
_MOST_GROWTH = 100  # characters by which a few ids and counters make one result longer than another
# A command with one of these may be the same under another number.
_NUMBERED = ["kill", "ps ", "wait ", "id", "proc", "session", ".output", "attempt", "try", "nonce", "cache"]
_FILE = ("file_path", "absolute_path")
_COMMAND = ("command", "cmd")
_NEW_TEXT = ("new_string", "content")
_LIMIT = r"(?i)(?:\s-[a-z]?\s*|--max-count[= ]|limit\s+)\d+|\d+,\d+p"


def possible_loops(calls: list[Call], tuning: Tuning = DEFAULTS) -> set[str]:
    """The kinds of loop that the latest call could be a wasted part of."""
    *earlier, latest = calls
    kinds: set[str] = set()
    tries = tuning.at_most(_FEWEST, "error-loop", "min_tries")
    rounds = tuning.at_most(_FEWEST, "call-loop", "min_rounds")
    repeats = tuning.at_most(_FEWEST, "stall", "window")
    if len(calls) < min(tries, rounds, repeats + 1):
        return kinds
    if _may_have_failed(latest) and _has_enough(filter(_may_have_failed, reversed(earlier)), tries - 1):
        kinds.add("error-loop")
    alike = min(rounds, repeats + 1)
    is_new = _says_something_new(calls, -1, alike)
    if _may_poll_output(latest, earlier, is_new, tuning):
        kinds.add("busy-poll")
    if is_new:
        return kinds
    gist = _gist(latest)
    if sum(_gist(call) == gist for call in calls) >= rounds:
        kinds.add("call-loop")
    if len(calls) >= repeats and not any(
        _says_something_new(calls, n, alike) or _looks_elsewhere(calls[n], calls[:n])
        for n in range(-repeats, 0)
    ):
        kinds.add("stall")
    return kinds


def may_refetch(calls: list[Call], tuning: Tuning) -> bool:
    """Whether one source was cut in several ways since the last edit. It can miss, as it is only advice."""
    source = _source(calls[-1])
    variants = set()
    for call in reversed(calls):
        if call.text(*_NEW_TEXT) or call.tool == "apply_patch":
            break
        if call.outcome != "error" and _source(call) == source:
            variants.add(call.text(*_COMMAND) or _input(call))
    return len(variants) >= tuning.at_most(_FEWEST, "refetch-loop", "min_variants")


def _has_enough(calls: Iterator[Call], least: int) -> bool:
    return len(list(islice(calls, least))) == least


def _may_have_failed(call: Call) -> bool:
    if reports_error(call.result or ""):
        return True
    if call.outcome == "unknown" and call.result:
        from insights.timeline.failures import reads_as_failure

        return reads_as_failure(call.result, ran=True)
    return call.outcome == "error" or is_only_an_error(call.result or "")


def _may_poll_output(call: Call, earlier: list[Call], is_new: bool, tuning: Tuning) -> bool:
    """Whether it is one of many looks at a file that could be the output of work in the background."""
    others = tuning.at_most(_FEWEST_READS, "busy-poll", "min_trickle")
    if not is_new or has_no_more(call.result or ""):
        others = min(others, tuning.at_most(_FEWEST_POLLS, "busy-poll", "min_polls"))
    if len(earlier) < others:
        return False
    if ".output" in _input(call):
        return _has_enough((each for each in earlier if ".output" in _input(each)), others)
    logs = [name for each in earlier for name in _may_log_to(each) if name in _input(call)]
    looks = (each for each in earlier if any(name in _input(each) for name in logs))
    return _has_enough(looks, others)


@lru_cache(2 * WINDOW)
def _may_log_to(call: Call) -> set[str]:
    """Name the files to which it could have sent the output of work that it left running."""
    command, said = call.text(*_COMMAND)[:NOTICE], (call.result or "")[:NOTICE]
    detaches = "&" in command.replace("&&", "").replace(">&", "")
    if detaches or "background" in said or "ackground': True" in _input(call):
        return files_written(command or _input(call)[:NOTICE], said)
    return set()


def _says_something_new(calls: list[Call], n: int, alike: int) -> bool:
    """Whether a call's result has text that no earlier one holds, and that is more than ids and counters."""
    return _has_unseen_text(calls[n], calls[:n]) and not _may_be_renumbered(calls[n], calls, alike)


def _may_be_renumbered(call: Call, calls: list[Call], alike: int) -> bool:
    """Whether it is one of so many calls, much alike, that were told the same but for a few words."""
    if not (call.result and _outline(call)):
        return False
    same = [each for each in calls if each.tool == call.tool and _outline(each) == _outline(call)]
    same = [each for each in same if abs(len(each.result or "") - len(call.result)) <= _MOST_GROWTH]
    if len(same) < alike:
        return False
    told = masked(call.result)
    likeliest = sorted(same, key=lambda each: _input(each) == _input(call))[-_PROBES:]
    near = (each for each in reversed(likeliest) if differ_in_few_words(told, masked(each.result or "")))
    return _has_enough(near, alike)


@lru_cache(2 * WINDOW)
def _outline(call: Call) -> tuple[str, str, int] | None:
    """What a call shares with its repeats under other numbers, and is quick to tell."""
    result = call.result or ""
    if not 0 < len(result) <= LONGEST:
        return None
    target = (call.text(*_COMMAND) or _file_name(call.text(*_FILE))).lower()
    keeps_numbers = not any(cue in target for cue in _NUMBERED)
    digits = "".join(filter(str.isdigit, target[-100:].replace("2>&1", ""))) if keeps_numbers else ""
    return _gist(call), digits, result.strip().count("\n")


def _has_unseen_text(call: Call, earlier: list[Call]) -> bool:
    """Whether its result has some text that masking leaves, and that no earlier result holds."""
    if call.result is None:
        return True
    seen = "\n".join(each.result or "" for each in earlier)
    unseen = (line for line in call.result.splitlines() if line.strip() not in seen)
    return any(piece not in seen for line in islice(unseen, _PROBES) for piece in masked(line).split(MASK))


@lru_cache(2 * WINDOW)  # a replay meets each call again in every later window
def _gist(call: Call) -> str:
    """A part of the input that like calls share, however they are wrapped, spelt or numbered."""
    if command := call.text(*_COMMAND):
        words = [word for word in re.findall(r"[\w-]+", command[-100:]) if not re.search(r"\d", word)]
        return words[-1] if words else ""
    name = _file_name(call.text(*_FILE))
    return call.text(*_NEW_TEXT, "pattern", "query") or ("" if name.endswith(".output") else name)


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
