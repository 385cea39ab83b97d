from datetime import date

import pytest
from click.testing import CliRunner
from django.http import QueryDict

from insights.accounts.access import LOCAL
from insights.api.filters import FILTER_FIELDS
from insights.cli.commands import report
from insights.queries.filters import Filter
from insights.queries.form import FilterForm, StrictFilterForm
from tests.insights.web.samples import error_loop, text_of
from tests.stored import put


def form_of(query, offered=tuple(FilterForm.base_fields)):
    return FilterForm(QueryDict(query), offered)


@pytest.mark.parametrize(
    "typed",
    [
        "2026-03-02",
        "2026-3-2",
        "20260302",
        "2026-W10-1",
        " 2026-03-02 ",
        "2026-03-02T23:59:59",
        "2026-03-02T23:59:59.5-08:00",
        "2026-03-02T00:00:00Z",
    ],
)
def test_a_day_is_read_in_each_spelling(typed):
    assert FilterForm({"since": typed}, ["since"]).chosen() == Filter(since=date(2026, 3, 2))


def test_choices_are_repeated_or_joined_by_commas_and_a_theme_stands_for_its_kinds():
    form = form_of("kind=error-loop,Routine&kind=call-loop&theme=stuck&severity=high,&status=muted")
    assert form.chosen() == Filter(
        kinds=("error-loop", "call-loop"), severities=("high",), statuses=("muted",)
    )
    assert list(form_of("kind=routine&theme=stuck").problems()) == ["theme"]


def test_a_bad_value_is_named_and_left_out_and_the_rest_are_kept():
    form = form_of(f"since=2026-02-02&until=2026-02-01&project=a%00&agent={'x' * 1001}&kind=no&status=open")
    assert form.problems().keys() == {"since", "project", "agent", "kind"}
    assert form.chosen() == Filter(statuses=("open",))


def test_a_field_that_is_not_offered_is_ignored():
    form = form_of("period=never&kind=no&project=shop", ["project"])
    assert (form.problems(), form.chosen()) == ({}, Filter(project="shop"))


def test_only_the_strict_form_refuses_a_name_that_the_store_lacks(db):
    put(error_loop())
    typed = {"project": "attic", "agent": "nobody"}
    assert FilterForm(typed, list(typed)).chosen() == Filter(**typed)
    assert StrictFilterForm(typed, list(typed), LOCAL).problems().keys() == typed.keys()
    known = StrictFilterForm({"project": "Shop", "agent": "TEST-agent"}, list(typed), LOCAL)
    assert known.chosen() == Filter(project="Shop", agent="test-agent")


@pytest.mark.parametrize(
    ("typed", "on_page", "by_api", "by_command"),
    [
        (
            {"since": "100%"},
            "“100%” is not a date. Write it like 2026-03-31.",
            "Date has wrong format. Use one of these formats instead: YYYY-MM-DD, YYYY-MM-DDThh:mm:ss, ",
            "Invalid value for '--since': '100%' does not match the formats '%Y-%m-%d', '%Y-%m-%dT",
        ),
        (
            {"since": "2026-02-02", "until": "2026-02-01"},
            "The period ends before it begins. Swap the two dates.",
            "It is after until.",
            "--since is after --until",
        ),
        ({"kind": "no"}, "There is no kind “no”.", '"no" is not a valid choice.', None),
        ({"project": "attic"}, "There is no project “attic”.", None, "there is no project named 'attic'"),
        ({"agent": "x"}, "There is no agent “x”.", None, "there are no runs of an agent named 'x'"),
        ({"project": "a\0"}, "There is no project “a", "Null characters are not allowed.", None),
        (
            {"project": "x" * 1001},
            f"There is no project “{'x' * 60}”.",
            "Ensure this field has no more than 1000 characters.",
            "there is no project named 'xxx",
        ),
    ],
)
def test_each_surface_refuses_a_value_in_its_own_words(
    client, transactional_db, typed, on_page, by_api, by_command
):
    put(error_loop())
    page = client.get("/", typed)
    assert (page.status_code, on_page in text_of(page), "make deploy" in page.text) == (200, True, True)
    answer = client.get("/api/v1/insights/", typed)
    if by_api:
        [(name, [said])] = answer.json().items()
        assert (answer.status_code, name, said[: len(by_api)]) == (400, next(iter(typed)), by_api)
    else:
        assert answer.json()["results"] == []
    if by_command:
        ended = CliRunner().invoke(report.command, [f"--{name}={value}" for name, value in typed.items()])
        assert (ended.exit_code, ended.stderr.startswith(f"Error: {by_command}")) == (2, True)


def test_one_answer_names_a_bad_filter_and_a_bad_parameter_of_the_route(client, db):
    assert client.get("/api/v1/insights/?since=soon&limit=0").json().keys() == {"since", "limit"}


def test_the_schema_describes_the_fields_of_the_form(client, db):
    paths = client.get("/api/v1/schema/?format=json").json()["paths"]
    described = {each["name"]: each["schema"] for each in paths["/api/v1/runs/"]["get"]["parameters"]}
    assert described.keys() >= set(FILTER_FIELDS)
    assert described["since"] == {"type": "string", "format": "date"}
    assert described["severity"]["items"]["enum"] == ["low", "medium", "high", "critical"]
