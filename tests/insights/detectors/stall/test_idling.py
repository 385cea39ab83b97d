"""The conditions that `stall` asks early save work, and hide no finding."""

import random

from ingest.trace import Author, Kind
from insights.detectors import stall
from insights.detectors.stall import idling
from insights.detectors.stall.twins import Twins
from insights.timeline.timeline import Timeline
from tests.builder import RunBuilder

SEARCHES = ["grep -r tax_rate .", "grep -r taxRate .", "grep -r TAX_RATE .", "grep -r tax_rate src/"]


def near_stall(rng):
    """Make a run of like steps, some in one response, with now and then a thing that ends a streak."""
    run = RunBuilder().prompt("Fix the tax.")
    for n in range(rng.randint(3, 16)):
        match rng.choices(["call", "words", "notice", "edit"], [6, 5, 1, 0.5])[0]:
            case "call":
                run.bash(rng.choice(SEARCHES), rng.choice(["", "", "none", f"took {n}ms", f"hit {n}"]))
            case "words":
                run.reply(
                    rng.choice(["Let me look.", "Let me look!", ""]), rng.choice([Kind.REPLY, Kind.THOUGHT])
                )
            case "notice":
                run.prompt(rng.choice(["a notice", "another"]), Author.HARNESS)
            case "edit":
                run.edit(f"tax{n}.py")
        step = run.run.steps[-1]
        if step.call and rng.random() < 0.4:
            step.call = next((each.call for each in reversed(run.run.steps[:-1]) if each.call), None)
    return run


def test_the_early_conditions_hide_no_stall(monkeypatch):
    rng = random.Random(0)
    cases = [(near_stall(rng), stall.Thresholds(window=rng.randint(1, 4), min_tokens=0)) for _ in range(250)]

    def findings():
        return [list(stall.find(run.timeline(), thresholds)) for run, thresholds in cases]

    quick = findings()
    monkeypatch.setattr(idling, "_in_known_places", lambda timeline, span: [list(span)])
    monkeypatch.setattr(Timeline, "looks_elsewhere", property(lambda self: [False] * len(self.steps)))
    monkeypatch.setattr(Twins, "_second_tries", lambda self, steps: list(range(len(steps))))
    assert findings() == quick
    assert 25 < sum(map(bool, quick)) < 225


def test_no_result_is_read_where_each_call_looks_somewhere_new(monkeypatch):
    read = []
    monkeypatch.setattr(idling, "_unseen_lines", lambda timeline, stretch: read.append(stretch))
    run = RunBuilder().prompt("Look around.")
    for n in range(20):
        run.reply("Let me look.").read(f"part{n}.py", "1 2 3")
    assert not list(stall.find(run.timeline(), stall.Thresholds()))
    assert not read
