import copy
import random
from datetime import UTC, datetime
from pathlib import Path

import pytest
from django.db import connection

from ingest import store
from ingest.models import Run, SearchEntry, UnindexedRun
from ingest.search.passages import Passage
from ingest.search.query import parse
from ingest.search.texts import heading_of, text_of
from ingest.store.database import empty_journal, execute
from ingest.store.search import candidates, entries, lookup, ranking
from insights import pipeline
from insights.accounts.access import LOCAL
from insights.models import StoredLayout
from insights.queries import search as searching
from insights.queries.filters import Filter
from insights.upkeep.erase import erase_run
from insights.upkeep.retention import expire
from insights.upkeep.tidy import tidy
from tests.builder import START, RunBuilder
from tests.ingest.search.test_index import any_text
from tests.insights.pipeline.test_redaction import SECRET, VALUE, older_rules
from tests.people import person
from tests.stored import put

pytestmark = pytest.mark.django_db


@pytest.fixture
def none_waiting(monkeypatch):
    monkeypatch.setattr(entries, "_MOST_WAITING", 0)


def save(*builders, person=None):
    for builder in builders:
        store.save(copy.deepcopy(builder.run), store.Origin("runs.jsonl", "shop", person))


def found(typed, **options):
    hits = searching.search(Filter(), LOCAL, parse(typed), range(1000), **options).hits
    names = dict(Run.objects.values_list("id", "source_id"))
    return [names[run] for run in hits]


def count_candidates(typed):
    query, runs = parse(typed), list(Run.objects.values_list("id", flat=True))
    return sum(map(len, candidates.Candidates(query, ranking.Ranking(query, runs)).narrow(runs)))


def everything():
    builder = RunBuilder("f3a9c2d1-77", title="Nightly job", branch="feat/checkout", cwd="/srv/shop")
    builder.prompt("filler " * 1000 + "Zażółć the ending").reply("Gladly, **very** soon. Don’t worry ✅")
    builder.bash("git commit --no-verify", "[main 4be1c07d9e2f4a6b8c0d1e2f3a4b5c6d7e8f9012] done")
    builder.bash("cargo build", "." * 999 + "\x1b[31merror[E0425]\x1b[0m: cannot\n  find" + "." * 999, 1)
    builder.tool("mcp__db__lookup", {"where": [{"port": 5432}]}, "on 127.0.0.1:8080, 100% up")
    builder.read("/srv/shop/src/a/b.py", "tryParseConfig(parse_options) HTTPServer")
    builder.reply("设置数据库连接。ファイルを開く ไม่พบไฟล์ 데이터베이스를 Ошибка соединения ＡＢＣ")
    builder.reply("dry—run, un\x1b[1mbroken \x1b]0;title\x07ﬁnal re\u0301sume\u0301 wait…")
    builder.reply('{"notes": "v1.22.3\\nUpgraded"}')
    for _ in range(100):
        builder.reply("more")
    builder.reply("zebra").run.calls[-1].branch = "fix/later-on"
    return builder


FOUND = """
    nightly | feat/checkout | later-on | f3a9c2 | /srv/shop | ending | ZAZOLC | gladly
    | "very soon" | don't | ✅ | --no-verify | 4be1c07
    | 4be1c07d9e2f4a6b8c0d1e2f3a4b5c6d7e8f9012 | E0425 | error[E0425]: | "cannot find"
    | lookup | 5432 | 127.0.0.1:8080 | 8080 | 100% | % | /srv/shop/src/a/b.py | src/a/b.py
    | b.py | .py | parseConfig | config | parse_options | parse_opt | options | server
    | 数据库 | 数 | 连接 | ファイル | ไฟล์ | 데이터 | 베이스 | ошибка | СОЕДИН | abc | zebra gladly nightly
    | zebra* | "zebra | “very soon” | "Nightly job"
    | 1.22.3 | upgraded | (zebra) | ebra | ze | *ebra | ightly ladl | ommit --no-verify | hop/src/a | шибк
    | "zebr" | "ebra" | e8f9012 | "it --no-ver" | "Read src/a/b.py" | read src/a/b.py
    | dry-run | "nbroken fina" | esume | t... | ry–ru | zeb… | "…ery soo…"
"""
NOT_FOUND = """
    "soon very" | "ending gladly" | zebra giraffe | --verify | a.py
    | 127.0.0.2 | 31merror | 4be1c07d9e2f4a6b8c0d1e2f3a4b5c6d7e8f9013 | parse_config | 库数
    | ハイル | ❌ | %% | "zebra more" | ebra giraffe
"""


