import random
from itertools import chain, permutations, product

import pytest

from ingest.trace import Kind
from insights.detectors import echo, stall
from insights.live import Breaker
from tests.builder import RunBuilder, detect

# For each language: how clauses are joined, how a passage may open, and each clause's wordings.
ENGLISH = (
    ", ",
    ["", "In short, ", "To be clear, ", "Put simply, "],
    ["the cache is stale", "the cache has gone stale", "we have a stale cache"],
    ["the worker needs a restart", "I must restart the worker", "restarting the worker is due"],
    ["the queue will then drain.", "that should drain the queue.", "the queue drains afterwards."],
)
SHORT = (
    " ",
    ["Let me", "I need to", "Now I will", "I should", "I am going to", "Wait, I must"],
    ["check the proxy config", "verify the proxy config", "look at the config of the proxy"],
    ["before I deploy.", "and then deploy.", "so that I can deploy."],
)
GERMAN = (
    ", ",
    ["", "Kurz gesagt: ", "Also: "],
    ["der Speicher ist voll", "voll ist der Speicher", "wir haben einen vollen Speicher"],
    ["ich lösche die Protokolle", "die Protokolle werden gelöscht"],
    ["danach startet der Dienst.", "der Dienst startet dann."],
)
RUSSIAN = (
    ", ",
    ["", "Итак, ", "Короче говоря, "],
    ["диск заполнен", "заполнен весь диск", "диск уже заполнен"],
    ["я удалю журналы", "журналы надо удалить"],
    ["потом запущу сервис.", "сервис запустится потом."],
)
CHINESE = (
    "，",
    ["", "总之，", "也就是说，"],
    ["缓存已经过期", "缓存过期了", "过期的是缓存"],
    ["我要重启进程", "进程需要重启", "先把进程重启"],
    ["队列就会清空。", "然后清空队列。"],
)
JAPANESE = (
    "、",
    ["", "つまり、", "要するに、"],
    ["キャッシュが古いです", "古いのはキャッシュで", "キャッシュは古くなり"],
    ["ワーカーを再起動します", "再起動するのはワーカーで"],
    ["設定も確認します。", "確認すべきは設定です。"],
)
KOREAN = (
    ", ",
    ["", "정리하면, ", "다시 말해, "],
    ["캐시가 만료되었고", "만료된 것은 캐시이고", "캐시는 이미 만료되어"],
    ["서버를 재시작하고", "재시작할 것은 서버이고"],
    ["설정을 확인합니다.", "확인할 것은 설정입니다."],
)
THAI = (
    "",
    ["", "สรุปคือ", "กล่าวคือ"],
    ["แคชหมดอายุแล้ว", "ที่หมดอายุคือแคช"],
    ["ต้องเริ่มระบบใหม่", "ระบบต้องเริ่มใหม่"],
    ["แล้วตรวจสอบการตั้งค่า", "การตั้งค่าต้องตรวจสอบ"],
)
ARABIC = (
    "، ",
    ["", "إذن ", "باختصار، "],
    ["أرسلت الفواتير", "تم إرسال الفواتير"],
    ["أغلقت التذكرة", "التذكرة مغلقة"],
    ["أبلغت الفريق.", "تم إبلاغ الفريق."],
)
SYNONYMS = (
    " ",
    ["I think", "I believe", "I suspect", "It seems"],
    ["the bug", "the problem", "the issue", "the fault"],
    ["is in the lexer, so I should", "is in the lexer, and I will", "is in the lexer, so let me"],
    ["inspect", "examine", "check", "review"],
    ["how it handles", "how it treats", "how it deals with"],
    ["empty lines.", "blank lines."],
)
FREELY = [
    "The import fails because the date column holds two formats, so the parser must accept both.",
    "So the real trouble is that dates come in two formats, and the parser rejects one during the import.",
    "In other words, the parser knows one date format while the column has two, which breaks the import.",
    "What breaks the import is the second format in the date column. The parser has to accept it.",
    "Let me think. Two formats share the date column, the parser handles just one, and the import fails.",
    "Right: if the parser accepted both date formats, the import would stop failing on that column.",
    "The failing import comes down to a column whose dates use two formats, one unknown to the parser.",
    "Again, the date column mixes formats. Both need to be accepted by the parser for the import to work.",
    "It seems the parser trips over the other date format in the column, and so the import fails.",
    "To sum up, the import needs a parser that accepts the two formats of the date column.",
]
EXPLANATION = [
    "A cache keeps the answers to recent requests, so that the server need not work them out again.",
    "Each entry in the cache has a key, which the server makes from the path of the request.",
    "When the cache is full, the server drops the entry whose key was requested longest ago.",
    "An entry also expires. The server then treats a request for it as a miss and refills the cache.",
    "Many requests can miss one entry at once, so the server lets only the first fill the cache.",
    "A write on the server makes an entry wrong, and the cache must hear of it before the next request.",
    "With two servers, each cache may hold another entry for one key, and requests get either answer.",
    "A shared cache mends that, though each request then costs the server a trip over the network.",
    "Measure how many requests hit the cache before you give the server more memory for entries.",
]
PARTS = ["basket", "search", "ledger", "mailer", "gateway", "catalog", "profile", "upload"]
PLACES = ["northern", "southern", "coastal", "inland", "island", "alpine"]
NAMES = [place + part for place, part in product(PLACES, PARTS)]
REPORTS = [
    "The {} service was moved to the new cluster, and its health checks pass.",
    "We moved the {} service to the new cluster, where it passes all health checks.",
    "Health checks pass for the {} service, now that it has moved to the new cluster.",
]
NOTICE = (
    "was reviewed against the new retention policy, which asks that records older than seven years be "
    "removed, that the owner be told a month ahead, that a copy of the index be kept for the auditors, and "
    "that the removal itself be written to the log along with the name of whoever approved it."
)


