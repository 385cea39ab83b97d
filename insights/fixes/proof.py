"""The proof of an insight's fix, with how often its script was used."""

from msgspec.structs import replace

from ingest.actions import Action
from ingest.actions.shapes import shape_of, unwrapped
from ingest.actions.syntax import parse
from ingest.models import Run, Step
from insights.fixes import fix_for
from insights.models import Insight, Status
from insights.pipeline.proofs import Proof, judged


def proof_of(insight: Insight) -> Proof | None:
    """Give the proof of an insight's latest fix. None until it is marked as fixed."""
    if insight.status == Status.FALSE_ALARM or (proof := judged(insight)) is None:
        return None
    return proof if proof.setting else replace(proof, script_runs=_script_runs(insight))


def _script_runs(insight: Insight) -> int | None:
    if not (scripts := [file for file in fix_for(insight).files if file.executable]):
        return None
    later = Run.objects.filter(project=insight.project_id, started_at__gt=insight.fixed_at)
    if insight.reopened_at:
        later = later.filter(started_at__lte=insight.reopened_at)
    steps = Step.objects.filter(run__in=later, action=Action.RUN, inherited=False)
    ending = "-" + scripts[0].name.rpartition("-")[2]  # the start of the id, which earlier names had too
    calls = steps.filter(target__contains=ending).values_list("run", "target")
    return len({run for run, command in calls if _calls(command, ending)} - {*insight.runs_ahead})


def _calls(command: str, script: str) -> bool:
    """Whether it runs the script in earnest, rather than `chmod` or `git add` on it."""
    return any(
        script in shape_of(unwrapped(each.words))[0] and "--dry-run" not in each.words
        for each in parse(command)
        if each.words
    )
