"""People ask for much the same thing in run after run.

## Finds
A request that a person typed in at least three of a project's runs, in much the same words. MinHash finds
likely matches, and a group forms only while its requests are alike on average, so a chain of near matches
does not become one group. Install the `embeddings` extra and set `WHEELSPIN_EMBEDDING_MODEL` (for example to
`sentence-transformers/all-MiniLM-L6-v2`) to group by meaning instead. After an error, or a batch that needs
more than 20 seconds, grouping falls back to MinHash and the insight says so.

This kind is experimental. Its groups are nearly always true, but in the public traces nearly all of them are
benchmark tasks and test prompts that were run again on purpose, and a log does not tell those from a need.

## Costs
Nothing is counted as waste, since the work may have been needed. The insight shows what those turns cost.

## Stays silent
- On what an agent or its harness wrote: markers, reminders, and the tasks of subagents.
- On slash commands, which are saved requests already.
- On assent and follow-ups that name nothing, such as "yes, do it" or "try again".
- On an answer to the agent's own question, such as a name or a choice among options.
- On a later remark that is no question and leads to no tool call, such as a report or a farewell, and
  on a report that ends in "What next?".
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

from insights.detectors.asks.prompts import gist, without_templates
from insights.detectors.asks.turns import Turn, asking_turns
from insights.detectors.base import CrossRun, Detector, Finding, Theme, Wording
from insights.text.phrases import clip, plural
from insights.timeline.timeline import Timeline

QUOTED_CHARACTERS = 600  # enough to write a skill from, and little enough to show to the whole team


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


class Facts(Struct, frozen=True):
    text: str  # the request, without its template
    method: Literal["minhash", "embedding"]
    fallback: str | None = None  # why the embedding model that was asked for was not used


def extract(timeline: Timeline, thresholds: Thresholds) -> Signal | None:
    turns = list(asking_turns(timeline))
    return Signal(turns) if turns else None


def compare(signals: Mapping[int, Signal], thresholds: Thresholds) -> Iterator[tuple[int, Finding[Facts]]]:
    if len(signals) < thresholds.min_runs:
        return
    turns = [(run, turn) for run, signal in signals.items() for turn in signal.turns]
    requests = without_templates(dict.fromkeys(turn.text for _, turn in turns))
    words = {prompt: gist(request) for prompt, request in requests.items()}
    # Sorted, so that the groups do not depend on the order of the runs.
    distinct = sorted(set(words.values()) - {""})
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
        f"Asked again and again: “{clip(facts.text, 70)}”",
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
    across=CrossRun(Signal, extract, compare, variables=("WHEELSPIN_EMBEDDING_MODEL",)),
    experimental=True,
)