def reworded(language, count=40, shuffled=False, seed=0):
    pick = random.Random(seed)
    joint, openings, *clauses = language
    passages = []
    for _ in range(count):
        said = [pick.choice(wordings) for wordings in clauses]
        if shuffled:
            pick.shuffle(said)
        passages.append(f"{pick.choice(openings)} {joint.join(said)}".strip())
    return passages


def found(passages, between="\n\n", kind=Kind.REPLY):
    return detect(echo.DETECTOR, RunBuilder().prompt("Go on").reply(between.join(passages), kind))


@pytest.mark.parametrize("between", ["\n\n", " "], ids=["paragraphs", "sentences"])
@pytest.mark.parametrize(
    "language",
    [ENGLISH, SHORT, GERMAN, RUSSIAN, CHINESE, JAPANESE, KOREAN, THAI, ARABIC, SYNONYMS],
    ids=[
        "english",
        "short",
        "german",
        "russian",
        "chinese",
        "japanese",
        "korean",
        "thai",
        "arabic",
        "synonyms",
    ],
)
def test_one_thing_in_many_wordings_is_found_in_any_script(language, between):
    [(_, [finding])] = found(reworded(language, 30), between)
    assert finding.facts.coverage > 0.6


@pytest.mark.parametrize("between", ["\n\n", " "], ids=["paragraphs", "sentences"])
def test_free_rewordings_are_found_though_each_has_a_word_of_its_own(between):
    [(wording, [finding])] = found(FREELY, between, Kind.THOUGHT)
    assert "restating" in wording.title
    assert "thought is rewordings of" in finding.detail


def test_only_the_restatements_are_charged():
    first, *again = reworded(ENGLISH, shuffled=True)
    [(_, [finding])] = found([*EXPLANATION, first, *again, *EXPLANATION[:2]])
    [(_, tokens)] = finding.claim.output
    assert 0.9 * len(" ".join(again)) / 4 < tokens <= len(" ".join(again)) / 4


def test_a_sentence_may_name_code_and_use_semicolons():
    assert found(each.replace("worker", "`run_jobs()`").replace(",", ";") for each in reworded(ENGLISH))


def test_counting_its_attempts_hides_nothing():
    assert found(f"Attempt {n}: {each}" for n, each in enumerate(reworded(ENGLISH)))
    assert found(f"Attempt {n}: the table {NOTICE}" for n in range(9))


def test_a_round_may_take_several_paragraphs():
    rounds = zip(*(reworded(language, 12) for language in (ENGLISH, SHORT, SYNONYMS, GERMAN)), strict=True)
    assert found(chain.from_iterable(rounds))


def test_paragraphs_that_come_again_unchanged_are_called_repeats():
    [(wording, _)] = found(FREELY * 6)
    assert "repeating" in wording.title


def test_a_quotation_shows_a_gap_for_unknown_text():
    [(wording, [finding])] = found([*FREELY[:2], f"[REDACTED]: {FREELY[2]}", *FREELY[3:]])
    assert finding.facts.phrase.startswith("…: In other words")
    assert "REDACTED" not in wording.body


def in_steps(passages, kind=Kind.REPLY):
    run = RunBuilder().prompt("Go on")
    for passage in passages:
        run.reply(passage, kind)
    return run


