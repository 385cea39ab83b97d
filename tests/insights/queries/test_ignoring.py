import pytest

from ingest.models import Project
from insights import pipeline
from insights.accounts.access import LOCAL
from insights.models import Analysis, Finding, StageRecord, Tuning
from insights.queries.filters import Filter
from insights.queries.ignoring import preview, saved_effects
from insights.queries.report import build
from insights.upkeep.retention import expire
from tests.builder import RunBuilder
from tests.insights.pipeline.samples import stumbling
from tests.insights.upkeep.test_resuming import SOME_DAY
from tests.stored import put

pytestmark = pytest.mark.django_db


def failing(command, error="Error: port 80 is in use"):
    return RunBuilder().repeat(6, command, error, 2)


def rule(text, kind=""):
    return {"kind": kind, "text": text}


def shown():
    report = build(Filter(), LOCAL)
    return {each["title"]: each["occurrences"] for each in report["insights"]}, report["totals"]["waste_usd"]


def told(effect):
    return {each.title: len(each.rows) for each in effect.insights}


@pytest.fixture
def shop():
    runs = [
        failing("make deploy"),
        failing("ls tools", "ls: tools: Permission denied"),
        failing("npm run calls"),
    ]
    put(*runs, *map(stumbling, "abc"))
    return Project.objects.get()


@pytest.mark.parametrize(
    ("wanted", "findings"),
    [
        (rule("ls"), 1),
        (rule("PORT 80"), 2),
        (rule("make deploy", "error-loop"), 1),  # and it does not come back as a call loop
        (rule("seed.py"), 3),
        (rule("seed.py", "stall"), 0),
        (rule("false"), 0),
        (rule("tries"), 0),
    ],
)
def test_saving_a_rule_hides_just_what_its_preview_said(shop, wanted, findings):
    (before, waste), effect = shown(), preview(wanted, shop.id, LOCAL)
    assert effect.findings == findings
    pipeline.tune(shop, {}, [wanted])
    assert told(*saved_effects(shop.id, LOCAL)) == told(effect)
    pipeline.settle()
    after, waste_left = shown()
    assert after | told(effect) == before and not after.keys() & told(effect)
    assert waste - waste_left == pytest.approx(effect.usd or 0)
    [saved] = saved_effects(shop.id, LOCAL)
    assert (told(saved), saved.usd) == (told(effect), effect.usd)


def test_a_preview_leaves_out_what_is_hidden_already(shop):
    pipeline.tune(shop, {}, [rule("make")])
    effect = preview(rule("port 80"), shop.id, LOCAL)
    assert (effect.findings, effect.already) == (1, 1)


def test_a_rule_hides_and_gives_back_the_findings_of_runs_whose_text_has_expired(shop):
    expire(SOME_DAY)
    before = shown()
    for rules, insights in (([rule("port 80"), rule("python")], 1), ([], 4)):
        pipeline.tune(shop, {}, rules)
        pipeline.settle()
        assert len(shown()[0]) == insights
    assert shown() == before


def test_an_upgrade_keeps_a_rule_and_finds_again_what_it_had_dropped(shop):
    Tuning.objects.create(project=shop, ignore=[rule("ls")])
    Finding.objects.all().delete()
    Analysis.objects.update(inputs={})
    StageRecord.objects.update(version="an older one")
    pipeline.settle()
    assert len(shown()[0]) == 3
    assert [effect.findings for effect in saved_effects(shop.id, LOCAL)] == [1]
