import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ingest.trace import Kind, Tokens
from insights.detectors import echo
from insights.detectors.echo.finding import Thresholds, find
from insights.timeline.timeline import Timeline
from tests.builder import MODEL, RunBuilder, detect

PHRASE = "I should look at it once more. "


def sound(count, seed=0):
    pick = random.Random(seed)
    return " ".join("".join(pick.choices("abcdefghiklmnop", k=6)) for _ in range(count)) + ". "


def found(text, kind=Kind.REPLY, **thresholds):
    return detect(echo.DETECTOR, RunBuilder().prompt("Explain.").reply(text, kind), **thresholds)


@pytest.mark.parametrize("kind", [Kind.REPLY, Kind.THOUGHT])
def test_a_collapse_after_a_sound_start_is_charged_its_repeats(kind):
    [(wording, [finding])] = found(sound(100) + PHRASE * 200, kind)
    assert PHRASE.strip() in wording.title
    assert finding.subject == MODEL
    assert finding.claim.output == ((1, len(PHRASE * 199) // 4),)


@pytest.mark.parametrize(
    "text",
    [
        "もう一度確認します。" * 60,
        "我需要再检查一遍，" * 60,
        "ฉันจะตรวจสอบอีกครั้ง" * 40,
        "Ich prüfe das noch einmal.\n\n" * 40,
        "ha" * 2000,
        "!" * 3000,
        sound(3000) + PHRASE * 60,
        (sound(60) + "\n\n") * 6,
        "```py\nprint(1)\n```\n" + PHRASE * 50,
    ],
    ids=["japanese", "chinese", "thai", "lines", "syllable", "sign", "late", "paragraph", "after code"],
)
def test_a_collapse_is_found_in_any_script_and_at_any_scale(text):
    assert len(found(text)) == 1


@pytest.mark.parametrize(
    "text",
    [
        sound(2000),
        PHRASE * 5,
        (sound(200) + "\n\n") * 2,
        "```\n" + "wait for the next frame\n" * 100 + "```",
        "~~~text\n" + "wait for the next frame\n" * 100,
        "````md\n```\n" + "wait for the next frame\n" * 100 + "```\n````",
        "    wait for the next frame\n" * 100,
        "assert total(cart) == 0;\n" * 100,
        "| not set | not set |\n" * 100,
        "north,none,none,none\n" * 100,
        '"state": "not yet set",\n' * 100,
        "- still to be decided\n" * 100,
        "".join(f"{i}. still to be decided\n" for i in range(100)),
        "・まだ決まっていません\n" * 100,
        "> connection was refused again\n" * 100,
        "0 0 0 0 0 0 0 0\n" * 100,
        "".join(f"The licence header of file {i} is now in place and its tests pass. " for i in range(80)),
        "".join(f"Then run this in the same shell:\n```\nmake part{i}\n```\n" for i in range(80)),
    ],
    ids=lambda text: ascii(text[:24]),
)
def test_sound_restated_templated_and_structured_text_is_silent(text):
    assert not found(text)


def test_what_a_person_a_tool_or_another_run_said_is_silent():
    assert not detect(echo.DETECTOR, RunBuilder().prompt(PHRASE * 200).bash("cat log", PHRASE * 200))
    copy = Timeline(RunBuilder().reply(PHRASE * 200).run, inherited={0})
    assert not list(find(copy, Thresholds()))


@pytest.mark.parametrize("stricter", [{"min_words": 200}, {"min_coverage": 0.9}, {"min_repeats": 30}])
def test_each_threshold_can_be_set(stricter):
    text = sound(100) + PHRASE * 20
    assert found(text)
    assert not found(text, **stricter)


def test_no_more_is_charged_than_was_written():
    [(_, [finding])] = detect(echo.DETECTOR, RunBuilder().reply(PHRASE * 200, tokens=Tokens(output=900)))
    assert finding.claim.output == ((0, 895),)  # all but the first time


def test_collapses_of_one_model_are_one_insight():
    runs = RunBuilder().reply(PHRASE * 50), RunBuilder().reply("Yes, that is so. " * 500)
    [(wording, findings)] = detect(echo.DETECTOR, *runs)
    assert len(findings) == 2
    assert "Yes, that is so." in wording.title


def test_a_runs_signal_sees_repeats_across_its_replies():
    assert echo.run_signal(RunBuilder().reply("a b c").reply("a b d").timeline()) == 1 / 4
    assert echo.run_signal(RunBuilder().prompt("a b a b").reply("a b", Kind.THOUGHT).timeline()) is None


@given(st.text(max_size=30), st.integers(0, 300))
def test_a_charge_never_exceeds_the_text(piece, times):
    for _, [finding] in found(piece * times):
        assert 0 < finding.facts.coverage <= 1
        assert finding.claim.output[0][1] <= len(piece * times) // 4 + 1
