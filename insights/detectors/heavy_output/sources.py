"""Say what brought a result in, how large it may be, and which limit would cut it."""

import re

from ingest.actions import Act, Action
from ingest.actions.syntax import parse
from ingest.trace import Step
from ingest.trace.images import MARK
from ingest.trace.sizes import BYTES_PER_TOKEN
from ingest.trace.unknown import GAP
from insights.detectors.levers import COMMAND_OUTPUT, FILE_READS, MCP_RESULTS, limited_tools
from insights.ledger.origins import programs_in
from insights.ledger.segments import Origin
from insights.replay.bills import MCP
from insights.text.phrases import clip
from insights.timeline.timeline import Timeline

# A file or a diff is what the agent works on, and may be this many times as large as other output.
MATERIAL_ALLOWANCE = 2
# Source code, and a file that the run edits, is what the task is about.
SUBJECT_ALLOWANCE = 4
_SOURCE = re.compile(r"\.(?:py|[jt]sx?|go|rs|java|kt|swift|c|cc|cpp|h|cs|rb|php|exs?|scala|sh|ps1|vue)$")
_GENERATED = re.compile(r"\b(?:min|bundle|dist|build|vendor|node_modules|generated|gen|pb2?)\b")


def name_of(step: Step, act: Act) -> str:
    """Name the file, the command's shape or the tool. Empty for a file whose name is not known."""
    if act.action is Action.READ and act.signature is None and (GAP in act.target or not act.paths):
        return ""
    if act.action is Action.READ and act.paths:
        return clip(", ".join(act.paths), 200)
    if act.action is Action.RUN:
        return act.shape
    return next(programs_in(parse(act.command), [Action.SEARCH]), act.shape) if act.command else step.tool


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
    edited = {path for each in timeline.acts if each.action is Action.EDIT for path in each.paths}
    paths = act.paths or (act.target,)  # the ending of an unknown name may be known
    if any(path in edited or (_SOURCE.search(path) and not _GENERATED.search(path)) for path in paths):
        return SUBJECT_ALLOWANCE
    return MATERIAL_ALLOWANCE
