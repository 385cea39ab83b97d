import html
import re

import pytest

from ingest import store
from ingest.models import Run
from insights.accounts.access import LOCAL
from insights.queries.filters import Filter
from insights.queries.spend import Key, Sums, spend
from insights.reports.spend_figures import short_figure
from insights.web.spend import page
from tests.builder import START, RunBuilder
from tests.insights.web.samples import HOSTILE, queries, text_of
from tests.people import browser_of, person
from tests.spend_samples import unpriced, without_usage, working
from tests.stored import put

pytestmark = pytest.mark.django_db

DAY = 86400
RG = "/spend/?source=result&part=Bash&command=rg"


def lines_of(response):
    assert response.status_code == 200
    return [row.line for row in response.context["table"].rows]


def labels(response):
    return [line.term.label for line in lines_of(response)]


def follow(client, address, *names):
    """Follow the rows whose labels begin so."""
    response = client.get(address)
    for name in names:
        [url] = [line.url for line in lines_of(response) if line.term.label.startswith(name)]
        response = client.get(url)
    return response


def walk(client, address, dollars):
    """Follow every row, check that the parts of each add up to it, and give the links that leave the page."""
    lines = lines_of(client.get(address))
    assert sum(line.sums.usd for line in lines) == pytest.approx(dollars, abs=1e-6), address
    for line in lines:
        if line.url.startswith("/spend/"):
            yield from walk(client, line.url, line.sums.usd)
        else:
            yield line.url


def overnight():
    run = working(at=START - 3600).wait(DAY).compact()
    return run.bash("cat src/cart.rs", "fn total() {}\n" * 300).bash("cat", "-").reply("Still right.")


@pytest.mark.parametrize("query", ["", "since=2026-03-03"])
def test_at_every_depth_the_parts_add_up_and_end_in_links_to_steps(client, query):
    [run] = put(overnight())
    total = client.get(f"/api/v1/report/?{query}").json()["totals"]["cost_usd"]
    ends = set(walk(client, f"/spend/?{query}", total))
    assert {url.partition("?")[0] for url in ends} == {f"/runs/{run.id}/"}
    assert f"/runs/{run.id}/?step={run.step_count - 3}#step-{run.step_count - 3}" in ends


def test_each_other_key_leads_to_runs_that_add_up_to_its_rows(client):
    put(working(branch="-"), working(at=START + DAY, cwd="/home/dev/blog", searches=1))
    total = spend(Key.SOURCE, Filter(), LOCAL)["total_usd"]
    for key in list(Key)[1:]:
        ends = list(walk(client, f"/spend/?by={key}", total))
        assert any("step=" in url for url in ends) == (key in ("tool", "command", "file", "mcp-server"))


def test_a_shell_read_is_under_its_command_and_shared_among_its_files(client):
    put(working())
    files = follow(client, "/spend/", "Tool results", "Bash", "cat")
    cart, tax = lines_of(files)
    assert (cart.term.label, tax.term.label, cart.sums.usd) == ("src/cart.rs", "src/tax.rs", tax.sums.usd)
    steps = follow(client, cart.url, "Find the rounding error")
    assert labels(steps) == ["Step 3 · Bash: cat src/cart.rs src/tax.rs"]
    crumbs = steps.context["crumbs"]
    assert [crumb.name for crumb in crumbs] == ["All spend", "Tool results", "Bash", "cat", "src/cart.rs"]
    assert crumbs[-1].url == cart.url
    readme = follow(client, "/spend/", "Tool results", "Read", "README.md")
    assert [crumb.name for crumb in readme.context["crumbs"]] == ["All spend", "Tool results", "Read"]


def test_the_steps_of_a_command_are_shown_as_a_part_of_their_run(client):
    [run] = put(working())
    response = client.get(f"{RG}&run={run.id}")
    part = response.context["table"].total.figure
    assert f"rg in this run {part} of ${run.cost_usd:.2f} Find the rounding error" in text_of(response)


