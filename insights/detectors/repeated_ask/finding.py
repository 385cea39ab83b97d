"""Groups the requests of a project's runs, and reports the groups that recur."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace
from xxhash import xxh3_64_hexdigest

from ingest.trace import Author
from ingest.trace.unknown import is_redacted
from insights.detectors.base import Finding
from insights.detectors.repeated_ask.carrying import Carried, carried_by
from insights.detectors.repeated_ask.chores import BY_NAME, chores_in
from insights.detectors.repeated_ask.gains import Gain, gain_of
from insights.detectors.repeated_ask.prompts import gist, without_templates
from insights.detectors.repeated_ask.recipes import post_in
from insights.detectors.repeated_ask.reruns import Setting, are_reruns, setting_of
from insights.detectors.repeated_ask.team_skills import Used, skills_used
from insights.detectors.repeated_ask.turns import Turn, asking_turns
from insights.detectors.shared.replays import bill_in
from insights.ledger.work.skills import skills_of
from insights.text.phrases import clip
from insights.timeline.timeline import Timeline

QUOTED_CHARACTERS = 600  # enough to write a skill from, and little enough to show to the whole team
ANSWERED = 0.9  # a skill that is loaded for this share of an ask's turns is its fix already
_BRIEF_WORDS, _BRIEF_CHARACTERS = 6, 40  # about the length of a skill's name


class Thresholds(Struct, frozen=True):
    min_runs: Annotated[int, Meta(ge=2, le=1000, description="Runs that must hold the request.")] = 3
    similarity: Annotated[
        float, Meta(ge=0.3, le=1, description="Mean similarity of wording within a group, with MinHash.")
    ] = 0.61
    embedding_similarity: Annotated[
        float, Meta(ge=0.3, le=1, description="Mean similarity of meaning within a group, with embeddings.")
    ] = 0.75


class Signal(Struct, frozen=True):
    turns: list[Turn]
    setting: Setting = Setting()
    skills: Used = Used()


class Facts(Struct, frozen=True):
    text: str  # the request, without its template
    method: Literal["minhash", "embedding"]
    fallback: str | None = None  # why the embedding model that was asked for was not used
    redacted: bool = False  # a publisher took part of the request out
    chore: str = ""  # the name of the common chore that it asks for
    rerun: bool = False  # the runs of its group are trials of one task
    # Only for a chore.
    carried: Carried = Carried()
    gain: Gain = Gain()


def extract(timeline: Timeline, thresholds: Thresholds) -> Signal | None:
    if not any(step.author is Author.PERSON for step in timeline.steps):
        return None
    by_call = skills_of(timeline)
    turns = list(asking_turns(timeline, by_call))
    if chores := [index for index, turn in enumerate(turns) if chores_in(turn.text)]:
        bill = bill_in(timeline)
        for index in chores:
            span = turns[index].first, turns[index].last
            carried, post = carried_by(bill, *span), post_in(timeline, bill, *span)
            turns[index] = replace(turns[index], carried=carried, post=post)
    skills = skills_used(
        timeline, (name for i, name in enumerate(by_call) if i not in timeline.inherited_calls)
    )
    return Signal(turns, setting_of(timeline.run), skills) if turns or skills.names else None


def compare(signals: Mapping[int, Signal], thresholds: Thresholds) -> Iterator[tuple[int, Finding[Facts]]]:
    if len(signals) < thresholds.min_runs:
        return
    turns = [(run, turn) for run, signal in signals.items() for turn in signal.turns]
    requests = without_templates(dict.fromkeys(turn.text for _, turn in turns))
    words = {prompt: gist(request) for prompt, request in requests.items()}
    if len({run for run, turn in turns if words[turn.text]}) < thresholds.min_runs:
        return
    # A benchmark's tasks are told apart by their wording, even where they all ask for one chore.
    by_people = {turn.text for run, turn in turns if not signals[run].setting.is_benchmark}
    chore_of = {
        prompt: chores[0].name
        for prompt in by_people
        if words[prompt] and (chores := chores_in(requests[prompt]))
    }
    # Sorted, so that the groups do not depend on the order of the runs.
    distinct = sorted(set(words.values()) - {""})
    leaders, method, fallback = _group(distinct, thresholds)
    group_of = dict(zip(distinct, leaders, strict=True))

    groups: dict[str | int, list[tuple[int, Turn]]] = defaultdict(list)
    for run, turn in turns:
        if words[turn.text]:
            groups[chore_of.get(turn.text) or group_of[words[turn.text]]].append((run, turn))
    skills = [signal.skills for signal in signals.values()]
    for group, members in groups.items():
        if len({run for run, _ in members}) < thresholds.min_runs:
            continue
        chore = group if isinstance(group, str) else ""
        gain = gain_of(BY_NAME[chore], members, skills, thresholds.min_runs) if chore else Gain()
        if _has_skill(members) and not gain.fresh:
            continue
        is_short = all(is_brief(requests[turn.text]) for _, turn in members)
        rerun = are_reruns([(signals[run].setting, turn) for run, turn in members])
        # Later runs cannot change the oldest request.
        _, first = min((turn.at or 0, words[turn.text]) for _, turn in members)
        subject = chore or f"{first[:60]} {xxh3_64_hexdigest(first.encode())}"
        for run, turn in members:
            request = requests[turn.text]
            quoted = clip(request, QUOTED_CHARACTERS)
            facts = Facts(quoted, method, fallback, is_redacted(request), chore, rerun, turn.carried, gain)
            detail = f"“{clip(quoted, 120)}”"
            saving = gain.saving_in(turn) if chore or is_short else None
            span = turn.first, turn.last
            yield run, Finding(subject, (turn.first,), detail, facts, span=span, saving=saving)


def is_brief(request: str) -> bool:
    """Whether a request is as quick to type as a skill's name. A short question may have a long answer."""
    return (
        len(request.split()) <= _BRIEF_WORDS
        and len(request) <= _BRIEF_CHARACTERS
        and request[-1:] not in "?？"
    )


def _has_skill(members: Sequence[tuple[int, Turn]]) -> bool:
    skill, count = Counter(turn.skill for _, turn in members).most_common(1)[0]
    return bool(skill) and count >= ANSWERED * len(members)


def _group(
    texts: Sequence[str], thresholds: Thresholds
) -> tuple[list[int], Literal["minhash", "embedding"], str | None]:
    """Return the first text of each text's group, the method used, and why it is not the one asked for."""
    from insights.detectors.repeated_ask import clusters, embeddings, minhash  # these import numpy

    fallback = None
    if model := os.environ.get("WHEELSPIN_EMBEDDING_MODEL"):
        try:
            vectors, bands = embeddings.fingerprint(texts, model)
            return clusters.cluster(vectors, bands, thresholds.embedding_similarity), "embedding", None
        except embeddings.EmbeddingError as error:
            fallback = str(error)
    vectors, bands = minhash.fingerprint(texts)
    return clusters.cluster(vectors, bands, thresholds.similarity), "minhash", fallback
