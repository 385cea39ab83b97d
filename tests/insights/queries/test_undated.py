from datetime import date

import pytest

from insights.accounts.access import LOCAL
from insights.cli.terminal import show_report
from insights.queries.filters import Filter
from insights.queries.prices import prices_used
from insights.queries.report import build
from tests.insights.web.samples import error_loop, without_times
from tests.stored import put

pytestmark = pytest.mark.django_db

IN_WORDS = (
    *("/report/?", "/spend/?", "/runs/?", "/guard/?", "/api/v1/what-if/?cache_ttl=1h&"),
    *(f"/api/v1/report/?format={format}&" for format in ("md", "csv", "html")),
)


def test_all_that_takes_a_period_says_how_many_runs_with_no_times_it_leaves_out(client, capsys):
    put(error_loop(), *(without_times(error_loop(command)) for command in ("make a", "make b")))
    said = "2 runs have no times, so this period leaves them out."
    for period in ("since=2020-01-01", "until=2020-01-01"):  # with a run in it, and with none
        assert [each for each in IN_WORDS if said not in client.get(each + period).text] == []
        for route in ("report", "spend", "report/team"):
            assert client.get(f"/api/v1/{route}/?{period}").json()["undated_runs"] == 2
    for address in (
        "/report/?period=all",
        "/api/v1/report/?format=md&since=2020-01-01&agent=other",
        "/api/v1/report/?format=md",
    ):
        assert "have no times" not in client.get(address).text
    chosen = Filter(until=date(2020, 1, 1))
    show_report(build(chosen, LOCAL), prices_used(chosen, LOCAL))
    assert said in capsys.readouterr().out
