"""Write a skill that holds the request, or a note of its answer."""

import re
from collections import Counter
from collections.abc import Sequence, Set
from difflib import SequenceMatcher
from itertools import filterfalse

from ingest.actions import Action
from ingest.lazy import lazy
from ingest.trace.unknown import holds_unknown
from insights.detectors.fix import Evidence, Fix, Form, Work, no_fix, rule
from insights.detectors.repeated_ask.chore_fix import NO_GAIN, ONLY_IF_ASKED, chore_fix
from insights.detectors.repeated_ask.chores import BY_NAME
from insights.detectors.repeated_ask.filler import FILLER
from insights.detectors.repeated_ask.finding import QUOTED_CHARACTERS, Facts, is_brief
from insights.detectors.repeated_ask.wording import wordings
from insights.detectors.shared.skills import numbered, skill_files, skill_name
from insights.text.phrases import code
from insights.text.quoting import impersonal, is_repeatable, markdown

_TURNS = 8  # the latest: they show how the work is done now
_STEPS = 6
_NAME_WORDS = 3
_ANSWER_CHARACTERS = 300  # a note is paid for on every call
_ANSWER_WORDS = 3  # with fewer, it is "Done."
_ALIKE = 0.7  # the share of their words, in order, that two replies have in common
_QUESTION = lazy(r"(?:what|where|which|why|how|who|when|explain)\b", re.IGNORECASE)
_DIGIT = lazy(r"\d")
_SENDS = lazy(r"\b(?:push|publish|gh|glab)\b")
_VERBS = {Action.READ: "Read", Action.RUN: "Run", Action.EDIT: "Edit"}


def make(evidence: Evidence[Facts]) -> Fix:
    latest = evidence.runs[-1][0].facts
    if latest.rerun:
        return no_fix("They look like reruns of a benchmark or a test, so there is nothing to keep.")
    if latest.chore in BY_NAME:
        return chore_fix(BY_NAME[latest.chore], latest.gain, evidence)
    asked = [finding.facts for run in evidence.runs for finding in run if not finding.facts.redacted]
    if not asked:
        return no_fix("Part of the request is not in the logs, so it cannot be kept as it was made.")
    usual = impersonal(wordings(asked)[0], evidence.folders)
    texts = [impersonal(each.text, evidence.folders) for each in asked[-_TURNS:]]
    work = evidence.latest_work(_TURNS)
    request, steps = _template(usual, texts), _usual_steps(work, evidence.folders)
    name = skill_name(_telling(request.replace("<value>", ""))[:_NAME_WORDS], evidence.insight_id)
    if _QUESTION.match(request):
        answer = impersonal(_usual_answer(work.replies), evidence.folders)
        return _note(request, answer, steps) or _place_for_answer(request, name, evidence.agents)
    routines = evidence.linked_routines()
    if all(call.action is not Action.EDIT for call in work.calls):
        for routine in routines:
            if routine.fix.form is Form.SCRIPT and not routine.fix.rule:  # so its skill answers a request
                summary = "Install the script of the routine that answers this request, which has a skill"
                return Fix(Form.HABIT, f"{summary}: `wheelspin fix {routine.insight_id}`.")
    if request.endswith("…") or "```" in request:
        return no_fix(
            "The request is long, or holds pasted code. If it is a standing task, save it as a skill from "
            "one of the runs; if the runs were tries at one task, there is nothing to keep."
        )
    lines = [f"Carry out this request: {code(request, QUOTED_CHARACTERS)}"]
    if "<value>" in request:
        lines += ["", "Take `<value>` from what the user says, and ask if it is missing."]
    listed = [f"{_VERBS[action]} {code(target, 120)}." for action, target in steps]
    for routine in routines:
        listed.append(f"Go through {', '.join(code(impersonal(step)) for step in routine.steps)}.")
    if listed:
        lines += ["", "Earlier runs mostly took these steps:", "", *numbered(listed)]
    elif is_brief(request):
        return no_fix(NO_GAIN)
    if any(map(_SENDS.search, listed)):
        lines += ["", ONLY_IF_ASKED]
    description = f"Carries out a standing request. Use when asked something like {code(request, 160)}."
    bare = "The runs share no steps, so it holds only the request. Add how you want it done."
    return Fix(
        Form.SKILL,
        f"Keep this request as the skill {code(name)}, so that nobody has to type or explain it again.",
        files=skill_files(name, evidence.agents, description, lines),
        cautions=() if listed else (bare,),
        title=f"Keep a standing request as the skill {code(name)}",
    )


