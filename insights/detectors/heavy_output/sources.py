"""Say what brought a result in, how large it may be, and which limit would cut it."""

import re
from enum import StrEnum

from ingest.actions import Act, Action
from ingest.actions.act import TOOL_LIST
from ingest.actions.narrowing import GREPS
from ingest.actions.syntax import parse
from ingest.lazy import lazy
from ingest.trace import Step
from ingest.trace.images import MARK
from ingest.trace.sizes import BYTES_PER_TOKEN
from ingest.trace.unknown import GAP
from insights.detectors.levers import COMMAND_OUTPUT, FILE_READS, MCP_RESULTS, limited_tools
from insights.ledger.origins import programs_in
from insights.ledger.segments import Origin
from insights.replay.bills import MCP
from insights.text.phrases import clip
from insights.timeline.timeline import Timeline, remembered

# A file or a diff is what the agent works on, and may be this many times as large as other output.
MATERIAL_ALLOWANCE = 2
# Source code, and a file that the run edits, is what the task is about.
SUBJECT_ALLOWANCE = 4
_SOURCE = lazy(r"\.(?:py|[jt]sx?|go|rs|java|kt|swift|c|cc|cpp|h|cs|rb|php|exs?|scala|sh|ps1|vue)$")
_GENERATED = lazy(r"\b(?:min|bundle|dist|build|vendor|node_modules|generated|gen|pb2?)\b")
# Where a call can say how long its result may be, this much holds a failing test's report.
CAP_TOKENS = 5000
_CAPS = lazy(r"""\b(max_(?:output_)?tokens)['"]?: ?(\d{1,9})""")
_AWAITED = lazy(r" \((.+)\)$")  # the command that a poll waits for, in its target
_GH_WRITES = lazy(r"(?:-X ?|--method[ =])(?:POST|PATCH|PUT)| (?:-[fF]|--(?:raw-)?field|--input) ")
_GH_READS = lazy(r"(?:-X ?|--method[ =])GET|\bgraphql\b")  # which take fields too
_PICKS_FIELDS = lazy(r"\bjq\b| -[qt] |--template|--silent")


class Sort(StrEnum):
    """Sources of one sort are made smaller in the same way."""

    FILE = "file"
    SAVED = "saved"  # output that the agent set aside in a file, and then read
    SAVED_DIFF = "saved diff"
    DIFF = "diff"
    GREP = "grep"
    SEARCH = "search"
    BATCH = "batch"  # reads and searches in one command
    JSON = "json"  # from `gh`, with every field
    ECHO = "echo"  # what `gh api` prints of a thing that it has just posted
    COMMAND = "command"
    BACKGROUND = "background"
    TOOL_LIST = "tool list"
    TOOL = "tool"


SAVED = (Sort.SAVED, Sort.SAVED_DIFF)


def name_of(step: Step, act: Act) -> str:
    """Name the file, the command's shape or the tool. Empty for a file whose name is not known."""
    if act.action is Action.READ and act.signature is None and (GAP in act.target or not act.paths):
        return ""
    if act.action is Action.READ and act.paths:
        return clip(", ".join(act.paths), 200)
    if act.action is Action.RUN:
        return act.shape
    if act.action is Action.POLL and (awaited := _AWAITED.search(act.target)):
        return awaited[1]
    return " && ".join(_lookers(act)) or act.shape if act.command else step.tool


def _lookers(act: Act) -> list[str]:
    """Name the program with which a command prints files, if any, and that with which it searches."""
    commands = parse(act.command)
    printing = [each for each in commands if not each.piped]
    reads, searches = programs_in(printing, [Action.READ]), programs_in(commands, [Action.SEARCH])
    search = next(searches, "")
    return [each for each in (next(reads, ""), search) if each and search]


def sort_of(step: Step, act: Act) -> Sort:
    if name_of(step, act) == TOOL_LIST:
        return Sort.TOOL_LIST
    if act.action is Action.READ:
        return Sort.FILE
    if act.action is Action.POLL:
        return Sort.COMMAND if _AWAITED.search(act.target) else Sort.BACKGROUND
    if act.action is Action.SEARCH:
        programs = _lookers(act)
        return Sort.BATCH if programs[1:] else Sort.GREP if GREPS.intersection(programs) else Sort.SEARCH
    if not act.command:
        return Sort.TOOL
    if act.shape in ("git diff", "git show", "gh pr diff") and "--name-only" not in act.command:
        return Sort.DIFF
    if act.shape.startswith("gh ") and " && " not in act.shape and not _PICKS_FIELDS.search(act.command):
        if act.shape == "gh api" and _GH_WRITES.search(act.command) and not _GH_READS.search(act.command):
            return Sort.ECHO
        if (act.shape == "gh api" or "--json" in act.command) and not re.search(r"(?:--|/)log", act.command):
            return Sort.JSON
    return Sort.COMMAND


def cap_of(step: Step) -> tuple[str, int]:
    """Give the argument with which a call asked for a long result, and its value. Empty if it did not."""
    caps = [(name, int(size)) for name, size in _CAPS.findall(str(step.arguments))]
    return max((cap for cap in caps if cap[1] > CAP_TOKENS), key=lambda cap: cap[1], default=("", 0))


def limit_on(agent: str, origin: Origin, act: Act) -> str:
    """Name the agent's limit that cuts a result or, if it has none, the limit that other agents have."""
    tool = MCP if origin.server else origin.part
    for limit, tools in limited_tools(agent).items():
        if not tools or tool in tools:
            return limit
    if origin.server:
        return MCP_RESULTS
    return COMMAND_OUTPUT if act.command else FILE_READS if act.action is Action.READ else ""


def is_image(step: Step, tokens: int) -> bool:
    """Whether most of a result's tokens are images."""
    result = step.result or ""
    return len(result) / BYTES_PER_TOKEN < tokens / 2 and bool(MARK.search(result))


def is_diff(act: Act) -> bool:
    return any(part.endswith(("diff", "git show")) for part in act.parts)


def allowance(timeline: Timeline, act: Act) -> int:
    """Give how many times as large as other output a result may be."""
    if act.action is not Action.READ:
        return MATERIAL_ALLOWANCE if is_diff(act) else 1
    edited = _edited(timeline)
    paths = act.paths or (act.target,)  # the ending of an unknown name may be known
    if any(path in edited or (_SOURCE.search(path) and not _GENERATED.search(path)) for path in paths):
        return SUBJECT_ALLOWANCE
    return MATERIAL_ALLOWANCE


@remembered
def _edited(timeline: Timeline) -> set[str]:
    return {path for act in timeline.acts if act.action is Action.EDIT for path in act.paths}
