"""Draw findings at random, and score them by the labels in `labels.tsv`."""

import csv
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from benchmarks.quality import naive, packets
from ingest import store
from ingest.models import Run
from insights.accounts.access import LOCAL
from insights.detectors.registry import DETECTORS
from insights.models import Finding
from insights.queries.figures import ranked
from insights.queries.filters import Filter

# A draw is spent once detectors were mended by its labels. Raise this for a new one, and label it afresh.
DRAW = 3
DRAWN = 30
TOP = 20
NAIVE = "naive loop"
LABELS = Path(__file__).with_name("labels.tsv")


class Item(NamedTuple):
    kind: str
    run: int
    steps: list[int]
    insight: str = ""

    @property
    def id(self):
        return store.key_of(DRAW, self.kind, self.run, self.steps)[:10]


def _items(findings):
    return [Item(*row) for row in findings.values_list("insight__kind", "run", "steps", "insight")]


def drawn():
    """For each kind, the number of findings and those drawn. Ids are hashes, so their order is random."""
    found = defaultdict(list)
    for item in _items(Finding.objects.counted()):
        found[item.kind].append(item)
    found[NAIVE] = [
        Item(NAIVE, row.id, steps) for row in Run.objects.all() for steps in naive.loops(store.load(row))
    ]
    return {
        kind: (len(found[kind]), sorted(found[kind], key=lambda i: i.id)[:DRAWN])
        for kind in [*DETECTORS, NAIVE]
    }


def top():
    """The costliest finding of each of the insights that waste most."""
    findings = Finding.objects.counted()
    return [
        _items(findings.filter(insight=each.id).order_by("-waste_usd", "run", "step"))[0]
        for each in ranked(Filter(), LOCAL)[:TOP]
    ]


def _labels():
    with LABELS.open() as file:
        return {
            row["id"]: (row["true"] == "yes", row["act"] == "yes")
            for row in csv.DictReader(file, delimiter="\t")
        }


def write_unlabelled(folder):
    labels = _labels()
    items = {item.id: item for item in [*top(), *(item for _, items in drawn().values() for item in items)]}
    for item in items.values():
        if item.id not in labels:
            path = folder / item.kind.replace(" ", "-") / f"{item.id}.txt"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(packets.packet(item))


def report():
    labels = _labels()
    print(
        f"Precision, model-labelled\n  {'':<32}findings   drawn  labelled    true  true and worth acting on"
    )
    for kind, (count, items) in [*drawn().items(), (f"top {TOP} by waste", (TOP, top()))]:
        marks = [labels[item.id] for item in items if item.id in labels]
        true, right = sum(true for true, _ in marks), sum(map(all, marks))
        name = f"{kind} (experimental)" if kind in DETECTORS and DETECTORS[kind].experimental else kind
        share = f" ({right / len(marks):.0%})" if marks else ""
        print(f"  {name:<32}{count:>8}{len(items):>8}{len(marks):>10}{true:>8}{right:>8}{share}")
