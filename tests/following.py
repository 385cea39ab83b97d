"""Write logs in pieces while they are followed, and read back all that the store then has of their runs."""

from contextlib import ExitStack

from ingest import models, store
from ingest.imports.following import Follower
from ingest.sources.folders import Folder
from ingest.sources.push import Push
from ingest.sources.walk import walk
from insights import pipeline
from insights.accounts.access import LOCAL
from insights.queries.filters import Filter
from insights.queries.report import build
from insights.worker import syncing
from tests.ways_in import connected


class Serving:
    """What `serve` does with a folder, one change at a time."""

    def __init__(self, root):
        self.folder = Folder(root)
        self.restart()

    def restart(self):
        self.follower = Follower(pipeline.follow_up)

    def look(self):
        syncing.take_in(self.folder, list(self.folder.files()), False, self.follower)

    def close(self):
        pass


class Pushing(ExitStack):
    """The same for `push --watch`."""

    def __init__(self, root):
        super().__init__()
        self.root = root
        self.server, self.receipts = self.enter_context(connected(root))
        self.restart()

    def restart(self):
        self.push = Push(self.receipts, (), watch=True)

    def look(self):
        return self.push.send(walk(self.root), self.server)


def append(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.write(data.encode() if isinstance(data, str) else data)


def write_in_pieces(follower, logs, chance, pieces, restarts=0.15):
    """Write these bytes, by path, cut anywhere and interleaved, and have each piece looked at."""
    cut = {}
    for path, data in logs.items():
        ends = sorted({*chance.choices(range(1, len(data)), k=pieces), len(data)})
        cut[path] = [data[start:end] for start, end in zip([0, *ends], ends, strict=False)]
    while waiting := [path for path in cut if cut[path]]:
        append(path := chance.choice(waiting), cut[path].pop(0))
        if chance.random() < restarts:
            follower.restart()
        follower.look()


def contents(but=()):
    """Give every run's rows and text, less what only tells how often it was written, and `but` columns."""

    def rows(query, *order):
        left_out = {"id", "revision", "place_id", "project_id", "unmerged_project_id", *but}
        return [
            {k: v for k, v in row.items() if k not in left_out} for row in query.order_by(*order).values()
        ]

    runs = models.Run.objects.order_by("id")
    return {
        "runs": rows(runs, "id"),
        "projects": list(runs.values_list("project__name", flat=True)),
        "texts": [store.load(row).run for row in runs],
        "steps": rows(models.Step.objects, "run", "number"),
        "calls": rows(models.ModelCall.objects, "run", "number"),
        "index": [sorted(row["terms"].split()) for row in rows(models.SearchEntry.objects, "id")],
        "pairs": [bytes(row["pairs"]) for row in rows(models.PairFilter.objects, "id")],
        "grams": [bytes(row["grams"]) for row in rows(models.GramFilter.objects, "id")],
        "usage": rows(models.Usage.objects, "run", "day", "model"),
    }


def report():
    pipeline.settle()
    return build(Filter(), LOCAL)
