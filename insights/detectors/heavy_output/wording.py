from collections.abc import Sequence

from ingest.actions import Action
from ingest.actions.act import TOOL_LIST
from insights.detectors.base import Finding, Wording
from insights.detectors.heavy_output.finding import Facts, source
from insights.text.phrases import code, plural


def word(runs: Sequence[Sequence[Finding[Facts]]]) -> Wording:
    facts = [finding.facts for run in runs for finding in run]
    worst = max(facts, key=lambda each: each.excess_tokens * each.calls)
    later = plural(worst.calls, "later model call")
    body = f"{source(worst, 120)} returned about {worst.tokens:,} tokens, and {later} sent them again."
    if len(facts) > 1:
        body += f" That is the costliest of {len(facts):,} such results in {plural(len(runs), 'run')}."
    name = code(worst.name)
    title = f"Output of {name} fills the context"
    if not worst.name:
        title = "Reading large files whole fills the context"
        advice = "Tell agents to search a large file first, and read only the lines that they need."
    elif worst.name == TOOL_LIST:
        title = "Looking through the list of tools fills the context"
        advice = "Tell agents to print only the names of the tools that match, or turn off unused connectors."
    elif worst.action is Action.READ:
        title = f"Reading {name} fills the context"
        advice = f"Tell agents to search {name} first, and read only the lines that they need."
    elif worst.action is Action.SEARCH:
        title = f"Broad searches with {name} fill the context"
        advice = f"Tell agents to narrow {name}: file names or counts first, one folder, a limit on results."
    elif worst.action is Action.POLL:
        title = f"Output of background commands, read with {name}, fills the context"
        advice = "Tell agents to send the output of long-running commands to a file, and read only its end."
    elif worst.shell:
        advice = f"Tell agents to ask {name} for less, or to send its output to a file and search that."
    else:
        advice = f"Call {name} with a filter or limit, or from a subagent that reports only what is needed."
    return Wording(title, body, advice)
