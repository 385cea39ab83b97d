import pytest

from insights.detectors.repeated_ask import DETECTOR
from insights.detectors.repeated_ask.chores import chores_in
from tests.builder import RunBuilder, detect

FEEDBACK = [
    "handle the reviewer comments and the failing checks",
    "there is new feedback on [shop#12](https://example.com/acme/shop/pull/12)",
    "Could you go through the unresolved threads?",
]


def asking(texts):
    return [RunBuilder().prompt(text).bash("just verify") for text in texts]


@pytest.mark.parametrize(
    ("request_", "chore"),
    [
        ("any comments on the merge request?", "address review feedback"),
        ("sort out the rebase conflicts", "resolve merge conflicts"),
        ("the pipeline is red", "fix failing checks"),
        ("review my branch", "review this branch"),
        ("triage https://example.com/acme/shop/issues/4", "look into an issue or discussion"),
        ("then respond in that thread", "reply to an issue or discussion"),
    ],
)
def test_a_chore_is_known_by_its_key_words(request_, chore):
    assert [each.name for each in chores_in(request_)] == [chore]


@pytest.mark.parametrize(
    "request_",
    [
        "Add comments to the parser",
        "Build a feedback form for the checkout",
        "Two bookings can conflict; prevent that",
        "The coupon test fails on Fridays",
        "Review the privacy policy",
        "Explain https://example.com/docs/caching",
        f"Store the review comments of a product {'and so on ' * 8}",
    ],
)
def test_other_requests_are_no_chore(request_):
    assert not chores_in(request_)


def test_a_chore_is_one_ask_in_any_wording():
    [(wording, findings)] = detect(DETECTOR, *asking(FEEDBACK))
    assert "address review feedback" in wording.title
    assert len(findings) == 3


def test_a_request_that_names_its_skill_does_not_count():
    named = RunBuilder().prompt("do the PR comments with /pr-triage").tool("Skill", {"skill": "pr-triage"})
    assert not detect(DETECTOR, *asking(FEEDBACK[:2]), named.read("a.md"))
