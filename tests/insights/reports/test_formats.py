import csv
import io
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

from ingest.models import Project, Run
from insights.accounts.access import LOCAL
from insights.models import CallSpend, Finding, Insight
from insights.queries.figures import totals
from insights.queries.filters import Filter
from insights.reports.formats import render
from tests.logs import claude_code_log
from tests.stored import by_hand, put
from tests.team_history import stuck

pytestmark = pytest.mark.django_db

AWKWARD = [
    "=SUM(A1:A9)",
    "\t +1+1",
    "@everyone | a\r\n# heading",
    "-2 <img src=//example.invalid/x> </style><script>1</script>",
    "![a](https://example.invalid/a.png) www.example.invalid",
    "``a` <b>bold</b> `` [link](x) `",
    "\\`<i>a</i>` ```<u>b</u>`` \x1b[2J",
]


@pytest.fixture(params=AWKWARD)
def awkward(request):
    put(stuck())
    with by_hand():
        Run.objects.update(branch=request.param, agent=request.param)
        for model in (CallSpend, Finding):
            model.objects.update(branch=request.param)
    Project.objects.update(name=request.param)
    Insight.objects.update(title=request.param, suggestion=request.param)
    return request.param


def elements(html):
    found = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(html)
    return found


def test_no_csv_cell_is_a_formula(awkward):
    rows = list(csv.reader(io.StringIO(render("csv", Filter(), LOCAL))))
    assert len({len(row) for row in rows}) == 1
    assert not [cell for row in rows for cell in row if cell.lstrip().startswith(tuple("=+-@"))]
    assert any(awkward.split()[0] in row[1] for row in rows)


def test_trace_text_stays_text_in_markdown(awkward):
    markdown = render("md", Filter(project=awkward), LOCAL)
    tags = [tag for tag, _ in elements(MarkdownIt().enable("table").render(markdown))]
    ours = {"h1", "h2", "p", "ul", "ol", "li", "br", "strong", "code"}
    assert set(tags) <= ours | {"table", "thead", "tbody", "tr", "th", "td"}
    assert (tags.count("h1"), tags.count("td")) == (1, 5 * 6)
    assert "\x1b" not in markdown


def test_the_html_file_asks_for_nothing_and_trace_text_stays_text(awkward):
    html = render("html", Filter(project=awkward), LOCAL)
    found = elements(html)
    assert not {tag for tag, _ in found} & {"script", "img", "link", "b", "i", "u"}
    assert not [attributes for _, attributes in found if attributes.keys() & {"src", "href"}]
    assert "url(" not in html and "@import" not in html
    assert "By branch" in html and "Insights, by waste" in html


def test_the_rows_of_each_csv_section_add_up():
    put(stuck(), stuck(day=8, command="npm test", cwd="/home/dev/blog"))
    rows = list(csv.DictReader(io.StringIO(render("csv", Filter(), LOCAL))))
    sections = {row["section"] for row in rows}
    assert sections == {"total", "insight", "week", "project", "agent", "model", "branch", "person"}
    for section in sections:
        waste = sum(float(row["waste_usd"]) for row in rows if row["section"] == section)
        assert waste == pytest.approx(totals(Filter(), LOCAL)["waste_usd"], abs=1e-5)


@pytest.mark.parametrize("format", ["md", "html"])
def test_an_empty_period_says_so(format):
    assert "There are no runs in this period." in render(format, Filter(), LOCAL)


def test_the_command_prints_a_file_and_refuses_two_formats(wheelspin, tmp_path):
    (tmp_path / "run.jsonl").write_text(claude_code_log(stuck()))
    wheelspin("import", tmp_path / "run.jsonl")
    markdown = wheelspin("report", "--format", "md", "--since", "2026-03-01", "--until", "2026-03-31").stdout
    assert "1 Mar 2026 to 31 Mar 2026" in markdown and "`make build`" in markdown
    assert "not both" in wheelspin("report", "--json", "--format", "csv", status=2).stderr
