import sys
from threading import Event
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ingest.trace import Author
from insights.detectors.repeated_ask import DETECTOR, embeddings
from insights.timeline.timeline import Timeline
from tests.builder import START, RunBuilder, detect
from tests.ingest.reading import read_runs
from tests.labelled_asks import score

ROTATE = [
    "Rotate the TLS certificate on the edge proxy",
    "please rotate the tls certificate on our edge proxy",
    "Can you rotate the TLS certificate on the edge proxy?",
]
OTHERS = [
    "Why is the basket total rounded down?",
    "Translate the footer into Czech",
    "Profile the CSV export",
]
TEMPLATE = (
    "You are a careful engineer with a shell. Make the smallest change that solves the task.\n"
    "Never touch the lock file or the migrations. End with a summary of what you changed and why.\n"
    "Task:\n{}\nRemember to run the linter."
)


def asking(texts):
    return [
        RunBuilder(at=START + i).prompt(text).read("a.md").reply("Handled.") for i, text in enumerate(texts)
    ]


def asks(*builders):
    return detect(DETECTOR, *builders)


def later(reply, prompt, works=True):
    """Runs about different things, in each of which this prompt follows this reply."""
    runs = [run.reply(reply).prompt(prompt) for run in asking(OTHERS)]
    return [(run.bash("make all") if works else run).reply("Very well, noted.") for run in runs]


def test_rewordings_are_one_ask_whose_turns_are_shown_and_not_charged():
    [(wording, findings)] = asks(*asking(ROTATE + OTHERS))
    assert wording.title == f"Asked again and again: “{ROTATE[0]}”"
    assert wording.extra == {"method": "minhash"}
    assert "MinHash" in wording.body
    assert [finding.span for finding in findings] == [(0, 2)] * 3
    assert not any(finding.claim.steps or finding.claim.shares for finding in findings)


@pytest.mark.parametrize(
    "texts",
    [
        [
            "把测试数据库恢复到昨晚的备份",
            "请把测试数据库恢复到昨晚的备份",
            "把测试数据库恢复到昨晚的备份。谢谢",
        ],
        ["本番環境のログを集計して", "本番環境のログを集計してください", "本番環境のログを集計して。"],
        [
            "Обнови сертификат на прокси",
            "обнови сертификат на прокси, пожалуйста",
            "Обнови сертификаты на прокси",
        ],
        ["डेटाबेस का बैकअप बनाओ", "कृपया डेटाबेस का बैकअप बनाओ", "डेटाबेस का बैकअप बनाओ।"],
        [f"Review https://example.com/acme/shop/pull/{number} for security" for number in (7, 812, 4410)],
        [f"<system-reminder>{other}</system-reminder>{ROTATE[0]}" for other in OTHERS],
    ],
)
def test_an_ask_is_found_in_any_script_and_around_ids_and_markers(texts):
    [(_, findings)] = asks(*asking(texts + OTHERS))
    assert len(findings) == 3


def test_a_task_is_quoted_without_its_template():
    [(wording, _)] = asks(*asking(map(TEMPLATE.format, ROTATE + OTHERS)))
    assert ROTATE[0] in wording.title


@pytest.mark.parametrize("reply", ["The export is faster now.", "That is done. Anything else?"])
def test_an_ask_can_come_later_in_a_run(reply):
    [(_, findings)] = asks(*later(reply, ROTATE[0]))
    assert findings[0].span == (4, 6)


def test_the_subject_outlasts_later_runs():
    [(_, before)] = asks(*asking(ROTATE))
    [(_, after)] = asks(*asking([*ROTATE, "Again, rotate the TLS certificate on the edge proxy", *OTHERS]))
    assert (len(after), after[0].subject) == (4, before[0].subject)


@pytest.mark.parametrize(
    "text",
    [
        "yes",
        "Yes please, go ahead and do it",
        "try again",
        "sí, continúa por favor",
        "好的，请继续",
        "/review the open changes",
        "[Request interrupted by user for tool use]",
        "<command-name>/clear</command-name>",
        "###STOP###",
        "commit this, then push and open a draft PR",
        "🙂",
    ],
)
def test_assent_and_markers_are_no_ask(text):
    assert not asks(*asking([text] * 4))


