"""Say why a rule is not worth its line, which every later model call would pay for."""

import re
from typing import Any

from msgspec.structs import replace

from ingest.lazy import lazy
from insights.detectors.fix import Evidence, Fix, Form
from insights.text.phrases import code
from insights.text.quoting import HOME

ENOUGH_RUNS = 5  # with fewer in a project, one run does not show that a problem is rare
# A single run that wasted so much pays for a rule over thousands of calls.
COSTLY_USD, COSTLY_TOKENS = 1.0, 1_000_000
LONG_LOOP = 8  # steps: an agent that went on so long had no way out of its own

_SPAN = lazy(r"`([^`]+)`")
_EXAMPLE = lazy(r", as in `[^`]+`")
_TEMPORARY = lazy(
    r"""(?:^|[\s/'"=>])\.?(?:te?mp|scratch|scratchpad)(?:/|$)|/var/folders/|\$\{?TMPDIR|%TEMP%"""
    r"|\btool-(?:results|outputs?)/|\bplans/\S+\.md|\w\.(?:output|tmp|bak|orig)(?![\w.(])",
    re.IGNORECASE,
)
# A hash, a part of a UUID, or a long number such as a CI run's. A number of milliseconds is shorter.
_ID = lazy(r"(?<![^\W_])(?=[a-f]{0,63}\d)[0-9a-f]{8,64}(?![^\W_])")
# What a person put in their home folder, an agent's own records, or one installed version of a program.
_PERSONAL = lazy(
    r"~/(?!\.)|~/\.(?:claude|codex|gemini|pi|cursor)/|/Volumes/|(?<![\w.])~?/\S{1,200}/v?\d+\.\d+\.\d+/"
)
# A path, a file's name, a quoted text or a number: it belongs to one task.
_PARTICULAR = lazy(r"""[/"'…]|\w\.\w|\b\d+\b""")


def without_odd_example(rule: str) -> str:
    """Drop from a rule an example that names something temporary or personal."""
    return _EXAMPLE.sub(lambda example: "" if fault_in(example[0], one_home=True) else example[0], rule)


def why_needless(rule: str, evidence: Evidence[Any], project_runs: int) -> str:
    """Say how a rule is too particular, or its problem too rare. Empty if it is neither."""
    homes = {home[0] for folder in evidence.folders if (home := HOME.match(folder))}
    if fault := fault_in(rule, one_home=len(homes) < 2):
        return fault
    if len(evidence.runs) > 1 or project_runs < ENOUGH_RUNS:
        return ""
    usd, named = evidence.waste_usd, _SPAN.findall(rule)
    is_costly = usd >= COSTLY_USD if usd else evidence.waste_tokens >= COSTLY_TOKENS
    is_long = sum(len(finding.steps) for finding in evidence.runs[0]) >= LONG_LOOP
    is_general = not named or (is_long and not any(map(_PARTICULAR.search, named)))
    if is_costly or is_general:
        return ""
    return f"this happened in only one of the project's {project_runs:,} runs, and cost little"


def fault_in(rule: str, one_home: bool) -> str:
    """Say what a rule names that is temporary or personal. Empty if there is nothing."""
    for named in _SPAN.findall(rule):
        text = named.replace("\\", "/")
        if _TEMPORARY.search(text):
            return f"{code(named)} names a temporary file, which later runs will not meet"
        if _PERSONAL.search(text) or (one_home and "~/" in text):
            return f"{code(named)} names a path on one person's machine"
        if _ID.search(text):
            return f"{code(named)} holds an id that will not come again"
    return ""


def without_rule(fix: Fix, why: str, instead: str = "") -> Fix:
    """Take the rule out of a fix and say why. Whatever else it installs stays."""
    told = f"There is no rule: {why}."
    if (rest := replace(fix, rule="", cautions=(*fix.cautions, told))).installable:
        return rest
    return Fix(Form.NONE, f"{told} {instead}".rstrip())
