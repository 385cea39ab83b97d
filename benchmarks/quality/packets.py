"""What a judge is shown of a finding: what its kind claims, and the steps. Never its wording or reasons."""

from itertools import pairwise
from statistics import median

from django.db.models import Sum

from ingest import store
from ingest.formats.shared.values import as_text
from ingest.models import ModelCall, Run
from ingest.trace import Kind
from insights.detectors.heavy_prefix.plain import plain_size, tokenizer_of
from insights.detectors.registry import DETECTORS
from insights.models import Finding, Insight
from insights.text.amounts import money, money_range

# The published labels were given for these words. Any other kind claims the first line of its help page.
CLAIMS = {kind: detector.doc.partition("\n")[0] for kind, detector in DETECTORS.items()} | {
    "naive loop": "The marked calls are a loop: repeats that waste money.",
    "error-loop": "The marked calls try one thing three or more times, and at least half fail the same way.",
    "refetch-loop": "The marked calls fetch one output again and again only to see another cut of it.",
    "call-loop": "The marked calls repeat, with the same results and nothing changed or learned.",
    "busy-poll": "The marked calls only ask for the status of work under way, where a longer wait would do.",
    "stall": "In the marked steps the agent says or tries much the same, and nothing new comes back.",
    "echo": "The marked reply or thought has collapsed into repeating itself.",
    "recurring-error": "One specific failure recurs in three or more runs, and has a way out.",
    "failing-pattern": "This sequence of calls is frequent, and fails far more than the project's others.",
    "outlier-run": "This run is far from its project's usual ones.",
    "routine": "The same steps recur in three or more runs, and one script or tool could do them.",
    "repeated-ask": "Much the same request is made in three or more runs of this project.",
    "cache-rebuild": "At the marked step, context that had been cached was paid for in full again.",
    "heavy-output": "The marked results are very large or pile up, and many later model calls send them.",
    "heavy-prefix": "This run starts far larger than others of its project, or than a plain install does.",
}
# Outliers and heavy output are compared with other runs too, but their findings stand in one run.
_ACROSS_RUNS = {kind for kind, detector in DETECTORS.items() if detector.across} - {
    "outlier-run",
    "heavy-output",
}
_OF_THE_BILL = {"long-context", "unused-cache", "heavy-prefix"}  # their steps show nothing
_OTHER_RUNS = 2
_SHOWN = 12  # of the marked steps: the first and the last
_BETWEEN = 6  # unmarked steps in a gap


def packet(item):
    row = Run.objects.select_related("project").get(id=item.run)
    cited = Finding.objects.counted().filter(insight=item.insight).order_by("run", "step")
    others = list({each.run_id: each for each in cited.exclude(run=item.run)}.values())
    lines = [f"ID {item.id}", f"CLAIM {CLAIMS[item.kind]}"]
    lines += [
        f"PROJECT {row.project.name}, {row.project.runs.count()} runs; also cited in {len(others)} other runs"
    ]
    if item.insight:  # what a person would know in deciding whether to act
        costs = (cited.filter(run=row, step=item.steps[0]), cited, row.project.runs)
        here, everywhere, spend = (money(each.aggregate(usd=Sum("cost_usd"))["usd"]) for each in costs)
        lines.append(f"COST these steps {here}; all {cited.count()} cases {everywhere}; the project {spend}")
        if saving := Insight.objects.get(id=item.insight).saving if item.kind in _OF_THE_BILL else None:
            lines.append(
                f"REPLAYED SAVING of all cases, in the project's latest 30 days {money_range(*saving)}"
            )
    lines += _run(row, item.steps, item.kind)
    for other in others[:_OTHER_RUNS] if item.kind in _ACROSS_RUNS else ():
        lines += ["", "ANOTHER RUN", *_run(other.run, other.steps[:6], item.kind)]
    if item.kind == "heavy-prefix":
        firsts = ModelCall.objects.filter(
            run__project=row.project, run__agent=row.agent, run__parent_key="", number=0
        )
        sizes = sorted(
            sum(filter(None, each))
            for each in firsts.values_list("input", "cache_read", "cache_write_5m", "cache_write_1h")
        )
        lines.append(f"FIRST CONTEXTS OF THE PROJECT'S RUNS {sizes[:: len(sizes) // 20 + 1]}")
        lines.append(f"A PLAIN INSTALL STARTS AT ABOUT {plain_size(row.agent, tokenizer_of(row.model))}")
    if item.kind in ("outlier-run", "failing-pattern"):
        calls, failed = zip(*row.project.runs.values_list("tool_calls", "failed_calls"), strict=True)
        lines.append(
            f"USUAL RUN {median(calls)} tool calls; {sum(failed) / sum(calls):.0%} of all calls fail"
        )
    return "\n".join(lines) + "\n\n"


