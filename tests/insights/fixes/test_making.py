import pytest

from insights.detectors.fix import Fix, Form
from insights.fixes import fix_for
from tests.builder import RunBuilder
from tests.insights.fixes.samples import calling_rspec, insight_of

pytestmark = pytest.mark.django_db


def test_a_kind_with_no_fix_of_its_own_gives_its_suggestion():
    insight = insight_of("echo", RunBuilder().prompt("Explain.").reply("Let me check that again. " * 200))
    assert fix_for(insight) == Fix(Form.HABIT, insight.suggestion)


def test_a_kind_that_is_gone_gives_its_suggestion():
    insight = insight_of("recurring-error", *map(calling_rspec, range(3)))
    insight.kind = "gremlin"
    assert fix_for(insight) == Fix(Form.HABIT, insight.suggestion)


def test_an_insight_with_no_findings_left_gives_its_suggestion():
    insight = insight_of("recurring-error", *map(calling_rspec, range(3)))
    insight.findings.all().delete()
    assert fix_for(insight) == Fix(Form.HABIT, insight.suggestion)