@pytest.mark.parametrize("most_waiting", [0, 100])
def test_all_that_a_page_shows_is_found_as_people_type_it(monkeypatch, most_waiting):
    monkeypatch.setattr(entries, "_MOST_WAITING", most_waiting)
    save(everything())
    assert [typed for typed in FOUND.split("|") if not found(typed)] == []
    assert [typed for typed in NOT_FOUND.split("|") if found(typed)] == []


def test_the_index_gives_the_runs_that_reading_them_all_would(monkeypatch):
    monkeypatch.setattr(entries, "_MOST_WAITING", 6)
    chance = random.Random(5)
    builders = [RunBuilder(f"{n}").reply(any_text(chance, 25)).reply(any_text(chance, 25)) for n in range(9)]
    save(*builders)
    texts = {
        run.source_id: [
            Passage(0, "", text) for text in (*map(text_of, run.steps), *dict(heading_of(run, [])).values())
        ]
        for run in (each.run for each in builders)
    }
    names = dict(Run.objects.values_list("id", "source_id"))

    def having(query):
        return {
            name
            for name, steps in texts.items()
            if all(any(step.first(needle) for step in steps) for needle in query.needles)
        }

    with_results = 0
    for _ in range(120):
        text = any_text(chance, chance.randrange(1, 4))
        query = parse(chance.choice(["{}", '"{}"']).format(text[chance.randrange(3) :]))
        if query.needles:
            results = searching.search(Filter(), LOCAL, query, range(1000))
            assert {names[run] for run in results.hits} == having(query), text
            with_results += bool(results.hits)
    assert with_results > 30


def test_the_inside_of_a_word_is_found_after_whole_words(client, none_waiting):
    save(RunBuilder("ruby", at=START + 99).bash("bundle exec rspec", "see tsconfig.json, data.py"))
    [run] = client.get("/api/v1/runs/", {"q": "spec"}).json()["results"]
    assert (run["hit"]["text"], run["hit"]["marks"]) == ("bundle exec rspec", [[13, 17]])

    save(RunBuilder("plain").reply("inspect data.py").reply("the spec of config.json and a.py"))
    assert found("spec") == found("config.json") == found("a.py") == ["plain", "ruby"]
    assert found("spec", order="date") == ["ruby", "plain"]
    for typed in ("spec", "a.py"):
        assert client.get("/api/v1/runs/", {"q": typed}).json()["results"][0]["hit"]["step"] == 1


def test_a_symbol_a_flag_or_marks_are_found_without_reading_runs_that_lack_them(none_waiting):
    save(RunBuilder("other").reply("force → force = >"), RunBuilder("it").bash("rm --force", "👌🏽 =>"))
    for typed in ("👌🏽", "--force", "--forc", "=>"):
        assert found(typed) == ["it"]
        assert count_candidates(typed) == 1


def test_the_step_with_the_words_in_a_row_wins_wherever_a_page_begins(client):
    seems = RunBuilder("seems", at=START + 99).reply("red fox, a fox den " * 20)
    has = RunBuilder("has").reply("red fox, a fox den " * 20)
    for _ in range(100):
        has.reply("more")
    save(seems, has.reply("a red fox den"))
    pages = [client.get(f"/api/v1/runs/?q=red+fox+den&limit=1&offset={n}").json() for n in (0, 1)]
    shown = [(run["source_id"], run["hit"]["step"]) for page in pages for run in page["results"]]
    assert shown == [("has", 101), ("seems", 0)]
    assert [bool(page["next"]) for page in pages] == [True, False]


@pytest.mark.parametrize("most_long_words", [0, 100])
def test_a_run_is_not_read_for_a_word_of_which_it_has_only_pieces(monkeypatch, most_long_words):
    monkeypatch.setattr(entries, "_MOST_LONG_WORDS", most_long_words)
    save(RunBuilder("pieces").reply("compile piling"), RunBuilder("far").reply("x" * 20 + "compiling"))
    assert count_candidates("compiling") == 1
    assert found("compiling") == ["far"]


