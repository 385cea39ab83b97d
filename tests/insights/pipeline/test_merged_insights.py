"""What people set, when a new version of a detector makes one insight of several."""

import pytest

from insights import pipeline
from insights.detectors.heavy_output import finding
from insights.models import Event, Insight, Status
from insights.pipeline.lifecycle import set_owner, set_status
from tests.builder import RunBuilder
from tests.stored import put


@pytest.mark.parametrize(
    ("statuses", "merged"),
    [
        ((Status.MUTED, Status.OPEN), Status.OPEN),
        ((Status.OPEN, Status.FALSE_ALARM), Status.OPEN),
        ((Status.FIXED, Status.MUTED), Status.OPEN),
        ((Status.MUTED, Status.MUTED), Status.MUTED),
        ((Status.FIXED, Status.FIXED), Status.FIXED),
    ],
)
def test_the_whole_takes_a_status_only_if_all_its_parts_had_it(db, monkeypatch, statuses, merged):
    run = RunBuilder().prompt("go").bash("npm ls", "word " * 20_000).bash("pip list", "name " * 20_000)
    for number in range(15):
        run.edit(f"{number}.py")
    with monkeypatch.context() as earlier:
        earlier.setattr(finding, "_subject", lambda facts: facts.name)
        put(run)
    parts = list(Insight.objects.order_by("title"))
    for part, status in zip(parts, statuses, strict=True):
        set_status(part, status)
    set_owner(parts[0], "Dana")

    pipeline.tune(parts[0].project, {"heavy-output": {"min_calls": 9}}, [])
    pipeline.settle()

    whole = Insight.objects.get(listed=True)
    assert (whole.status, whole.owner, whole.predecessors.count()) == (merged, "Dana", 2)
    history = list(
        whole.events.exclude(what=Event.What.ASSIGNED).order_by("at").values_list("what", flat=True)
    )
    assert set(statuses) <= set(history)
    assert history[-1] == merged
