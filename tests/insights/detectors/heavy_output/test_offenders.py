from ingest.actions import Action
from insights.detectors.base import Finding
from insights.detectors.heavy_output.finding import Facts
from insights.detectors.heavy_output.offenders import offenders


def test_a_source_that_the_latest_runs_no_longer_meet_has_stopped():
    facts = [
        Facts(Action.READ, "old.go" if day < 6 else "new.go", "", False, "pi", 9, 9, 9, at=day * 86_400)
        for day in range(14)
    ]
    ranked = offenders([[Finding("", (0,), "", each)] for each in facts])
    assert [(each.worst.name, each.stopped) for each in ranked] == [("new.go", False), ("old.go", True)]