def test_a_pasted_line_leads_to_the_step_that_has_all_of_it():
    line = '183→\t\treturn fmt.Errorf("no home: %w", err) // 1'
    save(RunBuilder().reply(" ".join(reversed(line.split()))).reply("no home: %w").reply(line))
    [hit] = searching.search(Filter(), LOCAL, parse(line), range(9)).hits.values()
    assert (hit.step, hit.pieces) == (2, ["", " ".join(line.split()), ""])


def test_the_shortcuts_for_many_runs_change_no_result(monkeypatch):
    monkeypatch.setattr(candidates, "_FIRST_RUNS", (1, 2))
    monkeypatch.setattr(ranking, "_MANY_RUNS", 2)
    monkeypatch.setattr(ranking, "_FEW_RUNS", 2)
    monkeypatch.setattr(lookup, "_MANY_RUNS", 1)
    texts = ["red fox ran", "red fox ran", "fox red", "red fox rang", "fired foxes", "a red fox"]
    save(*(RunBuilder(f"{n}", at=START - n).reply(f"first second third {t}") for n, t in enumerate(texts)))
    assert (found('"red fox"'), found('"fox red"')) == (["0", "1", "3", "5", "4"], ["2"])
    assert found("ran third second first") == ["0", "1", "3"]


@pytest.mark.parametrize("route", ["/runs/", "/api/v1/runs/"])
def test_no_query_is_an_error(client, none_waiting, route):
    save(RunBuilder().prompt("a b"))
    operators = ["a AND", "NOT b", "NEAR(a b)", "a:*", "^a", "a & !b | c <-> d", "{a}: b", "it's", "%s %"]
    for typed in [
        *operators,
        '"',
        '""',
        "'",
        "\0",
        "a\0b",
        "*",
        "_",
        "\\",
        "\u0301",
        "é" * 9000,
        "a b " * 3000,
    ]:
        assert client.get(route, {"q": typed}).status_code == 200, typed


def test_the_best_match_comes_first_unless_another_order_is_chosen(client):
    runs = {
        "titled": RunBuilder("titled", title="Invoice totals"),
        "asked": RunBuilder("asked").prompt("Fix the invoice"),
        "twice": RunBuilder("twice").reply("An invoice, the invoice"),
        "once": RunBuilder("once").reply("An invoice"),
        "begun": RunBuilder("begun").reply("Some invoices"),
    }
    for number, builder in enumerate(runs.values()):
        save(builder.wait(100 * number).reply("Done"))
        Run.objects.filter(source_id=builder.run.source_id).update(step_count=number)
    assert found("invoice") == list(runs)
    assert found("invoice", order="length") == list(runs)[::-1]
    save(RunBuilder("apart", at=START + 999).reply("red, not a fox"), RunBuilder("row").reply("a red fox"))
    assert found("red fox") == ["row", "apart"]
    [first, *_] = client.get("/api/v1/runs/", {"q": "fox red"}).json()["results"]
    assert first["hit"] == {
        "step": 0,
        "label": "Reply",
        "text": "red, not a fox",
        "marks": [[0, 3], [11, 14]],
    }


@pytest.mark.parametrize("sort", ["relevance", "date"])
def test_every_page_is_full_and_together_they_have_every_match(client, sort):
    matching = ["2", "3", "4", "6", "9"]
    texts = {f"{n}": "a.b.c" if f"{n}" in matching else "a.b.x b.c" for n in range(11)}
    save(*(RunBuilder(name, at=START - int(name)).reply(text) for name, text in texts.items()))

    def page(address):
        answer = client.get(address).json()
        return [run["source_id"] for run in answer["results"]], answer["next"]

    first = f"/api/v1/runs/?q=a.b.c&limit=2&sort={sort}"
    whole, _ = page(first.replace("limit=2", "limit=99"))
    assert sorted(whole) == matching
    following = first
    for offset in (0, 2, 4):
        before = following
        names, following = page(before)
        assert names == page(f"{first}&offset={offset}")[0] == whole[offset : offset + 2]
    assert following is None
    assert page(before.replace("offset=4", "offset=1"))[0] == whole[1:3]


def test_the_page_counts_the_matches_unless_that_takes_long(client, monkeypatch):
    monkeypatch.setattr("insights.web.runs.SEARCH_PAGE", 2)
    save(*(RunBuilder(f"{n}").reply("red fox") for n in range(5)))

    def shown(typed, **more):
        return " ".join(client.get("/runs/", {"q": typed, **more}).text.split())

    assert "<p> 5 runs found" in shown('"red fox"')
    monkeypatch.setattr(searching, "_MOST_READ", 0)
    assert "<p> 5 runs found" in shown("fox")
    assert all(each in shown('"red fox"') for each in ("At least 3 runs", "of at least 3", "page=2"))
    assert "5–5 of 5" in shown('"red fox"', page=9)


