import pytest

from insights.accounts.access import LOCAL
from insights.pipeline.importing import import_paths
from insights.queries.filters import Filter
from insights.queries.report import build
from tests.public import table


@pytest.mark.parametrize("case", table("cases/EXPECTED.tsv"), ids=lambda case: case and case["case"])
def test_a_public_case_gives_its_one_insight_or_none(db, shared, case):
    import_paths([shared / "cases" / case["case"]])
    insights = build(Filter(), LOCAL)["insights"]
    if not case["kinds"]:
        assert insights == []
        return
    [insight] = insights
    assert insight["kind"] in case["kinds"].replace(",", " ").replace("|", " ").split()
    for check in filter(None, case["check"].split(";")):
        name, _, expected = check.strip().partition("=")
        if name == "mentions":
            assert expected in " ".join([insight["title"], insight["body"], insight["suggestion"]])
        else:
            assert insight[name] == pytest.approx(float(expected))
