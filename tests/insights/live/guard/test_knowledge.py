"""Which project the hook takes a folder for, and which file of knowledge it believes."""

import itertools
import json
import os
import shutil
import time
from unittest import mock

import pytest

from ingest.trace import projects
from insights.live.guard import copies, knowledge, lookup
from tests.checkouts import PAYMENTS, SEARCH, checkout
from tests.insights.live.guard.agents import Agent, project, teach, told

TEAM, OTHER = "https://team.example", "https://other.example"
_sessions = itertools.count()


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "guard"


def advice(folder, missing="python", **fields):
    """The call that the hook names when this command is missing, by default in a new session."""
    fields = {"session_id": f"session-{next(_sessions)}"} | fields
    reply = Agent("claude-code", folder).run(missing, f"bash: {missing}: command not found", 127, **fields)
    return reply and told(reply).split("`")[1]


def rounds_to_trip(folder):
    agent, session = Agent("claude-code", folder), f"session-{next(_sessions)}"
    return next(n for n in range(1, 9) if agent.run("docker ps", "web", session_id=session))


def rounds(least):
    return {"call-loop": {"min_rounds": least}, "stall": {"window": 60}}


def age(path, seconds):
    os.utime(path, (time.time() - seconds,) * 2)


@pytest.mark.parametrize(
    ("cwd", "expected"),
    [
        ("/Users/bob/code/shop", "uv"),
        (r"C:\Users\Bob\Shop", "uv"),
        ("/home/bob/shop/web/views", "uv"),
        ("/home/bob/shop/.claude/worktrees/tax-fix", "uv"),
        ("/home/bob/storefront", "uv"),  # which was merged into it
        ("/home/bob/shop/blog", None),  # a project of its own
        ("/home/bob/workshop", None),
        ("/home/bob", None),
        ("", None),
        ("/srv/\0", None),
    ],
)
def test_a_project_is_known_by_its_folder_on_any_laptop(folder, cwd, expected):
    teach(folder, project("github.com/acme/shop", "storefront", python="uv"), project("blog"))
    assert advice(folder, cwd=cwd) == expected


def test_a_checkout_is_known_by_its_remote_whatever_its_name(folder, tmp_path):
    teach(folder, project("github.com/payments/backend", python="uv"), project("gitlab.com/search/backend"))
    clone, tree = checkout(tmp_path / "mine", origin=PAYMENTS), tmp_path / "elsewhere"
    (clone / ".git/worktrees/elsewhere").mkdir(parents=True), tree.mkdir()
    (clone / ".git/worktrees/elsewhere/commondir").write_text("../..\n")
    (tree / ".git").write_text(f"gitdir: {clone}/.git/worktrees/elsewhere\n")
    assert [advice(folder, cwd=str(each)) for each in (clone, clone / "api", tree)] == ["uv"] * 3
    assert advice(folder, cwd=str(checkout(tmp_path / "backend", origin=SEARCH))) is None
    assert advice(folder, cwd="/srv/backend") is None  # either could be meant


def test_a_folder_that_gets_another_checkout_is_looked_up_again(folder, tmp_path):
    teach(folder, project("github.com/payments/backend", python="uv"), project("gitlab.com/search/backend"))
    place = checkout(tmp_path / "workspace", origin=SEARCH)
    age(place / ".git/config", 60)
    assert advice(folder, cwd=str(place / "api")) is None
    shutil.rmtree(place)
    projects._checkout.cache_clear()  # as each hook is a process of its own
    assert advice(folder, cwd=str(checkout(place, origin=PAYMENTS) / "api")) == "uv"


def test_a_checkout_gets_what_is_known_under_its_bare_name(folder, tmp_path):
    teach(folder, project("backend", python="uv"))
    assert advice(folder, cwd=str(checkout(tmp_path / "mine", origin=PAYMENTS))) == "uv"


def test_the_latest_server_comes_first_and_the_local_store_last(folder):
    age(teach(folder, project(thresholds=rounds(4), python="other", rake="other"), server=OTHER), 60)
    age(teach(folder, project(python="team"), server=TEAM), 30)
    teach(folder, project(thresholds=rounds(2), python="local", rake="local", tsc="local"))
    assert [advice(folder, name) for name in ("python", "rake", "tsc")] == ["team", "other", "local"]
    assert rounds_to_trip(folder) == 4
    copies.renew(folder, copies.name_for(OTHER))
    assert advice(folder) == "other"


def test_the_team_s_ignore_rule_covers_an_error_that_the_local_store_knows(folder):
    teach(folder, project(python="uv run python", rake="bin/rake"))
    teach(folder, project(ignore=[("recurring-error", "Python")]), server=TEAM)
    assert (advice(folder), advice(folder, "rake")) == (None, "bin/rake")


def test_a_session_under_way_follows_each_change_and_keeps_nothing_that_is_gone(folder):
    same = {"session_id": "one"}
    teach(folder, project(a="early", b="early", c="early"), server=TEAM)
    assert advice(folder, "a", **same) == "early"
    copy = teach(folder, project(a="later", b="later", c="later"), server=TEAM)
    assert not any(b"early" in path.read_bytes() for path in folder.rglob("*.*"))
    assert advice(folder, "b", **same) == "later"
    teach(folder, project(a="local"))
    assert advice(folder, "d", **same) is None
    copy.unlink()
    assert advice(folder, "c", **same) is None


def test_a_copy_that_no_push_has_confirmed_for_a_month_is_not_used(folder):
    age(teach(folder, project(python="uv"), server=TEAM), knowledge.LIFETIME + 1)
    assert advice(folder) is None
    teach(folder, project(python="uv"), server=TEAM)
    assert advice(folder) == "uv"


@pytest.mark.parametrize("damage", [b"", b'{"projects": [', b"[]", b'{"projects": [7], "left_out": 0}'])
def test_a_damaged_file_hides_neither_the_others_nor_a_loop(folder, damage):
    teach(folder, project(python="team"), server=TEAM).write_bytes(damage)
    (folder / knowledge.OLD).write_bytes(damage)
    teach(folder, project(python="local"))
    assert (advice(folder), rounds_to_trip(folder)) == ("local", 3)


def test_what_0_1_0_wrote_is_used_beside_a_server_s_copy(folder):
    said = "Earlier runs in this project met this failure too. In one, `rake` then worked, after `bundle`."
    teach(folder, project(python="team"), server=TEAM)
    (folder / knowledge.OLD).write_text(json.dumps({"command:rake": {"shop": ["", said]}}))
    assert said in told(Agent("codex", folder).run("rake", "bash: rake: command not found", 127))
    assert advice(folder) == "team"


def test_the_files_are_read_once_for_a_folder_however_many_sessions_and_pushes_follow(folder):
    with mock.patch.object(lookup, "read", wraps=lookup.read) as read:
        for _ in range(3):
            teach(folder, project(python="uv"), server=TEAM)
            assert advice(folder) == "uv"
    assert read.call_count == 1
