import random
import re

import pytest

from ingest.actions.shapes import names
from ingest.trace import Outcome
from insights.ledger.work import link_of, work_of
from insights.ledger.work.keys import key_at, key_in
from tests.insights.ledger.work.samples import URL, begin, create, numbers, run, told


@pytest.mark.parametrize(
    ("address", "key"),
    [
        ("https://github.com/acme/shop/pull/12", "acme/shop#12"),
        ("https://git.acme.dev:8443/acme/shop/pull/12", "git.acme.dev:8443/acme/shop#12"),
        ("https://gitlab.com/acme/web/shop/-/merge_requests/12", "gitlab.com/acme/web/shop!12"),
        ("https://bitbucket.org/acme/shop/pull-requests/12", "bitbucket.org/acme/shop#12"),
    ],
)
def test_a_key_leads_back_to_its_address(address, key):
    assert (key_at(address), link_of(key)) == (key, address)


@pytest.mark.parametrize(
    "address",
    [
        "javascript://github.com/acme/shop/pull/1",
        "https://me:secret@github.com/acme/shop/pull/1",
        'https://github.com/acme/"onclick="x/pull/1',
        "https://github.com/../../pull/1",
        "https://github.com/acme/shop/pull/new/cart",
        "https://github.com/REDACTED/shop/pull/1",
    ],
)
def test_an_odd_address_gives_no_link(address):
    assert link_of(key_at(address)) is None


def test_a_number_alone_has_a_link_only_where_the_repository_is_known():
    keys = [key_in(each, 7) for each in ("git@github.com:Acme/Shop.git", "/srv/shop.git", None)]
    assert keys == ["acme/shop#7", "shop#7", "#7"]
    assert [link_of(key) for key in keys] == [f"{URL}7", None, None]


def test_all_calls_on_the_branch_belong_to_it_before_and_after():
    builder = create(run("cart").reply("One").prompt("Open it"), 7).prompt("Mend it").reply("Two")
    assert {(work.pull_request, work.head) for work in work_of(builder.timeline())} == {
        ("acme/shop#7", "cart")
    }


def test_the_turn_that_led_to_the_branch_counts_and_keeps_its_own_branch():
    builder = create(begin(run().reply("Other work").prompt("Fix it").read("a.py"), "cart"), 7)
    builder.bash("git switch main").prompt("Something else").reply("Done")
    assert numbers(builder) == [0, 7, 7, 7, 7, 0]
    assert told(builder, "branch")[:4] == ["main", "main", "main", "cart"]


def test_an_earlier_turn_counts_if_the_branch_took_its_edits_along():
    builder = run(None).reply("A question").prompt("Fix it").read("a.py").edit("a.py").prompt("Open it")
    assert numbers(create(begin(builder, "cart"), 7)) == [0, 7, 7, 7, 7]
    builder = run().edit("a.py").bash("git commit -am Fix", "[main 1a2b3c4] Fix").prompt("Next")
    assert numbers(create(begin(builder, "cart"), 7)) == [0, 0, 7, 7]


def test_a_run_may_make_several_and_return_to_one():
    builder = create(begin(create(run("cart"), 7), "tax"), 8).bash("git switch cart").reply("Done")
    assert numbers(builder) == [7, 7, 8, 8, 7]


def test_a_second_one_on_the_same_branch_begins_with_its_turn():
    builder = (
        create(run("cart"), 7).prompt("Mend it").reply("Done").prompt("It is merged; now tax").edit("a.py")
    )
    assert numbers(create(builder, 8)) == [7, 7, 8, 8]


def test_a_link_that_the_log_repeats_on_another_branch_stays_with_the_first():
    builder = run("cart").reply("One").reply("Two").reply("Three")
    for call, branch in zip(builder.run.calls, ["cart", "cart", "tax"], strict=True):
        call.branch = branch
    builder.run.calls[1].pull_request = builder.run.calls[2].pull_request = f"{URL}7"
    assert numbers(builder) == [7, 7, 0]


