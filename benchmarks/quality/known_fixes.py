"""Ask `known_fix` about every failed call, knowing only the runs that had ended before it."""

import csv
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from benchmarks.quality.packets import shown_step
from ingest import store
from ingest.models import Project, Run
from insights.detectors.recurring_error import DETECTOR
from insights.detectors.recurring_error.finding import Signal
from insights.detectors.recurring_error.fix import as_rule
from insights.detectors.recurring_error.looking_up import Known, below, failure_in, look_up
from insights.pipeline.signals import signals_of
from insights.text.quoting import impersonal
from insights.timeline.failures import lacks_path
from insights.timeline.timeline import Timeline

LABELS = Path(__file__).with_name("known_fixes.tsv")
_LATER_STEPS = 14  # that a judge is shown


class Question(NamedTuple):
    row: Run
    step: int
    has_cause: bool
    met_before: bool
    answer: Known | None
    path_added: bool
    same_way: bool | None  # whether the run's own way out made that change. None if it found none

    @property
    def id(self):
        facts = self.answer.facts
        return store.key_of(self.row.key, self.step, facts.failed, facts.first, facts.worked)[:10]


def questions(project):
    """Ask once for each cause in a run, and once for each failed call that names none."""
    signals = signals_of(project, DETECTOR.kind, Signal)
    rows = list(project.runs.order_by("started_at", "key"))
    for row in rows:
        timeline, asked = Timeline(store.load(row).run), set()
        own = {step: each for each in signals.get(row.id, Signal([])).incidents for step in each.failed}
        for number in timeline.tool_steps:
            if not (timeline.failed[number] or number in own):
                continue
            step = timeline.steps[number]
            error = step.result or ""
            if added := lacks_path(error) and timeline.acts[number].paths:  # as the tool asks an agent to
                error += f"\n{added[0]}"
            failure = failure_in(impersonal(error, [row.cwd] if row.cwd else []))
            failure = failure and below(failure, project.short_name)
            if not failure:
                yield Question(row, number, False, False, None, False, None)
            elif failure.fingerprint not in asked:
                asked.add(failure.fingerprint)
                ended = (each.id for each in rows if each != row and _before(each.ended_at, step.at))
                earlier = {run: signals[run] for run in ended if run in signals}
                met = {each.fingerprint for signal in earlier.values() for each in signal.incidents}
                answer, changes = look_up(failure, earlier), own[number].changes if number in own else []
                same_way = answer.facts.change in changes if answer and changes else None
                yield Question(row, number, True, failure.fingerprint in met, answer, bool(added), same_way)


def _before(ended, at):
    return bool(ended and at) and ended.timestamp() < at


def _labels():
    with LABELS.open() as file:
        return {row["id"]: row["right"] for row in csv.DictReader(file, delimiter="\t")}


def write_unlabelled(folder):
    labels = _labels()
    (folder / "known-fix").mkdir(parents=True, exist_ok=True)
    for project in Project.objects.all():
        for each in questions(project):
            if each.answer and each.id not in labels:
                (folder / "known-fix" / f"{each.id}.txt").write_text(_packet(each))


def _packet(question):
    run, facts = store.load(question.row).run, question.answer.facts
    later = range(question.step + 1, min(question.step + 1 + _LATER_STEPS, len(run.steps)))
    lines = [
        f"ID {question.id}",
        "THE FAILED CALL",
        shown_step(run, question.step, True, 700),
        f"THE ANSWER {as_rule(facts)}",
        f"  failed: {facts.failed}\n  with: {facts.error}\n  first: {facts.first}\n  worked: {facts.worked}",
        "WHAT THE RUN DID NEXT, NOT KNOWING THE ANSWER",
        *(shown_step(run, number, False, 200) for number in later),
    ]
    return "\n".join(lines) + "\n\n"


def report():
    labels = _labels()
    print("known_fix, with only earlier runs known")
    for project in Project.objects.order_by("name"):
        asked = list(questions(project))
        answered = [each for each in asked if each.answer]
        ways = Counter(each.same_way for each in answered)
        marks = Counter(labels.get(each.id, "unlabelled") for each in answered)
        print(
            f"  {project.name}: {len(asked)} failures, {sum(each.has_cause for each in asked)} with a cause, "
            f"{sum(each.met_before for each in asked)} met before, {len(answered)} answered, "
            f"{sum(each.path_added for each in answered)} of them with the file's path added\n"
            f"    the run then made that change {ways[True]}, another {ways[False]}, none {ways[None]}\n"
            f"    right, model-labelled: {dict(marks.most_common())}"
        )