def _run(row, marked, kind):
    run = store.load(row).run
    cost = "no price" if row.cost_usd is None else f"${row.cost_usd:.2f}"
    yield f"RUN {run.agent}, {row.model}, {row.tool_calls} tool calls ({row.failed_calls} failed), {cost}"
    if kind == "repeated-ask":
        yield from (
            shown_step(run, number, True, 700)
            for number in range(marked[0], min(marked[0] + 1, len(run.steps)))
        )
        yield from (
            shown_step(run, number, False, 150)
            for number in range(marked[0] + 1, min(marked[0] + 3, len(run.steps)))
        )
        return
    yield f"TASK {_short(row.opening, 160)}"
    if kind in _OF_THE_BILL:
        yield from _bill(run)
        return
    if kind == "cache-rebuild":
        yield from _calls(run, marked[0])
    shown = marked if len(marked) <= _SHOWN else [*marked[: _SHOWN - 3], *marked[-3:]]
    near = {number for step in shown for number in range(step - _BETWEEN // 2, step + _BETWEEN // 2 + 1)}
    if kind == "outlier-run":
        near |= set(range(marked[0], marked[-1], max(1, len(run.steps) // 50)))
    previous, marks = -1, set(marked)
    for number in sorted(near & set(range(len(run.steps)))):
        if number > previous + 1:
            gap = set(range(previous + 1, number))
            yield f"   … {len(gap)} steps, {len(marks & gap)} of them marked"
        yield shown_step(
            run, number, number in marks, (1800 if kind == "echo" else 320) if number in marks else 130
        )
        previous = number
    if kind == "heavy-output":
        later = run.steps[marked[0] :]
        end = next((n for n, step in enumerate(later) if step.kind is Kind.COMPACTION), len(later))
        calls = {step.call for step in later[:end]} - {None}
        yield f"MODEL CALLS BEFORE THE NEXT COMPACTION OR THE END {len(calls) - 1}"


def _bill(run):
    calls = [call for call in run.calls if call.tokens and not call.aside]
    every = len(calls) // 25 + 1
    pauses = sorted(round(b.at - a.at) for a, b in pairwise(calls) if a.at and b.at)
    sizes = [call.tokens.context for call in calls[::every]]
    yield f"CONTEXT AT EVERY {every} OF {len(calls)} MODEL CALLS {sizes}"
    yield f"WRITTEN TO THE ONE-HOUR CACHE {sum(call.tokens.cache_write_1h for call in calls)}"
    yield f"LONGEST PAUSES IN SECONDS {pauses[-6:]}"


def _calls(run, step):
    at = next((n for n, call in enumerate(run.calls) if call.key == run.steps[step].call), 0)
    for number in range(max(0, at - 2), min(at + 2, len(run.calls))):
        call, before = run.calls[number], run.calls[max(0, number - 1)]
        pause = f"{call.at - before.at:.0f} s later" if call.at and before.at else "no time"
        yield f"{'>>' if number == at else '  '} MODEL CALL {number}, {call.model}, {pause}, {call.tokens}"


def shown_step(run, number, marked, width):
    step = run.steps[number]
    start = f"{'>>' if marked else '  '} {number} "
    if step.kind is not Kind.TOOL:
        return f"{start}{step.kind}{f' by {step.author}' if step.author else ''}: {_short(step.text, width)}"
    took = f", {step.seconds:.0f} s" if step.seconds and step.seconds >= 5 else ""
    result = "not recorded" if step.result is None else _short(step.result, width)
    arguments = _short(as_text(step.arguments), width)
    return f"{start}{step.tool} {arguments}\n        [{step.outcome}{took}] {result}"


def _short(text, width):
    line = " ".join(text.split())
    return (
        line
        if len(line) <= width
        else f"{line[: width * 2 // 3]} …[{len(text):,} characters]… {line[-width // 3 :]}"
    )
