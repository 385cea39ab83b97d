"""Write a skill that holds the request, or a note of its answer."""

import re
from collections import Counter
from collections.abc import Sequence, Set
from difflib import SequenceMatcher
from itertools import filterfalse

from ingest.actions import Action
from ingest.actions.act import TOOL_LIST
from ingest.trace.unknown import holds_unknown
from insights.detectors.fix import Evidence, Fix, Form, Work, no_fix, rule
from insights.detectors.repeated_ask.chores import BY_NAME, Chore, chores_in
from insights.detectors.repeated_ask.filler import FILLER
from insights.detectors.repeated_ask.finding import QUOTED_CHARACTERS, Facts
from insights.detectors.shared.skills import numbered, skill_files, skill_name
from insights.text.phrases import code
from insights.text.quoting import impersonal, is_repeatable, markdown

_TURNS = 8  # the latest: they show how the work is done now
_CHORE_TURNS = 24  # a chore's turns differ more, so it takes more to see what they share
_OFTEN = 0.2  # the share of an ask's turns from which something belongs in its skill
_PLAIN = re.compile(rf"(?:git|pwd|ls|cd|sleep|{TOOL_LIST})\b")  # every agent knows these
_STEPS = 6
_SKILLS_NAMED = 2
_NAME_WORDS = 4
_ANSWER_CHARACTERS = 300  # a note is paid for on every call
_ANSWER_WORDS = 3  # with fewer, it is "Done."
_ALIKE = 0.7  # the share of their words, in order, that two replies have in common
_QUESTION = re.compile(r"(?:what|where|which|why|how|who|when|explain)\b", re.IGNORECASE)
_VERBS = {Action.READ: "Read", Action.RUN: "Run", Action.EDIT: "Edit"}


def make(evidence: Evidence[Facts]) -> Fix:
    latest = evidence.runs[-1][0].facts
    if latest.rerun:
        return no_fix("They look like reruns of a benchmark or a test, so there is nothing to keep.")
    if latest.chore in BY_NAME:
        return _chore_skill(BY_NAME[latest.chore], evidence)
    known = [run[0].facts.text for run in evidence.runs if not run[0].facts.redacted]
    if not known:
        return no_fix("Part of the request is not in the logs, so it cannot be kept as it was made.")
    texts = [impersonal(text, evidence.folders) for text in known[-_TURNS:]]
    work = evidence.latest_work(_TURNS)
    request, steps = _template(texts), _usual_steps(work, evidence.folders)
    name = skill_name(_telling(request.replace("<value>", ""))[:_NAME_WORDS], evidence.insight_id)
    if _QUESTION.match(request):
        answer = impersonal(_usual_answer(work.replies), evidence.folders)
        return _note(request, answer, steps) or _place_for_answer(request, name, evidence.agents)
    if request.endswith("…") or "```" in request:
        return no_fix(
            "The request is long, or holds pasted code. If it is a standing task, save it as a skill from "
            "one of the runs; if the runs were tries at one task, there is nothing to keep."
        )
    lines = [f"Carry out this request: {code(request, QUOTED_CHARACTERS)}"]
    if "<value>" in request:
        lines += ["", "Take `<value>` from what the user says, and ask if it is missing."]
    listed = [f"{_VERBS[action]} {code(target, 120)}." for action, target in steps]
    for routine in evidence.linked_routines():
        listed.append(f"Go through {', '.join(code(impersonal(step)) for step in routine)}.")
    if listed:
        lines += ["", "Earlier runs mostly took these steps:", "", *numbered(listed)]
    description = f"Carries out a standing request. Use when asked something like {code(request, 160)}."
    bare = "The runs share no steps, so it holds only the request. Add how you want it done."
    return Fix(
        Form.SKILL,
        f"Keep this request as the skill {code(name)}, so that nobody has to type or explain it again.",
        files=skill_files(name, evidence.agents, description, lines),
        cautions=(*([] if listed else [bare]), *_overlap(evidence)),
    )


def _chore_skill(chore: Chore, evidence: Evidence[Facts]) -> Fix:
    """Write out a chore, with others that are often asked for with it and the commands that runs used."""
    requests = [finding.facts.text for run in evidence.runs for finding in run]
    asked = Counter(each for request in requests for each in chores_in(request) if each is not chore)
    chores = [chore, *(each for each, count in asked.items() if count >= _OFTEN * len(requests))]
    lines = []
    for each in chores:
        lines += [f"## {each.name.capitalize()}", "", *numbered(each.steps), ""]
    if commands := _usual_commands(evidence.latest_work(_CHORE_TURNS), evidence.folders):
        lines += ["## Commands that worked here", "", *(f"- {code(each, 120)}" for each in commands), ""]
    name = skill_name(chore.name.split(), evidence.insight_id)
    aim = " and ".join(each.name for each in chores)
    return Fix(
        Form.SKILL,
        f"Keep this request as the skill {code(name)}, so that one command asks for it and it is done the "
        "same way each time.",
        files=skill_files(name, evidence.agents, f"Use when asked to {aim}.", lines[:-1]),
        cautions=("Its steps are the usual ones for this chore. Change them to suit.", *_overlap(evidence)),
    )


def _overlap(evidence: Evidence[Facts]) -> list[str]:
    """Warn of a skill that some people have already."""
    skills = [finding.facts.skill for run in evidence.runs for finding in run]
    loaded = [
        f"{code(skill)} for {count}"
        for skill, count in Counter(filter(None, skills)).most_common(_SKILLS_NAMED)
        if count > 1
    ]
    told = f"Of these {len(skills)} requests, agents loaded the skill {' and '.join(loaded)}."
    return [f"{told} If the whole team has such a skill, name it in this one's steps."] if loaded else []


def _usual_commands(work: Work, folders: Sequence[str]) -> list[str]:
    """List the commands that many runs share, commonest first."""
    ran = dict.fromkeys(
        (call.run, impersonal(call.target, folders)) for call in work.calls if call.action is Action.RUN
    )
    counts = Counter(command for _, command in ran if is_repeatable(command) and not _PLAIN.match(command))
    return [command for command, count in counts.most_common(_STEPS) if count > max(2, _OFTEN * work.runs)]


def _note(question: str, answer: str, steps: list[tuple[Action, str]]) -> Fix | None:
    if answer:
        return rule(
            "Keep the answer as a note, so that agents need not work it out again.",
            f"To the question {code(question, 120)} the answer is: {markdown(answer)}",
            "An agent gave this answer, in much the same words in several runs. Check it before you keep it.",
        )
    sources = [code(target, 120) for action, target in steps if action is Action.READ][:2]
    if sources:
        return rule(
            "Note where the answer is, so that agents need not search. Better still, write down the answer.",
            f"For questions like {code(question, 120)}, start with {' and '.join(sources)}.",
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


def _template(texts: list[str]) -> str:
    """Pick the commonest wording, with `<value>` where requests differ in just one thing."""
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
