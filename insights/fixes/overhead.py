"""The setting or habit that cuts overhead, and what it would have saved."""

from django.db.models import Sum
from msgspec.structs import replace

from ingest.actions import Action
from insights.detectors import cache_rebuild, heavy_output
from insights.detectors.rebuilds import Cause
from insights.fixes.evidence import Evidence
from insights.fixes.fix import Fix, Form, rule
from insights.text.amounts import amount, money, tokens
from insights.text.phrases import code, plural


def _at_most(evidence: Evidence[cache_rebuild.Facts] | Evidence[heavy_output.Facts]) -> str:
    waste = evidence.insight.findings.filter(folded=False).aggregate(
        usd=Sum("waste_usd"), tokens=Sum("waste_tokens")
    )
    usd, count, runs = waste["usd"], int(waste["tokens"] or 0), len(evidence.runs)
    each = f", or {amount(usd and usd / runs, count // runs)} a run" if runs > 1 else ""
    return f"It would have saved up to {amount(usd, count)} in {plural(runs, 'run')}{each}." if count else ""


def for_cache_rebuild(evidence: Evidence[cache_rebuild.Facts]) -> Fix:
    fix = Fix(Form.HABIT, evidence.insight.suggestion, saving=_at_most(evidence))
    facts = [finding.facts for run in evidence.runs for finding in run]
    if cache_rebuild.calls_for_hour_cache(facts, gain := cache_rebuild.hour_cache_gain(evidence.runs)):
        saves = sum(run[0].facts.hour_saves_usd for run in evidence.runs)
        saving = (
            f"It would have saved {money(gain)} in {plural(len(evidence.runs), 'run')}: {money(saves)} less "
            f"for rebuilds, and {money(saves - gain)} more for writes."
        )
        return replace(fix, saving=saving)
    if facts[0].cause is Cause.UNKNOWN:
        guess = (
            "Logs do not record what changed in the prompt. This is the likeliest cause, given the timing."
        )
        return replace(fix, cautions=(guess,))
    return fix


def for_heavy_output(evidence: Evidence[heavy_output.Facts]) -> Fix:
    all_facts = (finding.facts for run in evidence.runs for finding in run)
    facts = evidence.impersonal(max(all_facts, key=lambda each: each.excess_tokens * each.calls))
    name, size = code(facts.name), f"{tokens(facts.tokens)} tokens"
    if facts.action is Action.READ:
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
    return replace(rule(summary, text), saving=_at_most(evidence))
