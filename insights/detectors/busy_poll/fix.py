"""Write a rule to wait without polling."""

from msgspec.structs import replace

from insights.detectors.busy_poll.finding import Facts, learned_little
from insights.detectors.busy_poll.ways import TERMINAL
from insights.detectors.busy_poll.wording import account_for_waiting, advise
from insights.detectors.fix import Evidence, Fix, rule
from insights.detectors.shared.loops import without_ids

_SILENT_WAIT = (
    "While it waits the agent reports no progress, and sees a failure only when the command ends. Codex's "
    "own instructions may tell it to wait no more than 60 seconds; the rule allows more."
)
_FIRST_LINE = (
    "Your logs may never show the `// @exec:` line, since agents seldom use it. It is from Codex's own "
    "description of its `exec` tool. Without it, Codex 0.177.4 breaks off a script's wait after 30 seconds."
)


def make(evidence: Evidence[Facts]) -> Fix:
    facts = evidence.worst
    account = (
        account_for_waiting(evidence.runs) or f"Of {facts.polls:,} polls in one run, {learned_little(facts)}."
    )
    fix = rule(
        f"Have agents wait without polling. {account}",
        f"Wait, do not poll. {advise(replace(facts, call=without_ids(facts.call)))}",
        *([_SILENT_WAIT, _FIRST_LINE] if facts.shape == TERMINAL else []),
    )
    return replace(fix, title="Have agents wait in one long call, instead of polling")