def test_other_peoples_runs_change_no_count(client):
    ada, bob = person("ada"), person("bob")
    save(RunBuilder("his").reply("a.b zebra"), person=bob.id)
    client.force_login(bob)

    def seen():
        pages = [client.get("/runs/", {"q": typed}).context for typed in ("zebra", "a.b")]
        return [(page["rows"], page["page"].paginator.count, page["unindexed"]) for page in pages]

    alone = seen()
    save(*(RunBuilder(f"{n}", at=START + 99).reply("a b zebra zebra") for n in range(3)), person=ada.id)
    UnindexedRun.objects.create(run=ada.runs.first())
    assert seen() == alone


def test_a_growing_run_is_found_at_once_and_leaves_the_full_text_index_alone():
    builder = RunBuilder("live").prompt("Begin")
    for number in range(5):
        save(builder.reply(f"word{number}"))
        assert found(f"word{number} begin") == ["live"]
    assert list(SearchEntry.objects.values_list("waiting", flat=True)) == [True, True]
    builder.run.title = "Named"
    save(builder.reply("More"))
    assert found("named") == ["live"]


def test_a_replaced_run_loses_its_old_words(none_waiting):
    save(everything())
    shorter = RunBuilder(everything().run.source_id).prompt("Giraffe")
    store.save(shorter.run, store.Origin("runs.jsonl", "shop"), replace=True)
    assert [bool(found(typed)) for typed in ("giraffe", "zebra", "nightly")] == [True, False, False]


def test_an_output_with_more_words_than_a_row_holds_is_found_to_its_end():
    save(RunBuilder("giant").bash("seq", " ".join(f"{number:016}" for number in range(70_000))))
    assert SearchEntry.objects.count() > 3
    assert found(f'{0:016} "{69_998:016} {69_999:016}"') == ["giant"]


def test_an_older_store_is_indexed_by_the_pipeline_and_the_page_says_so_meanwhile(client):
    save(everything())
    saved = list(SearchEntry.objects.order_by("id").values())
    entries.make_again(Run.objects.get().id)
    assert "1 run is still to be indexed" in client.get("/runs/", {"q": "zebra"}).text
    assert client.get("/api/v1/runs/", {"q": "zebra"}).json()["unindexed"] == 1
    states = set()
    pipeline.settle(lambda: states.add((UnindexedRun.objects.exists(), StoredLayout.objects.exists())))
    assert (False, True) in states
    assert (True, True) not in states  # the index did not wait for the analysis
    assert list(SearchEntry.objects.order_by("id").values()) == saved
    assert "to be indexed" not in client.get("/runs/", {"q": "zebra"}).text


@pytest.mark.django_db(transaction=True)
def test_words_that_are_redacted_expired_or_deleted_leave_the_index_and_the_file(none_waiting):
    def in_file(word):
        # The index drops the start that a term shares with the one before.
        assert empty_journal()
        return word[2:12].lower().encode() in Path(connection.settings_dict["NAME"]).read_bytes().lower()

    def is_gone(word):
        return not found(word) and not (connection.vendor == "sqlite" and in_file(word))

    with older_rules():
        old, doomed, _ = put(
            RunBuilder("old", at=START - 9999, title="Xylophonist", branch="kept").reply("Quetzalcoatl"),
            RunBuilder("doomed").reply("Jabberwocky"),
            RunBuilder("leaky", branch=SECRET).bash(f"{SECRET} make deploy"),
        )
    assert not any(map(is_gone, (VALUE, "Quetzalcoatl", "Xylophonist", "Jabberwocky")))
    pipeline.settle()
    assert is_gone(VALUE)
    assert found("deploy") == ["leaky"]

    expire(datetime.fromtimestamp(START - 1, UTC))
    erase_run(doomed)
    tidy()
    assert all(map(is_gone, ("Quetzalcoatl", "Xylophonist", "Jabberwocky")))
    assert found("kept") == [old.source_id]
    if connection.vendor == "sqlite":
        execute("INSERT INTO ingest_searchindex (ingest_searchindex) VALUES ('integrity-check')")