def test_one_tools_part_of_a_command_says_so_and_leads_to_the_whole(client):
    put(working().tool("exec_command", {"cmd": "rg tax"}, "a.rs:1: tax\n" * 500).reply("Done."))
    assert "rg, under Bash only: $" in client.get("/spend/").text
    part = client.get(RG)
    assert "rg under Bash only" in text_of(part)
    whole = client.get(part.context["switches"][-1].url)
    assert whole.context["whole"].sums.usd > part.context["whole"].sums.usd
    assert "under Bash only" not in text_of(whole)


def test_a_joined_key_is_explained_where_there_is_one(client):
    put(working())
    assert "several commands in one call" not in client.get("/spend/?by=command").text
    put(RunBuilder().bash("rg tax\nsed -n 1,90p a.rs", "fn tax() {}\n" * 900).reply("Done."))
    for address in ("/spend/", "/spend/?by=command", "/spend/?by=command&key=rg+%26%26+sed"):
        assert "several commands in one call" in client.get(address).text


def test_the_short_answers_come_before_the_graph_and_lead_to_their_cards(client):
    later = working(at=START + 7 * DAY, searches=9)
    later.run.calls[-1].pull_request = "https://github.com/acme/shop/pull/7"
    _, dear, _ = put(working(), later, working(at=START + 7 * DAY, cwd="/home/dev/blog"))
    response = client.get("/spend/?project=shop")
    top, rest = response.text.split('id="whole"')
    assert all(words in top for words in ("<code>rg</code>", "acme/shop#7", "longer runs in shop"))
    for card in ("commands", "pull-requests", "change"):
        assert f'href="#{card}"' in top and f'id="{card}"' in rest
    runs = client.get(response.context["change"].runs_link).context
    assert (runs["sort"], [run.id for run, _ in runs["rows"]]) == ("cost", [dear.id])


@pytest.mark.parametrize(
    ("sums", "short"),
    [
        (Sums(7.354, 9), "$7.35"),
        (Sums(73.52, 9), "$74"),
        (Sums(1260, 9, 9), "~$1.3k"),
        (Sums(None, 4200), "4.2k"),
    ],
)
def test_a_narrow_tile_has_a_short_figure(sums, short):
    assert short_figure(sums) == short


def test_the_row_with_no_key_is_last_explained_and_has_no_bar(client):
    put(working())
    response = client.get("/spend/?by=command")
    assert labels(response) == ["rg", "cat", "cargo test", "Not from a command"]
    bars = [row.bar for row in response.context["table"].rows]
    assert (bars[0], bars[-1]) == (100, None)


def test_links_and_the_download_keep_the_filter_and_the_inbox_leads_here(client):
    put(working(), working(cwd="/home/dev/blog"))
    assert 'href="/spend/?project=blog">where it went' in client.get("/?project=blog").text
    response = client.get("/spend/?project=blog&by=command")
    assert "so this shows all time" in text_of(response)
    assert all("project=blog" in line.url for line in lines_of(response))
    download = html.unescape(re.search(r'href="(/api/v1/spend/[^"]+)', response.text)[1])
    assert f"rg,{lines_of(response)[0].sums.usd:.6f}" in client.get(download).text


def test_a_large_store_leaves_files_to_the_zoom(client, monkeypatch):
    def drawn(address):
        return {tile.line.term.label: tile.width for tile in client.get(address).context["flame"][0].tiles}

    put(working().read("/home/dev/shop/big.md", "text " * 20_000).reply("Done."))
    small = drawn("/spend/")
    monkeypatch.setattr(page, "MOST_CALLS_WITH_FILES", 1)
    large = drawn("/spend/")
    assert "big.md" in small.keys() - large.keys() and large["Read"] == small["Read"]
    assert "big.md" in drawn("/spend/?source=result&part=Read")


def test_a_long_table_is_paged(client):
    run = RunBuilder().prompt("Read it all")
    for number in range(30):
        run.read(f"/home/dev/shop/{number}.md", "text " * 100)
    put(run.reply("Done."))
    pages = [labels(client.get(f"/spend/?source=result&part=Read&page={number}")) for number in (1, 2)]
    assert (len(pages[0]), len({*pages[0], *pages[1]})) == (25, 30)


