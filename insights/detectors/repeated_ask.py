"""People ask for much the same thing in run after run.

## Finds
A request that a person typed in three or more runs of a project, in much the same words. MinHash finds
likely matches, and a group forms only while its requests are alike on average, so a chain of near matches
does not become one group. Install the `embeddings` extra and set `WHEELSPIN_EMBEDDING_MODEL` (for example to
`sentence-transformers/all-MiniLM-L6-v2`) to group by meaning instead. If the model fails, or takes over
20 seconds on a batch, MinHash is used and the insight says so.

## Costs
Nothing is counted as waste, since the work may have been needed. The insight shows what those turns cost.

## Stays silent
- On what an agent or its harness wrote: markers, reminders, and the tasks of subagents.
- On slash commands, which are saved requests already.
- On assent and follow-ups that name nothing, such as "yes, do it" or "try again".
- On an answer to the agent's own question, such as a name or a choice among options.
- On a prompt that spells out its own reply, such as "Reply with the word ok".
- On different tasks inside one long template. The template is set aside and the tasks are compared.
- On a request repeated within one run, or copied into a fork.

## Example
Four runs open with some form of "How do I reset the staging database to last night's backup?", and the
agent works out the answer each time.

## What to do
Write the answer to a question in the project's instructions file. Save a task as a skill or a command.
"""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Literal

from msgspec import Meta, Struct
from xxhash import xxh3_64_hexdigest

from ingest.trace import Author, Kind, Step
from insights.detectors.asks.prompts import (
    asks_for_something,
    dictates,
    has_content,
    plain,
    typed,
    without_templates,
)
from insights.detectors.base import CrossRun, Detector, Finding, Theme, Wording
from insights.detectors.text import clip, plural
from insights.detectors.timeline import Timeline

# A task may stand before or after a long template, so a longer prompt keeps half of this from each end.
STORED_CHARACTERS = 16_000
COMPARED_CHARACTERS = 1_000  # a request is stated early; what follows is mostly pasted material
QUOTED_CHARACTERS = 600


class Thresholds(Struct, frozen=True):
    min_runs: Annotated[int, Meta(ge=2, le=1000, description="Runs that must hold the request.")] = 3
    similarity: Annotated[
        float, Meta(ge=0.3, le=1, description="Mean similarity of wording within a group, with MinHash.")
    ] = 0.59
    embedding_similarity: Annotated[
        float, Meta(ge=0.3, le=1, description="Mean similarity of meaning within a group, with embeddings.")
    ] = 0.75


class Turn(Struct, frozen=True, array_like=True):
    first: int  # the prompt's step
    last: int
    text: str
    at: float | None


class Signal(Struct, frozen=True):
    turns: list[Turn]


class Facts(Struct, frozen=True):
    text: str  # the request, without its template
    method: Literal["minhash", "embedding"]
    fallback: str | None = None  # why the embedding model that was asked for was not used


def extract(timeline: Timeline, thresholds: Thresholds) -> Signal | None:
    steps = timeline.steps
    prompts = [i for i, step in enumerate(steps) if step.kind is Kind.PROMPT and step.author is Author.PERSON]
    turns = []
    for first, following in zip(prompts, [*prompts[1:], len(steps)], strict=False):
        text = "" if first in timeline.inherited else typed(steps[first].text)
        if len(text) > STORED_CHARACTERS:
            text = f"{text[: STORED_CHARACTERS // 2]}\n{text[-STORED_CHARACTERS // 2 :]}"
        opens_run = first == prompts[0]
        if (
            has_content(plain(text[:COMPARED_CHARACTERS]), opens_run=opens_run)
            and not (turns and _is_answer(steps, first))
            and not _is_dictated(text, steps[first + 1 : following])
        ):
            turns.append(Turn(first, following - 1, text, steps[first].at))
    return Signal(turns) if turns else None


def _is_answer(steps: Sequence[Step], prompt: int) -> bool:
    before = steps[prompt - 1]
    return before.kind is Kind.REPLY and asks_for_something(before.text)


def _is_dictated(text: str, turn: Sequence[Step]) -> bool:
    done = [step for step in turn if step.kind in (Kind.TOOL, Kind.REPLY)]
    return len(done) == 1 and dictates(text, done[0].text)


def compare(signals: Mapping[int, Signal], thresholds: Thresholds) -> Iterator[tuple[int, Finding[Facts]]]:
    if len(signals) < thresholds.min_runs:
        return
    turns = [(run, turn) for run, signal in signals.items() for turn in signal.turns]
    requests = without_templates(dict.fromkeys(turn.text for _, turn in turns))
    words = {prompt: plain(request[:COMPARED_CHARACTERS]) for prompt, request in requests.items()}
    # Sorted, so that the groups do not depend on the order of the runs.
    distinct = sorted(each for each in set(words.values()) if has_content(each, opens_run=True))
    if not distinct:
        return
    leaders, method, fallback = _group(distinct, thresholds)
    group_of = dict(zip(distinct, leaders, strict=True))

    groups = defaultdict(list)
    for run, turn in turns:
        if words[turn.text] in group_of:
            groups[group_of[words[turn.text]]].append((run, turn))
    for members in groups.values():
        if len({run for run, _ in members}) >= thresholds.min_runs:
            # Later runs cannot change the oldest request.
            _, first = min((turn.at or 0, words[turn.text]) for _, turn in members)
            subject = f"{first[:60]} {xxh3_64_hexdigest(first.encode())}"
            for run, turn in members:
                facts = Facts(clip(requests[turn.text], QUOTED_CHARACTERS), method, fallback)
                detail = f"“{clip(facts.text, 120)}”"
                yield run, Finding(subject, (turn.first,), detail, facts, span=(turn.first, turn.last))


def _group(
    texts: Sequence[str], thresholds: Thresholds
) -> tuple[list[int], Literal["minhash", "embedding"], str | None]:
    """The first text of each text's group, the method, and why that is not the one asked for."""
    from insights.detectors.asks import clusters, embeddings, minhash  # these import numpy

    fallback = None
    if model := os.environ.get("WHEELSPIN_EMBEDDING_MODEL"):
        try:
            vectors, bands = embeddings.fingerprint(texts, model)
            return clusters.cluster(vectors, bands, thresholds.embedding_similarity), "embedding", None
        except embeddings.EmbeddingError as error:
            fallback = str(error)
    vectors, bands = minhash.fingerprint(texts)
    return clusters.cluster(vectors, bands, thresholds.similarity), "minhash", fallback


def word(runs: Sequence[Sequence[Finding[Facts]]]) -> Wording:
    facts = runs[0][0].facts
    times = plural(sum(map(len, runs)), "time")
    how = "by meaning, with embeddings" if facts.method == "embedding" else "by wording, with MinHash"
    why = f", because {facts.fallback}" if facts.fallback else ""
    return Wording(
        f"Asked in {plural(len(runs), 'run')}: “{clip(facts.text, 70)}”",
        f"Much the same request was made {times} in {plural(len(runs), 'run')}, first as "
        f"“{clip(facts.text, 240)}”. The requests were grouped {how}{why}.",
        f"Keep what the agent worked out for “{clip(facts.text, 70)}”: an answer as a note in the project's "
        "instructions file, a task as a skill or a command.",
        {"method": facts.method},
    )


DETECTOR = Detector(
    kind="repeated-ask",
    theme=Theme.ROUTINE,
    version=1,
    doc=__doc__,
    thresholds=Thresholds,
    facts=Facts,
    word=word,
    across=CrossRun(Signal, extract, compare),
)
