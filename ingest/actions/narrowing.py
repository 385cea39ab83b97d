"""Limits and filters, which show less of one output, as against paging, which shows another part."""

import re

from ingest.actions.changes import is_device, is_scratch
from ingest.actions.shapes import names, program
from ingest.actions.syntax import Command

Lines = tuple[int, int | None]

GREPS = names("grep egrep fgrep rg ag ack findstr")
WHOLE = names("cat nl bat less more")

_COUNT = re.compile(r"(?:^| )(?:-n ?|--lines[= ]|-)([+-]?\d{1,9})(?= |$)")
_RANGE = re.compile(r"(\d{1,9})(?:,(\+?\d{1,9}|\$))?p(?:; ?\d+q)?;?")
_AWK_RANGE = re.compile(r"NR ?>(=?) ?(\d{1,9}) ?&& ?NR ?<(=?) ?(\d{1,9})(?: ?\{ ?print[^}]*\})?")
_ANY_LIMIT = r"--(?:limit|max-count|max-results|max-items|tail|lines)[= ]\d+"
_LIMITS = {
    "git": re.compile(rf" (?:{_ANY_LIMIT}|-n ?\d+|-\d+)(?= |$)"),
    "gh": re.compile(rf" (?:{_ANY_LIMIT}|-L ?\d+)(?= |$)"),
    **dict.fromkeys(["head", "tail", "journalctl"], re.compile(rf" (?:{_ANY_LIMIT}|-[nc] ?\d+|-\d+)(?= |$)")),
    "docker": re.compile(rf" (?:{_ANY_LIMIT}|-n ?\d+)(?= |$)"),
    **dict.fromkeys(GREPS, re.compile(rf" (?:{_ANY_LIMIT}|-[mABC] ?\d+)(?= |$)")),
}
_OTHER_LIMIT = re.compile(rf" {_ANY_LIMIT}(?= |$)")
_SQL_LIMIT = re.compile(r"(?i)\slimit\s{1,9}\d++(?! ?,)")  # `LIMIT 20, 10` is a page
_URL_LIMIT = re.compile(r"(?<=[?&])(?:limit|max_results|per_page)=\d+&?")
_AFTER_MATCH = re.compile(r"-A\d*")
_ERROR_STREAM = re.compile(r" 2>(?:&1| ?/dev/null)")


def without_sql_limit(text: str) -> str:
    return _SQL_LIMIT.sub("", text) if "select" in text.lower() else text


def selected_lines(name: str, arguments: list[str]) -> Lines | None:
    """The lines of its input that a command lets through, where they can be told."""
    if name in WHOLE:
        return 1, None
    if name in ("head", "tail"):
        if any(word.startswith(("-c", "--bytes")) for word in arguments):
            return None
        count = match[1] if (match := _COUNT.search(" ".join(arguments))) else "10"
        if name == "head":
            return None if count.startswith("-") else (1, int(count))
        return (max(int(count), 1), None) if count.startswith("+") else None
    script = next((word for word in arguments if not word.startswith("-")), "")
    if name == "sed" and "-n" in arguments and (match := _RANGE.fullmatch(script)):
        first, last = int(match[1]), match[2] or match[1]
        return first, None if last == "$" else int(last) + (first if last.startswith("+") else 0)
    if name == "awk" and (match := _AWK_RANGE.fullmatch(script)):
        return int(match[2]) + (not match[1]), int(match[4]) - (not match[3])
    return None


def lines_through(lines: Lines | None, command: Command) -> Lines | None:
    """What is left of these lines of a file after one more command of a pipeline."""
    if lines is None or not command.words:
        return None
    name, arguments = program(command.words[0]), command.words[1:]
    first, last = lines
    if chosen := selected_lines(name, arguments):
        ends = [
            end for end in (last, None if chosen[1] is None else first + chosen[1] - 1) if end is not None
        ]
        return first + chosen[0] - 1, min(ends, default=None)
    if name == "tail" and last is not None and (chosen := selected_lines("head", arguments)):
        return max(first, last - (chosen[1] or 0) + 1), last
    return None


def _filters(command: Command) -> bool:
    if not command.words or not all(is_device(path) or is_scratch(path) for path in command.writes):
        return False
    name, arguments = program(command.words[0]), command.words[1:]
    if name == "tee":
        return all(word.startswith("-") or is_scratch(word) for word in arguments)
    if name == "tail":
        return not any("+" in word for word in arguments)
    lines = selected_lines(name, arguments)
    return name in GREPS or name == "head" or (lines is not None and lines[0] == 1)


def _unfiltered(pipeline: list[Command]) -> list[Command]:
    programs = [program(command.words[0]) if command.words else "" for command in pipeline]
    end = len(pipeline)
    while end > 1 and _filters(pipeline[end - 1]):
        if {programs[end - 2], programs[end - 1]} == {"head", "tail"}:  # together they cut out a page
            break
        if programs[end - 1] == "tail" and any(map(_AFTER_MATCH.fullmatch, pipeline[end - 2].words)):
            break  # and so do `grep -A` and `tail`
        end -= 1
    return pipeline[:end]


def without_limits(text: str, pipelines: list[list[Command]], start: int) -> str:
    """The text from `start`, less its limits and trailing filters."""
    kept = []
    for pipeline in pipelines:
        commands = _unfiltered(pipeline) if len(pipeline) > 1 else pipeline
        for command in commands:
            written = _ERROR_STREAM.sub("", text[command.start : command.end])
            if len(commands) == 1 and command.words:
                written = _LIMITS.get(program(command.words[0]), _OTHER_LIMIT).sub("", written)
            kept += [text[start : command.start], _URL_LIMIT.sub("", written) if "=" in written else written]
            start = command.end
        start = pipeline[-1].end
    return without_sql_limit("".join([*kept, text[start:]]))