def _note(question: str, answer: str, steps: list[tuple[Action, str]]) -> Fix | None:
    if answer:
        return rule(
            "Keep the answer as a note, so that agents need not work it out again.",
            f"To the question {code(question, 120)} the answer is: {markdown(answer)}",
            "An agent gave this answer, in much the same words in several runs. Check it before you keep it.",
            title=f"Keep the answer to {code(question, 60)}",
        )
    sources = [code(target, 120) for action, target in steps if action is Action.READ][:2]
    if sources:
        return rule(
            "Note where the answer is, so that agents need not search. Better still, write down the answer.",
            f"For questions like {code(question, 120)}, start with {' and '.join(sources)}.",
            title=f"Note where to find the answer to {code(question, 60)}",
        )
    return None


def _place_for_answer(question: str, name: str, agents: Set[str]) -> Fix:
    quoted = code(question, 160)
    lines = [
        f"People keep asking: {quoted}",
        "",
        "If the answer is below, give it. If not, work it out, and offer to write it below for next time.",
        "",
        "## Answer",
    ]
    return Fix(
        Form.SKILL,
        f"Keep the answer in the skill {code(name)}, so that it is worked out once.",
        files=skill_files(name, agents, f"Holds the answer to {quoted}. Use when asked that.", lines),
        cautions=("The runs agree on no short answer, so it starts empty. Paste in the best from a run.",),
    )


def _template(usual: str, texts: Sequence[str]) -> str:
    """Put `<value>` in the usual request for a number that varies, or the one word in which others differ."""
    own, others = _words(usual), [_words(text) for text in texts]
    varying = set()
    for other in others:
        if any(map(_DIGIT.search, set(other) - set(own))):
            varying |= set(filter(_DIGIT.search, set(own) - set(other)))
    alike = [other for other in others if len(other) == len(own)]
    differing = {word for other in alike for word, its in zip(own, other, strict=True) if word != its}
    if len(differing) == 1 and 2 * len(alike) > len(others):
        varying |= differing
    return " ".join(
        word.replace(bare, "<value>", 1) if bare in varying else word
        for word, bare in zip(usual.split(), own, strict=True)
    )


def _words(text: str) -> list[str]:
    return [word.rstrip(".,;:?!") for word in text.split()]


def _usual_steps(work: Work, folders: Sequence[str]) -> list[tuple[Action, str]]:
    """List the files and commands that most runs share, in the order first met."""
    calls = (call for call in work.calls if call.action in _VERBS)
    taken = dict.fromkeys((run, action, impersonal(target, folders)) for run, action, target in calls)
    counts = Counter((action, target) for _, action, target in taken if is_repeatable(target))
    return [step for step, count in counts.items() if count > max(1, work.runs / 2)][:_STEPS]


def _usual_answer(replies: Sequence[str]) -> str:
    """Pick a short closing reply that most runs agree on. A single run's may be wrong, or private."""
    short = [
        text for text in replies if len(text) <= _ANSWER_CHARACTERS and len(_telling(text)) >= _ANSWER_WORDS
    ]
    for text in filterfalse(holds_unknown, short):
        alike = sum(SequenceMatcher(None, text.split(), other.split()).ratio() >= _ALIKE for other in short)
        if alike > max(1, len(replies) / 2):
            return text
    return ""


def _telling(text: str) -> list[str]:
    return [word for word in re.findall(r"\w+", text.lower()) if word not in FILLER]
