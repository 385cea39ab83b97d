"""Write a rule that keeps the output out of the context, and say what it would have saved."""

from msgspec.structs import replace

from ingest.actions import Action
from ingest.actions.act import TOOL_LIST
from insights.detectors.fix import Evidence, Fix, no_fix, rule, saving_at_most
from insights.detectors.heavy_output.finding import Facts
from insights.text.amounts import tokens
from insights.text.phrases import code


def make(evidence: Evidence[Facts]) -> Fix:
    all_facts = (finding.facts for run in evidence.runs for finding in run)
    facts = evidence.impersonal(max(all_facts, key=lambda each: each.excess_tokens * each.calls))
    if not facts.name:
        return no_fix("The logs do not name the files. Open a run to see what they held.")
    name, size = code(facts.name), f"{tokens(facts.tokens)} tokens"
    if facts.name == TOOL_LIST:
        text = f"When you look for a tool, print only the names that match. Their descriptions can be {size}."
    elif facts.action is Action.READ:
        text = f"Do not read {name} whole ({size}). Search it, and read only the lines that you need."
    elif facts.action is Action.SEARCH:
        how = "`-l` or `-c`" if facts.name.endswith(("rg", "grep")) and facts.shell else "names or counts"
        text = f"Start a broad search with {name} by asking for {how}, then narrow it to one folder or file."
    elif facts.action is Action.POLL:
        text = "Send the output of a long-running command to a file, and read only its end."
    elif facts.shell:
        text = f"{name} can print {size}. Ask it for less, or send its output to a file and search that."
    else:
        text = f"{name} can return {size}. Give it a filter or a limit, or call it from a subagent."
    summary = "Keep this output out of the context, where every later call pays for it again."
    return replace(rule(summary, text), saving=saving_at_most(evidence))
