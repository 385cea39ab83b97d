import pytest

from ingest.trace import Outcome
from tests.insights.ledger.work.samples import begin, run, told


def after(command, output="", exit_code=0, start="main"):
    return told(run(start).bash(command, output, exit_code).reply("Done"), "branch")[-1]


@pytest.mark.parametrize(
    ("command", "output", "branch"),
    [
        ("git checkout -b fix/cart", "Switched to a new branch 'fix/cart'", "fix/cart"),
        ("git checkout -q -b cart origin/main", "", "cart"),
        ("git -c color.ui=never switch cart", "", "cart"),
        ("git checkout cart", "Switched to branch 'cart'\nYour branch is up to date", "cart"),
        ("git switch --track origin/cart", "", "cart"),
        ("cd src && git switch cart", "", "cart"),
        ("cd ~/shop && git switch cart", "", "cart"),
        ("gh pr checkout 7", "Switched to a new branch 'their-fix'", "their-fix"),
        ("git status -sb && git switch -qc cart", "## main...origin/main", "cart"),
        (
            "git switch cart && make && git switch main",
            "Switched to branch 'cart'\nAlready on 'main'",
            "main",
        ),
        ("git branch -m cart", "", "cart"),
        ("git status", "On branch cart\nnothing to commit", "cart"),
        ("git status -sb", "## cart...origin/cart [ahead 1]\n M a.py", "cart"),
        ("git commit -am Fix", "[cart 1a2b3c4] Fix\n 1 file changed", "cart"),
        ("git branch --show-current", "cart\n", "cart"),
        ("pwd; git rev-parse --abbrev-ref HEAD", "/home/dev/shop\nfix/cart", "fix/cart"),
        ("git branch", "  main\n* cart\n", "cart"),
        ("git checkout --detach origin/main", "HEAD is now at 1a2b3c4 Fix", ""),
        ("git checkout v1.2", "Note: switching to 'v1.2'.\nHEAD is now at 1a2b3c4 Fix", ""),
    ],
)
def test_a_command_or_its_output_tells_the_branch(command, output, branch):
    assert after(command, output) == branch


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("git checkout Makefile", "Updated 1 path from the index"),
        ("git checkout cart -- src/a.py", ""),
        ("git checkout -q src/cart.py", ""),
        ("git switch cart | tail -1", "fatal: invalid reference: cart"),
        ('git switch -c "$NAME"', ""),
        ("git branch cart", ""),
        ("echo 'git switch -c cart'", "git switch -c cart"),
        ("cat notes.txt", "On branch cart\nSwitched to branch 'cart'"),
        ("git status -s && cat README.md", "## Install\n* cart"),
        ("git rev-parse HEAD && git branch --show-current", "1a2b3c4d"),
        ("cd ../other && git switch -c cart", "Switched to a new branch 'cart'"),
        ("git -C /tmp/trial status", "On branch cart"),
        ("git clone https://example.com/lib.git && cd lib && git switch cart", "Switched to branch 'cart'"),
        ("git worktree add --detach /tmp/old v1 && git -C /tmp/old status", "HEAD detached at v1"),
        ("git status", "interactive rebase in progress\nHEAD detached at 1a2b3c4"),
    ],
)
def test_what_only_looks_like_a_change_of_branch_is_none(command, output):
    assert after(command, output) == "main"


def test_a_failed_step_changes_the_branch_only_if_its_output_says_so():
    assert after("git switch -c cart", "", exit_code=128) == "main"
    assert (
        after("git switch -c cart && make", "Switched to a new branch 'cart'\nError 2", exit_code=2) == "cart"
    )


def test_the_call_that_asks_for_a_switch_is_on_the_old_branch():
    assert told(begin(run().read("a.py"), "cart").reply("Done"), "branch") == ["main", "main", "cart"]


def test_a_branch_that_somebody_else_chose_counts_from_the_turn_that_saw_it():
    builder = run().reply("Done").prompt("Go on").read("a.py").bash("git status", "On branch cart")
    assert told(builder, "branch") == ["main", "cart", "cart"]


def test_the_first_sight_of_a_branch_holds_from_the_start_where_the_log_names_none():
    builder = run(None).reply("Done").prompt("Go on").bash("git status", "On branch cart")
    assert told(builder, "branch") == ["cart", "cart"]


def test_the_log_wins_and_a_detached_head_is_no_branch():
    builder = begin(run(), "cart").reply("One").reply("Two")
    for call, branch in zip(builder.run.calls, ["main", "other", "HEAD"], strict=True):
        call.branch = branch
    assert told(builder, "branch") == ["main", "other", ""]


def test_work_follows_the_agent_into_a_worktree_and_back():
    builder = (
        run().bash("git worktree add -b cart ../shop-cart").edit("/home/dev/shop-cart/a.py").reply("One")
    )
    assert told(builder.edit("/home/dev/shop/a.py").reply("Two"), "branch") == [
        *("main", "main", "cart", "cart", "main")
    ]


def test_each_command_of_a_script_runs_in_its_own_folder():
    script = (
        'await tools.exec_command({cmd: "git switch -c cart"});\n'
        'await tools.exec_command({cmd: "git switch -c other", workdir: "/home/dev/lib"});'
    )
    assert told(run().tool("exec", {"input": script}).reply("Done"), "branch") == ["main", "cart"]


def test_output_that_a_poll_brings_counts():
    builder = run().tool("exec_command", {"cmd": "gh pr checkout 7"}, "", Outcome.UNKNOWN)
    builder.tool("write_stdin", {"session_id": 3, "waits_for": "gh pr checkout"}, "Switched to branch 'cart'")
    assert told(builder.reply("Done"), "branch") == ["main", "main", "cart"]


def test_a_branch_that_the_log_names_once_holds_unless_it_is_another_repositorys():
    builder = run(None).reply("One").reply("Two").bash("git -C ../lib switch -c other").reply("Three")
    builder.run.calls[1].branch, builder.run.calls[3].branch = "cart", "other"
    assert told(builder, "branch") == ["", "cart", "cart", "cart"]


def test_a_turn_that_pushes_a_detached_head_is_on_the_branch_that_it_pushes_to():
    builder = run("HEAD").reply("One").prompt("Mend it").edit("a.py").bash("git push origin HEAD:cart")
    assert told(builder, "branch") == ["", "cart", "cart"]