@pytest.mark.parametrize("kind", [Kind.REPLY, Kind.THOUGHT])
def test_rewordings_in_consecutive_steps_are_one_finding(kind):
    [(wording, [finding])] = detect(echo.DETECTOR, in_steps(FREELY, kind))
    assert finding.steps == tuple(range(3, 11))
    assert finding.claim.output == tuple((i, len(FREELY[i - 1]) // 4 + 1) for i in finding.steps)
    assert wording.body.startswith("8 replies or thoughts in 1 run")


def test_responses_that_stall_reports_are_not_reported_twice():
    run = in_steps(reworded(ENGLISH, 20))
    assert detect(stall.DETECTOR, run)
    assert not detect(echo.DETECTOR, run)

    for step in run.run.steps[1:]:
        step.call = run.run.calls[0].key
    assert not detect(stall.DETECTOR, run)
    assert detect(echo.DETECTOR, run)


def test_rewordings_between_work_or_prompts_and_steps_that_move_on_are_silent():
    working, asked = RunBuilder(), RunBuilder()
    for name, passage in zip(NAMES, FREELY, strict=False):
        working.reply(passage).read(f"{name}.py", name)
        asked.prompt("Put it another way").reply(passage)
    unknown = in_steps(f"{each} See REDACTED." for each in FREELY)
    assert not detect(echo.DETECTOR, working, asked, unknown, in_steps(EXPLANATION))


def test_the_breaker_trips_on_rewordings_too():
    breaker = Breaker()
    for passage in reworded(ENGLISH, 12, shuffled=True):
        breaker.observe(passage, 200)
    assert breaker.is_open


def about(items, language=ENGLISH, word="worker"):
    """The very rewordings that are found above, but each about another item."""
    passages = reworded(language, len(items))
    return [each.replace(word, f"{item} {word}") for item, each in zip(items, passages, strict=True)]


TWINS = {
    "an explanation": EXPLANATION,
    "a point made a few times": [*EXPLANATION, *FREELY[:4]],
    "a report": [REPORTS[0].format(name) for name in NAMES],
    "a report in several wordings": [REPORTS[n % 3].format(name) for n, name in enumerate(NAMES)],
    "a report on pairs": [
        REPORTS[n % 3].format(" ".join(pair)) for n, pair in enumerate(product(PLACES, PARTS))
    ],
    "long parallel paragraphs": [f"The {name} table {NOTICE}" for name in NAMES],
    "named items": about(NAMES),
    "a few named items": about(PARTS),
    "items that come up again": about(NAMES[:16] * 3),
    "a changelog": [
        f"Release 2.{n} {['fixes', 'repairs'][n % 2]} a crash in the {name} page, and updates its tests."
        for n, name in enumerate(NAMES)
    ],
    "cells of a grid": about([f"row {row} column {column}" for row, column in product(range(5), repeat=2)]),
    "numbered items": about([f"no. {n % 12}" for n in range(48)]),
    "pairs of items": about([" ".join(pair) for pair in product(PLACES, PARTS)]),
    "unknown items": about(["REDACTED"] * 40),
    "chinese items": about(
        ["".join(pair) for pair in product("东南西北中", "仓店厂港站库")], CHINESE, "进程"
    ),
    "translations": [
        f'In {language}, the label of the button that saves a draft reads "{language[::-1].lower()}".'
        for language in map(str.title, NAMES)
    ],
    "cases": [
        f"If the door is {a}, the window is {b}, the hatch is {c} and the gate is {d}, the alarm stays off."
        for a, b, c, d in product(["open", "shut"], repeat=4)
    ],
    "orders of plain words": [
        "Suppose that we paint it {} first, then {}, then {} and last {}. That breaks a rule.".format(*order)
        for order in permutations(["red", "green", "blue", "white"])
    ],
    "orders": [
        "Suppose that {} sits first, then {}, then {} and last {}. That breaks a rule.".format(*order)
        for order in permutations(["Ada", "Ben", "Cleo", "Dev"])
    ],
}


@pytest.mark.parametrize("between", ["\n\n", " "], ids=["paragraphs", "sentences"])
@pytest.mark.parametrize("twin", TWINS)
def test_passages_that_each_say_something_else_are_silent(twin, between):
    assert not found(TWINS[twin], between)


@pytest.mark.parametrize(
    "form",
    [
        "- {text}",
        "{n}. {text}",
        "| {text} |",
        "“{text}”",
        "## Host {n}\n{text}",
        "{text}\n```\nkill {n}\n```",
    ],
)
def test_lists_tables_quotations_sections_and_captions_are_silent(form):
    assert not found(form.format(n=n, text=text) for n, text in enumerate(reworded(ENGLISH)))