def test_a_renamed_branch_and_a_rebase_stay_in_it():
    builder = create(run("try").reply("One").prompt("Open it").bash("git branch -m cart"), 7)
    builder.bash("git switch --detach").bash("git switch cart").reply("Done")
    assert numbers(builder) == [7] * 6


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("gh pr view", f"title:\tFix\nnumber:\t7\nurl:\t{URL}7\n--\nFollows {URL}3"),
        ("gh pr view --json number -q .number", "7\n"),
        ("gh pr view 7 --json headRefName", '{"headRefName":"cart"}'),
        ("gh pr checkout 7", "Already on 'cart'"),
        ("gh pr create --fill", f'a pull request for branch "cart" already exists:\n{URL}7'),
    ],
)
def test_a_command_can_tell_which_one_a_branch_has(command, output):
    builder = run("cart", repository="https://github.com/acme/shop").bash(command, output)
    assert told(builder, "pull_request") == ["acme/shop#7"]


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("gh pr list --json url", f'[{{"url":"{URL}7"}}]'),
        ("gh pr view 7", f"title:\tFix\nurl:\t{URL}7"),
        ("gh pr view 7 --json url,headRefName", f'{{"headRefName":"tax","url":"{URL}7"}}'),
        ("gh pr checkout 7", "error: Your local changes would be overwritten"),
        ("gh pr create --fill", f"could not create: see {URL}7 for the reason"),
        ("git push", f"remote: Create a pull request by visiting:\nremote:  {URL}new/cart"),
        ("cat CHANGELOG.md", f"{URL}7"),
    ],
)
def test_one_that_is_only_mentioned_is_not_worked_on(command, output):
    assert numbers(run("cart").prompt(f"See {URL}7").bash(command, output)) == [0]


def test_gitlab_and_named_tools_make_them_too():
    address = "https://gitlab.com/acme/shop/-/merge_requests/4"
    builder = run("cart").bash("glab mr create --fill", f"!4 Fix (cart)\n {address}\n")
    assert told(builder, "pull_request") == ["gitlab.com/acme/shop!4"]
    builder = run("cart").tool("mcp__github__create_pull_request", {"head": "cart"}, f'{{"url":"{URL}7"}}')
    assert numbers(builder) == [7]


def test_its_address_may_come_with_a_later_poll():
    builder = run("cart").tool("Bash", {"command": "git push && gh pr create"}, "Started", Outcome.UNKNOWN)
    assert numbers(builder.tool("BashOutput", {"bash_id": "1"}, f"{URL}7\n")) == [7, 7]


def test_with_no_known_branch_it_has_the_turns_that_edited_for_it_and_those_after():
    builder = create(run(None).reply("A question").prompt("Fix it").edit("a.py").prompt("Open it"), 7)
    builder = create(builder.prompt("Mend it").reply("Done").prompt("Now tax").edit("b.py"), 8)
    assert numbers(builder) == [0, 7, 7, 7, 8, 8]
    assert set(told(builder, "head")) == {""}


def test_one_from_main_names_no_branch_for_other_runs():
    assert [(work.pull_request, work.head) for work in work_of(create(run(), 7).timeline())] == [
        ("acme/shop#7", "")
    ]


def test_one_in_another_repository_has_only_its_turn():
    builder = create(run("cart"), 7).prompt("Mend the library").edit("/home/dev/lib/a.py")
    builder.bash("cd ../lib && gh pr create --head cart", "https://github.com/acme/lib/pull/2")
    builder.reply("Done").prompt("Back to the cart").reply("Done")
    assert numbers(builder) == [7, 2, 2, 2, 7]
    assert told(builder, "head") == ["cart", "", "", "", "cart"]


def test_any_steps_give_each_call_a_work_and_only_plain_links():
    words = sorted(names("git gh pr checkout view add -m -b -C -R cd && ; ' 7 a:b .. /"))
    lines = [
        f"{URL}7",
        "On branch \x1b[1m",
        "## ",
        "Switched to branch 'a'",
        '"number": 9',
        "HEAD",
        "٣",
        "* x",
    ]
    for seed in range(150):
        chance, builder = random.Random(seed), run(None)
        for _ in range(8):
            start = chance.choice(
                ["git switch", "git worktree add", "git branch", "gh pr view", "gh pr create", "git push"]
            )
            builder.bash(
                " ".join([start, *chance.choices(words, k=chance.randrange(5))]), chance.choice(lines)
            )
        works = work_of(builder.timeline())
        assert len(works) == 8
        for work in works:
            assert work.branch.isprintable()
            assert re.fullmatch(r"https://[\w./-]+", link_of(work.pull_request) or URL)


def test_edits_on_no_branch_count_to_the_branch_that_a_person_then_makes():
    builder = run("HEAD").reply("A question").prompt("Fix it").edit("a.py").prompt("Open it")
    assert numbers(create(builder.bash("git status", "On branch cart"), 7)) == [0, 7, 7, 7]
