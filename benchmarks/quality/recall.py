"""Known hard loops, and loops planted in real runs with noise and other calls between."""

import random
import uuid
from collections import Counter

from msgspec.structs import replace

from benchmarks.quality import naive
from ingest import store
from ingest.actions import Action
from ingest.models import Run
from ingest.trace import Kind, Outcome, Step
from insights.detectors.base import Overlap
from insights.detectors.registry import DETECTORS
from insights.models import Finding
from insights.timeline.timeline import Timeline
from tests.public import table

SAME_WASTE = [kind for kind, detector in DETECTORS.items() if detector.overlap is Overlap.SAME_WASTE]
HARD_STREAK = 64
HOSTS = 200
_LOOKS = (Action.READ, Action.SEARCH, Action.RUN, Action.CALL, Action.FETCH)
_FAILURES = [
    ("dotnet restore", "error NU1101: Unable to find package Billing.Core."),
    (
        "kubectl get pods",
        "The connection to the server was refused - did you specify the right host or port?",
    ),
    ("bundle exec rake db:migrate", "Could not locate Gemfile or .bundle/ directory"),
    ("swift build", "error: no such module 'Checkout'"),
    ("aws s3 ls s3://reports", "An error occurred (ExpiredToken) when calling the ListObjectsV2 operation"),
]
_NOISE = [
    lambda c: f"request {uuid.UUID(int=c.getrandbits(128))}",
    lambda c: f"2026-03-02 09:{c.randrange(60):02}:{c.randrange(60):02},{c.randrange(1000):03} INFO done",
    lambda c: f"Done in {c.uniform(0, 90):.1f}s.",
    lambda c: f"Time elapsed 00:00:{c.uniform(0, 59):05.2f}",
    lambda c: f"process {c.randrange(1000, 99999)} exited",
    lambda c: f'{{"requestId": "{c.getrandbits(96):024x}", "latency_ms": {c.randrange(900)}}}',
    lambda c: f"Date: Mon, 02 Mar 2026 09:{c.randrange(60):02}:{c.randrange(60):02} GMT",
    lambda c: f"<Session object at 0x7f{c.getrandbits(40):010x}>",
    lambda c: f"log: /tmp/tmp{''.join(c.choices('abcdefghijklmnopqrstuvwxyz0123456789_', k=8))}/out.log",
    lambda c: f"timestamp={1772442000 + c.randrange(9999)}",
]


def _shell(command, result, outcome=Outcome.OK):
    return Step("", Kind.TOOL, tool="Bash", arguments={"command": command}, result=result, outcome=outcome)


def _rounds(shape, looks, chance):
    """The steps of each round of a loop, without noise."""
    command, error = chance.choice(_FAILURES)
    count = chance.randint(3, 5)
    if shape == "one call":
        return [looks[:1]] * count
    if shape == "a cycle":
        return [looks[: chance.randint(2, 3)]] * count
    if shape == "errors":
        flags = ["", " --verbose", " 2>&1", " --debug", ""][:count]
        return [[_shell(command + flag, error, Outcome.ERROR)] for flag in flags]
    sizes = [20 * (n + 1) for n in range(count)]
    return [[_shell(f"{command} | head -n {n}", "\n".join(f"item {i}" for i in range(n)))] for n in sizes]


def _plant(run, looks, shape, chance):
    """The run with a loop in it, and that loop's steps."""
    looks = chance.sample(looks, len(looks))
    others, noise = looks[3:], chance.choice(_NOISE)
    start = chance.choice([n for n, step in enumerate(run.steps) if step.kind is Kind.TOOL]) + 1
    steps, planted = [], set()
    for steps_of_round in _rounds(shape, looks, chance):
        for step in steps_of_round:
            planted.add(start + len(steps))
            steps.append(replace(step, result=f"{noise(chance)}\n{step.result}"))
        steps += [others.pop() for _ in range(min(chance.randint(0, 2), len(others)))]
    steps = [replace(step, key=f"planted-{n}", call=None, at=None) for n, step in enumerate(steps)]
    return replace(run, steps=run.steps[:start] + steps + run.steps[start : start + 20]), planted


def _looks(stored):
    """The run's different calls that worked and changed nothing."""
    pairs = zip(stored.run.steps, stored.acts, strict=True)
    return list(
        {
            act.signature: step
            for step, act in pairs
            if act.action in _LOOKS and act.signature and not (act.changes or act.pause)
            if step.result and step.outcome in (Outcome.OK, Outcome.UNKNOWN)
        }.values()
    )


def report():
    print("\nRecall")
    hard = [
        row for row in table("traces/OUTCOMES.tsv") if int(row["longest_identical_streak"]) >= HARD_STREAK
    ]
    loops = Finding.objects.counted().filter(
        insight__kind__in=SAME_WASTE, run__file__in={row["file"] for row in hard}
    )
    found = {each.run_id for each in loops if len(each.steps) >= HARD_STREAK}
    print(f"  real hard loops: {len(found)} of {len(hard)}")

    chance = random.Random(1)
    rows = list(Run.objects.filter(tool_calls__range=(10, 300)).order_by("key"))
    detectors = [DETECTORS[kind] for kind in SAME_WASTE if DETECTORS[kind].find]
    planted, ours, theirs = Counter(), Counter(), Counter()
    for row in chance.sample(rows, len(rows)):
        stored = store.load(row)
        if len(looks := _looks(stored)) < 6 or planted["errors"] == HOSTS:
            continue
        for shape in ("one call", "a cycle", "errors", "re-fetches"):
            run, steps = _plant(stored.run, looks, shape, chance)
            timeline = Timeline(run)
            seen = [each.steps for d in detectors for each in d.find(timeline, d.thresholds())]
            planted[shape] += 1
            ours[shape] += any(len(steps.intersection(each)) >= 3 for each in seen)
            theirs[shape] += any(
                len(steps.intersection(each)) >= 3 for each in naive.loops(store.Stored(row, run))
            )
    for shape in planted:
        print(f"  planted, {shape:<12} {ours[shape]:>4} of {planted[shape]}   naive: {theirs[shape]}")
    found, count = ours.total(), planted.total()
    print(f"  planted, all          {found:>4} of {count}   naive: {theirs.total()}   ({found / count:.1%})")