def test_runs_of_others_are_one_unnamed_line_and_their_steps_are_refused():
    ann, bob = person("ann"), person("bob", admin=True)
    hers, _ = put(working(title="Secret plan"), working(title="Secret too"), person=ann.id)
    [his] = put(working(title="His own"), person=bob.id)
    client = browser_of(bob)
    for address in (RG, "/spend/?by=command&key=rg", "/spend/?by=agent&key=test-agent"):
        response = client.get(address)
        own, others = lines_of(response)
        assert (own.term.label, others.term.label, others.url) == ("His own", "2 runs of others", "")
        assert others.sums.usd == pytest.approx(2 * own.sums.usd)
        assert "Secret" not in response.text and str(hers.id) not in response.text
    assert [client.get(f"{RG}&run={run.id}").status_code for run in (his, hers)] == [200, 403]
    assert "by=person" not in client.get("/spend/").text
    assert {client.get(f"/spend/?by=person{key}").status_code for key in ("", "&key=ann")} == {403}
    cleared = browser_of(person("carol", sees_people=True))
    assert sorted(labels(follow(cleared, "/spend/?by=person", "ann"))) == ["Secret plan", "Secret too"]


def test_with_no_price_it_is_in_tokens_and_says_so(client):
    put(unpriced(working()))
    response = client.get("/spend/")
    assert "so this is in tokens" in text_of(response)
    assert all(tile.figure.endswith("tokens") for tile in response.context["flame"][0].tiles)
    assert len(labels(follow(client, RG, "Find"))) == 2


def test_estimates_unpriced_calls_and_runs_still_to_profile_are_told(client):
    put(without_usage(working()), working())
    store.save(working().run, store.Origin("late.jsonl", "imported", None))
    response = client.get("/spend/")
    assert labels(response)[-1] == "Not profiled yet"
    assert lines_of(response)[-1].sums.usd == pytest.approx(response.context["whole"].sums.usd / 2)
    assert "~ marks" in text_of(response) and "No price is known for 7 model calls" in text_of(response)
    assert "still being analysed" in text_of(client.get("/spend/?by=branch"))


def test_odd_addresses_get_a_calm_answer(client):
    [run] = put(working())
    answers = {
        "by=colour": "There is no key “colour”",
        "source=nowhere": "There is no source",
        "source=result&part=%00": "There is no part",
        f"by=file&key={'x' * 5000}": "There is no key",
        "by=day&key=soon": "is not a date",
        "by=payment&key=usd": "There is no payment",
        "by=branch&key=gone": "Nothing was spent here",
        "by=pull-request&key=a/b%231": "Nothing was spent here",
        "source=prefix&run=x": "There is no run",
        f"source=prefix&run={'9' * 19}": "There is no run",
        "source=prefix&run=12345": "It may have been deleted",
        f"source=summary&run={run.id}": "Nothing was spent here",
        "command=rg&run=1&page=-4&into=%ff": "All spend",
        "since=2030-01-01": "No runs match",
    }
    for query, says in answers.items():
        response = client.get(f"/spend/?{query}")
        assert (response.status_code, says in text_of(response)) == (200, True), query


def test_text_from_traces_stays_text(client):
    put(RunBuilder(title=HOSTILE, branch=HOSTILE).prompt(HOSTILE).tool(HOSTILE, {}, "x" * 9000).reply("Ok"))
    pages = [follow(client, "/spend/?by=tool", *["<script>"] * depth) for depth in range(3)]
    for response in (*pages, client.get("/spend/"), follow(client, "/spend/?by=branch", "<script>")):
        assert "&lt;script&gt;" in response.text
        assert not re.search('<script>|<img src=x| style="', response.text)
        assert not re.search("[\x1b\u202e]", text_of(response))


def test_more_runs_take_no_more_queries(client):
    put(working(), working(at=START + 7 * DAY))
    addresses = [
        "/spend/",
        RG,
        f"{RG}&run={Run.objects.earliest('id').id}",
        "/spend/?by=day",
        "/spend/?by=file",
    ]
    before = [queries(client, address) for address in addresses]
    put(*(working(at=START + day * DAY, cwd=f"/home/dev/app{day}") for day in range(3)))
    assert [queries(client, address) for address in addresses] == before
