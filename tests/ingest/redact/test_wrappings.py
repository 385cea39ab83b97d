"""Every form of secret in every wrapping, and every text that only looks like one."""

import itertools
import random
import re
import string
import sys

import pytest

from ingest.redact import redact_text
from tests.ingest.planted_secrets import ALNUM, HEX, planted
from tests.ingest.redact.forms import BEGIN, END, HOSTILE, LINE_WRAPPINGS, PLAIN, SECRETS, WRAPPINGS

MARK = re.compile(r"\[redacted-[0-9a-f]{4}\]")
ALPHABETS = [string.ascii_letters, HEX, ALNUM, ALNUM + "+/"]
KEYS = [text.replace(key, f"«{key}»") for text, key in planted().values() if text.startswith("it printed")]


def filled(form, chance, alphabets=ALPHABETS):
    alphabet = chance.choice(alphabets)
    return re.sub("§", lambda _: "".join(chance.choices(alphabet, k=chance.choice([14, 24, 40]))), form)


def written(text):
    return re.sub("[«»]", "", text)


@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_just_the_secret_is_removed(wrapping):
    chance = random.Random(wrapping)
    for form in SECRETS + KEYS:
        text = WRAPPINGS[wrapping](filled(form, chance))
        redacted = redact_text(written(text))
        assert MARK.sub("«»", redacted) == re.sub("«[^»]*»", "«»", text)
        assert redact_text(redacted) == redacted


@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_plain_text_stays(wrapping):
    for text in map(WRAPPINGS[wrapping], PLAIN):
        assert redact_text(text) == text


def test_a_key_is_found_right_after_any_prefix():
    for key in KEYS:
        secret = key.split("«")[1].split("»")[0]
        for wrap in WRAPPINGS.values():
            assert secret[-12:] not in redact_text(wrap(f"first\n{secret}"))


@pytest.mark.parametrize(
    "form", ["DB_PASSWORD=«a&§»", "password: '«a\"§»'", "db://ann:«§»@db", f"{BEGIN}\n«§§\n§§»\n{END}"]
)
def test_a_secret_has_one_mark_in_all_wrappings(form):
    text = filled(form, random.Random(1), [ALNUM])
    marks = {tuple(MARK.findall(redact_text(written(wrap(text))))) for wrap in WRAPPINGS.values()}
    assert [len(each) for each in marks] == [1]


@pytest.mark.parametrize(
    "form",
    [
        "DB_PASSWORD=«{};rest9»",
        "SECRET_KEY=«{}(rest&)3»",
        "db:\n  password: «{},rest»",
        "db://ann:«{}@a/rest»@db",
    ],
)
def test_what_older_rules_left_of_a_secret_is_removed(form):
    for wrap in LINE_WRAPPINGS.values():
        text = wrap(form.replace("{}", "[redacted-1a2b]"))
        assert MARK.sub("«»", redact_text(written(text))) == re.sub("«[^»]*»", "«»", text)


def test_a_part_of_a_key_is_not_taken_for_a_prefix():
    assert MARK.sub("«»", redact_text(f"{BEGIN}\na.key-2-Q7x-21-Kp2Zq8Wv4Jx9Hq6Xz3")).endswith("\na.key-2-«»")


def test_redacting_twice_is_redacting_once():
    chance = random.Random(2)
    joints = ["", "", *" \n\"'=:;,\0é\\", "\\n", "\x1b[0m", "[redacted-1a2b]"]
    for _ in range(500):
        parts = [written(filled(form, chance)) for form in chance.choices(SECRETS + KEYS + PLAIN, k=3)]
        once = redact_text(
            "".join(part[chance.choice([0, 0, 3]) :] + chance.choice(joints) for part in parts)
        )
        assert redact_text(once) == once


def calls_to_redact(text):
    calls = itertools.count()
    previous = sys.getprofile()
    sys.setprofile(lambda *_: next(calls))
    try:
        redact_text(text)
    finally:
        sys.setprofile(previous)
    return next(calls)


def test_hostile_text_hides_nothing_and_its_work_grows_no_faster_than_it():
    key = planted()["github"][1]
    for lead, unit in HOSTILE:
        short, long = (f"{lead}{unit * (size // len(unit))}\n{key}\nlast line" for size in (1000, 3000))
        redacted = redact_text(short)  # also compiles the rules
        assert key not in redacted
        assert redacted.endswith("\nlast line")
        assert calls_to_redact(long) < 4 * calls_to_redact(short), lead + unit
