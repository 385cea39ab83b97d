import pytest
from hypothesis import given
from hypothesis import strategies as st

from ingest.trace import Run
from ingest.trace.projects import clue_of, remote_of
from tests.checkouts import checkout


def name(local=False, **fields):
    return clue_of(Run("agent", "1", **fields), "upload", local).name


@pytest.mark.parametrize(
    "remote",
    [
        "https://example.com/Acme/Shop.git",
        "https://example.com/acme/shop/",
        "git@example.com:acme/shop.git",
        "git@example.com:shop.git",
        "ssh://git@example.com:2222/acme/team/shop.git/",
        "acme/shop",
        "/srv/shop/.git",
    ],
)
def test_every_spelling_of_a_remote_is_one_project(remote):
    assert name(repository=remote, cwd="/home/ann/other") == "shop"


@pytest.mark.parametrize(
    "cwd",
    [
        "/home/ann/code/Shop/",
        "/workspace/shop",
        "/tmp/shop",
        "C:\\Users\\ann\\source\\Shop",
        "D:\\shop\\.claude\\worktrees\\brave-otter",
        "/mnt/c/Users/ann/shop",
        "/Users/ann/shop/.claude/worktrees/12/web/src",
        "/Users/ann/shop/.worktrees/login",
        "/Users/ann/shop/worktrees/login",
        "/Users/ann/shop/worktrees",
        "/Users/ann/code/shop-wt/login",
        "/Users/ann/code/shop/src",
        "/Users/ann/code/shop/packages/web/src",
        "/Users/ann/src/shop",
        "/Users/ann/packages/shop",
        "/Users/ann/shop/.build/case-3/cwd",
        "/Users/ann/code/shop-worktrees/login/assets",
        "/Users/ann/code/shop.worktrees/login",
        "/Users/ann/.codex/worktrees/ab12/shop/web",
        "/Users/ann/.cursor/worktrees/shop/x1",
        "/Users/ann/.claude-worktrees/shop/brave-otter",
        "/Users/ann/worktrees/shop/login",
        "/Users/ann/conductor/workspaces/shop/oslo",
        "/Users/ann/conductor/shop/.conductor/oslo",
    ],
)
def test_clones_and_worktrees_are_one_project(cwd):
    assert name(cwd=cwd) == "shop"


@pytest.mark.parametrize(
    "cwd",
    [None, "", ".", "/", "/testbed", "/testbed/lib", "/app", "/home/ann", "C:\\Users\\ann", "/tmp/tmpx8_k"],
)
def test_a_sandbox_or_a_home_folder_names_nothing(cwd):
    assert name(cwd=cwd, service="Support-Bot") == "support-bot"
    assert name(cwd=cwd) == "upload"


def test_a_persons_own_project_may_have_a_sandboxs_name():
    assert name(cwd="/home/ann/code/app") == "app"


def test_only_a_local_run_asks_the_disk(tmp_path):
    cwd = str(checkout(tmp_path / "copy", fork="a/mine", origin="git@example.com:acme/shop.git") / "web")
    assert name(cwd=cwd, local=True) == "shop"
    assert name(cwd=cwd) == "web"


def test_a_worktree_belongs_to_its_main_checkout_even_without_a_remote(tmp_path):
    private = checkout(tmp_path / "shop") / ".git" / "worktrees" / "login"
    private.mkdir(parents=True)
    (private / "commondir").write_text("../..\n")
    (tmp_path / "login").mkdir()
    (tmp_path / "login" / ".git").write_text(f"gitdir: {private}\n")
    assert name(cwd=str(tmp_path / "login"), local=True) == "shop"


def test_a_remote_is_given_without_its_login(tmp_path):
    folder = checkout(tmp_path / "shop", origin="https://ann:word@example.com/acme/shop.git")
    assert remote_of(str(folder)) == "https://example.com/acme/shop.git"


def test_a_home_folder_kept_in_git_does_not_claim_what_is_below_it(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(checkout(tmp_path, origin="ann/dotfiles")))
    assert name(cwd=str(tmp_path / "shop"), local=True) == "shop"


@given(st.text("/\\.:~ aC\0é"), st.text("/\\.:?g"))
def test_any_folder_and_remote_give_a_name(cwd, remote):
    assert name(cwd=cwd, repository=remote)


@pytest.mark.parametrize(
    ("fields", "address"),
    [
        ({"cwd": "/home/ann/REDACTED"}, "upload"),
        ({"cwd": "/home/ann/[REDACTED]-api", "service": "<REDACTED>"}, "upload"),
        ({"cwd": "/home/REDACTED/shop"}, "shop"),
        ({"cwd": "/home/ann/shop/.worktrees/REDACTED"}, "shop"),
        ({"cwd": "/home/ann/shop", "repository": "https://example.com/acme/REDACTED.git"}, "shop"),
        ({"repository": "https://example.com/REDACTED/shop"}, "shop"),
        ({"repository": "[REDACTED_EMAIL]:acme/shop.git"}, "acme/shop"),
        ({"repository": "https://REDACTED@example.com/acme/shop"}, "example.com/acme/shop"),
    ],
)
def test_what_a_publisher_took_out_names_no_project(fields, address):
    assert clue_of(Run("agent", "1", **fields), "upload", local=False).address == address


def test_a_folder_is_known_as_far_as_a_publisher_s_mark_and_is_no_repository_s():
    cwd = "/home/ann/work/REDACTED/web"
    assert clue_of(Run("agent", "1", cwd=cwd), "", local=False).folder == ("/home/ann", "~", "work")
    assert clue_of(Run("agent", "1", cwd=cwd, repository="acme/shop"), "", local=False).folder == ()
