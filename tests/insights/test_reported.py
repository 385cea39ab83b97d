import operator
import re

import pytest

from insights.accounts.access import LOCAL
from insights.pipeline.importing import import_paths
from insights.queries.filters import Filter
from insights.queries.report import build
from tests.public import table

CASES = table("reported/EXPECTED.tsv")
RULE = re.compile(r"(?P<path>[\w.]+)(?:\[(?P<field>\w+)=(?P<wanted>[\w-]+)\])?(?P<sign>>?=)(?P<value>.+)")


def figure(report, path, field, wanted):
    found = report
    for name in path.split("."):
        found = found[name]
    if isinstance(found, list):
        return len([each for each in found if not field or each[field] == wanted])
    return found or 0


@pytest.mark.parametrize("case", CASES, ids=lambda case: case and case["case"])
def test_a_reported_case_gives_the_right_values(db, shared, case):
    import_paths([shared / "reported" / case["case"]])
    report = build(Filter(), LOCAL)
    for rule in case["right"].split(";"):
        path, field, wanted, sign, value = RULE.fullmatch(rule.strip()).groups()
        if path == "mentions":
            assert any(value in f"{each['title']} {each['body']}" for each in report["insights"]), rule
            continue
        right = pytest.approx(float(value), rel=0.005) if "usd" in path and sign == "=" else float(value)
        compare = operator.eq if sign == "=" else operator.ge
        assert compare(figure(report, path, field, wanted), right), rule