SILENT = {
    "two runs": asking(ROTATE[:2] + OTHERS),
    "one run": [RunBuilder().prompt(ROTATE[0]).prompt(ROTATE[0]).prompt(ROTATE[0]), *asking(OTHERS)],
    "a subagent's task": [RunBuilder().prompt(text, Author.AGENT) for text in ROTATE],
    "different tasks in one template": asking(map(TEMPLATE.format, OTHERS)),
    "a template filled with a path": asking(
        TEMPLATE.format(f"/srv/Night Jobs/part-{n}.md") for n in range(4)
    ),
    "different asks about one address": asking(
        f"{verb} https://example.com/acme/warehouse-service/issues/4"
        for verb in ("Summarise the thread", "Write a patch for", "Estimate the effort of")
    ),
    "an answer": later("Which region should the cluster run in?", "Use the Frankfurt region"),
    "a report": later("Unplug the router.", "I restarted the router and the light is amber"),
    "a farewell": later("It is fixed.", "Cheers, have a lovely weekend", works=False),
    "different asks about one pasted message": asking(
        f"{ask} ❯ deploy stopped: another deploy of this service holds the lock, try again later"
        for ask in ("Reword this", "Who prints that?", "Add a test for it")
    ),
    "an ask that a skill answers": [
        RunBuilder().prompt(text).tool("Skill", {"skill": "tls"}).read("a.md") for text in ROTATE
    ],
    "a dictated reply": [RunBuilder().prompt("Answer with the word pong").reply("pong") for _ in range(3)],
}


@pytest.mark.parametrize("runs", SILENT.values(), ids=SILENT)
def test_it_stays_silent_on(runs):
    assert not asks(*runs)


def test_copied_history_gives_no_signal():
    timeline = Timeline(asking(ROTATE)[0].run, inherited={0, 1, 2})
    assert DETECTOR.across.extract(timeline, DETECTOR.thresholds()) is None


def test_a_chain_of_near_matches_is_not_one_group():
    words = [
        "amber",
        "birch",
        "cedar",
        "dune",
        "ember",
        "fjord",
        "grove",
        "heath",
        "inlet",
        "jetty",
        "knoll",
        "ledge",
        "marsh",
        "north",
        "oasis",
        "pond",
    ]
    insights = asks(*asking(" ".join(words[start : start + 6]) for start in range(11)))
    assert insights
    assert max(len(findings) for _, findings in insights) <= 6


@given(st.lists(st.sampled_from(ROTATE + OTHERS) | st.text(max_size=30), max_size=12))
def test_asks_ignore_the_order_of_runs(texts):
    def found(runs):
        return sorted((findings[0].subject, len(findings)) for _, findings in asks(*runs))

    runs = asking(texts)
    assert found(runs) == found(runs[::-1])


def test_minhash_groups_the_labelled_requests_purely(shared):
    methods, groups, pure = score(shared)
    assert methods == {"minhash"}
    assert round(groups * pure) >= 110
    assert groups >= 125  # as many as comparing all pairs gives
    assert pure >= 0.873


def test_benchmark_tasks_in_one_template_are_one_ask_each(traces):
    [folder] = traces("mini-swe-agent").glob("AmitKandoi2022*")
    builders = []
    for run in read_runs(sorted(folder.rglob("*.traj.json"))):
        builders.append(RunBuilder())
        builders[-1].run = run
    assert [wording.extra.get("rerun") for wording, _ in asks(*builders)] == [True] * 39


@pytest.fixture
def model(monkeypatch, tmp_path):
    """`model(encode)` stands in for sentence-transformers."""
    monkeypatch.setenv("WHEELSPIN_HOME", str(tmp_path))
    monkeypatch.setenv("WHEELSPIN_EMBEDDING_MODEL", tmp_path.name)

    def install(encode):
        loaded = SimpleNamespace(encode=lambda texts, **_: encode(texts))
        library = SimpleNamespace(SentenceTransformer=lambda name: loaded) if encode else None
        monkeypatch.setitem(sys.modules, "sentence_transformers", library)

    return install


def test_a_model_groups_by_meaning_and_sees_each_text_once(model):
    seen = []
    model(lambda texts: seen.extend(texts) or [[1.0, 0.0]] * len(texts))
    for _ in range(2):
        [(wording, _)] = asks(*asking(OTHERS))
        assert wording.extra == {"method": "embedding"}
    assert len(seen) == 3


@pytest.mark.parametrize(
    ("encode", "why"),
    [
        (None, "not installed"),
        (lambda texts: 1 / 0, "failed with ZeroDivisionError"),
        (lambda texts: [[float("nan")]] * len(texts), "failed with ValueError"),
    ],
)
def test_a_failing_model_falls_back_and_says_why(model, encode, why):
    model(encode)
    [(wording, _)] = asks(*asking(ROTATE))
    assert wording.extra == {"method": "minhash"}
    assert why in wording.body


def test_a_model_that_hangs_falls_back_and_says_why(model, monkeypatch):
    released = Event()
    model(lambda texts: released.wait())
    monkeypatch.setattr(embeddings, "BATCH_SECONDS", 0.01)
    [(wording, _)] = asks(*asking(ROTATE))
    released.set()
    assert "too slow" in wording.body
