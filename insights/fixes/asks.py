"""For a request that keeps being made: a skill that holds it, or a note of where its answer is."""

import json
import re
from collections import Counter

from django.db.models import Q

from ingest.actions import Action
from ingest.models import Step
from insights.detectors import repeated_ask
from insights.detectors.asks.filler import FILLER
from insights.detectors.text import code
from insights.fixes.evidence import Evidence
from insights.fixes.fix import Fix, Form, no_fix, rule
from insights.fixes.quoting import impersonal, is_repeatable
from insights.fixes.skills import numbered, skill_files, skill_name

_TURNS = 8  # the latest: they show how the work is done now
_STEPS = 6
_NAME_WORDS = 4
_QUESTION = re.compile(r"(?:what|where|which|why|how|who|when|explain)\b", re.IGNORECASE)
_VERBS = {Action.READ: "Read", Action.RUN: "Run", Action.EDIT: "Edit"}


def for_repeated_ask(evidence: Evidence[repeated_ask.Facts]) -> Fix:
    texts = [impersonal(run[0].facts.text, evidence.folders) for run in evidence.runs[-_TURNS:]]
    request, steps = _template(texts), _usual_steps(evidence)
    files = [code(target) for action, target in steps if action is Action.READ]
    if _QUESTION.match(request) and files:
        return rule(
            "Note where the answer is, so that agents need not search. Better still, write down the answer.",
            f"For questions like {code(request)}, start with {' and '.join(files[:2])}.",
        )
    if request.endswith("…") or "```" in request:
        return no_fix(
            "The request is long, or holds pasted code. If it is a standing task, save it as a skill from "
            "one of the runs; if the runs were tries at one task, there is nothing to keep."
        )
    lines = [f"Carry out this request: {code(request, repeated_ask.QUOTED_CHARACTERS)}"]
    if "<value>" in request:
        lines += ["", "Take `<value>` from what the user says, and ask if it is missing."]
    listed = [f"{_VERBS[action]} {code(target, 120)}." for action, target in steps]
    for routine in evidence.insight.routines.filter(listed=True).order_by("id"):
        listed.append(f"Go through {', '.join(code(impersonal(step)) for step in routine.extra['steps'])}.")
    if listed:
        lines += ["", "Earlier runs mostly took these steps:", "", *numbered(listed)]
    words = [
        word for word in re.findall(r"\w+", request.replace("<value>", "").lower()) if word not in FILLER
    ]
    name = skill_name(words[:_NAME_WORDS], evidence.insight.id)
    description = f"Carries out a standing request. Use when asked something like {code(request, 160)}."
    bare = "The runs share no steps, so it holds only the request. Add how you want it done."
    return Fix(
        Form.SKILL,
        f"Keep this request as the skill {code(name)}, so that nobody has to type or explain it again.",
        files=skill_files(name, evidence.agents, description, lines),
        cautions=() if listed else (bare,),
    )


def _template(texts: list[str]) -> str:
    """The commonest wording, with `<value>` where requests differ in just one thing."""
    for length, _ in Counter(len(text.split()) for text in texts).most_common(1):
        alike = [text.split() for text in texts if len(text.split()) == length]
        columns = [tuple(word.rstrip(".,;:?!") for word in column) for column in zip(*alike, strict=True)]
        varying = {column for column in columns if len(set(column)) > 1}
        if len(varying) == 1 and 2 * len(alike) > len(texts):
            return " ".join(
                word.replace(column[0], "<value>", 1) if column in varying else word
                for word, column in zip(alike[0], columns, strict=True)
            )
    return Counter(reversed(texts)).most_common(1)[0][0]


def _usual_steps(evidence: Evidence[repeated_ask.Facts]) -> list[tuple[Action, str]]:
    """The files and commands that most of the latest turns share, in the order first met."""
    findings = evidence.insight.findings.filter(folded=False).order_by("-run__started_at", "run", "step")
    turns, runs = Q(pk__in=[]), set()
    for finding in findings[:_TURNS]:
        first, last = json.loads(finding.data)["span"]
        turns |= Q(run=finding.run_id, number__range=(first, last))
        runs.add(finding.run_id)
    steps = Step.objects.filter(turns, action__in=list(_VERBS), outcome="ok").order_by("number", "run")
    taken = dict.fromkeys(
        (run, Action(action), impersonal(target, evidence.folders))
        for run, action, target in steps.values_list("run", "action", "target")
    )
    counts = Counter((action, target) for _, action, target in taken if is_repeatable(target))
    return [step for step, count in counts.items() if count > max(1, len(runs) / 2)][:_STEPS]
