import json
import os

import pytest
import tzlocal
from django.core.exceptions import ImproperlyConfigured

from insights.models import TimeZone
from insights.upkeep.time_zone import adopt, machine_zone
from tests.command import Command, wait_for
from tests.services import HTTP


def zone_of(wheelspin, **variables):
    usual, wheelspin.env = wheelspin.env, wheelspin.env | variables
    said = wheelspin("report", "--format", "md").stdout
    wheelspin.env = usual
    return said.partition("Days are in ")[2].partition(",")[0]


def late_on_sunday(folder, name):
    """Write a run of 1 March in UTC, when it is Monday in Tokyo."""
    at = "2026-03-01T22:00:00Z"
    messages = [{"role": role, "content": "Hello.", "timestamp": at} for role in ("user", "assistant")]
    folder.mkdir(exist_ok=True)
    (folder / f"{name}.jsonl").write_text(json.dumps({"id": name, "messages": messages}) + "\n")
    return folder


@pytest.mark.parametrize(
    ("variable", "zone"),
    [
        ("Asia/Tokyo", "Asia/Tokyo"),
        (":America/Lima", "America/Lima"),
        ("JST-9", "Etc/GMT-9"),
        ("<-03>3", "Etc/GMT+3"),
        ("UTC0", "UTC"),
        ("Etc/UTC", "UTC"),
        ("XXX99", "UTC"),
        ("", "UTC"),
        ("Mars/Olympus", "Europe/Oslo"),
        ("../zone", "Europe/Oslo"),
        (None, "Europe/Oslo"),
    ],
)
def test_the_machines_zone_is_that_of_tz_or_else_the_systems(monkeypatch, variable, zone):
    monkeypatch.setattr(tzlocal, "get_localzone_name", lambda: os.environ["TZ"] == "UTC" or "Europe/Oslo")
    assert (machine_zone(variable), os.environ["TZ"]) == (zone, "UTC")


@pytest.mark.parametrize("answer", [lambda: None, lambda: "Nowhere", lambda: {}["conflicting"]])
def test_a_system_that_names_no_zone_counts_in_utc(monkeypatch, answer):
    monkeypatch.setattr(tzlocal, "get_localzone_name", answer)
    assert machine_zone(None) == "UTC"


@pytest.mark.django_db
@pytest.mark.parametrize("is_new", [True, False])
def test_a_store_without_a_zone_keeps_that_of_the_setting(settings, is_new):
    settings.CHOSEN_TIME_ZONE, settings.MACHINE_TZ = "Europe/Oslo", "Asia/Tokyo"
    adopt(is_new)
    assert TimeZone.objects.get().name == "Europe/Oslo"


@pytest.mark.django_db
def test_a_zone_that_this_machine_lacks_is_named(settings):
    TimeZone.objects.create(name="Mars/Olympus")
    with pytest.raises(ImproperlyConfigured, match="Mars/Olympus: set WHEELSPIN_TIME_ZONE"):
        adopt()


def test_a_new_store_takes_the_machines_zone_and_keeps_it(tmp_path, wheelspin):
    with Command.in_folder(tmp_path / "new") as new:
        new.env["TZ"] = "Asia/Tokyo"
        new("import", late_on_sunday(tmp_path / "logs", "first"))
        new.env["TZ"] = "America/Lima"
        with new.serving("--watch", late_on_sunday(tmp_path / "more", "second")) as server:
            monday = f"{server.url}/api/v1/report/?since=2026-03-02"
            wait_for(lambda: HTTP.get(monday).json()["totals"]["runs"] == 2)  # a child stored the second
        assert zone_of(new, WHEELSPIN_TIME_ZONE="Europe/Oslo") == "Europe/Oslo"
        new("backup", tmp_path / "backup")
    wheelspin("restore", tmp_path / "backup")
    assert zone_of(wheelspin) == "Asia/Tokyo"
    assert wheelspin.json("report", "--since", "2026-03-02")["totals"]["runs"] == 2
