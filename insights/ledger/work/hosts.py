"""What the commands and tools of GitHub and GitLab say of a pull request and its branch."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from ingest.lazy import lazy
from ingest.trace import Step
from insights.ledger.work.commands import Command
from insights.ledger.work.git import CHECKOUTS, is_branch
from insights.ledger.work.keys import ADDRESS, key_at, key_in

CREATES = ("gh pr create", "gh pr new", "glab mr create", "glab mr new")
_VIEWS = ("gh pr view", "gh pr edit", "glab mr view")
_VALUED = (
    *("-R", "--repo", "--json", "-q", "--jq", "-t", "--template", "--title", "-b", "--body", "-F"),
    *("--body-file", "--base", "--branch", "--add-label", "--remove-label", "--add-reviewer", "--output"),
)

_FLAGS = re.IGNORECASE | re.ASCII | re.MULTILINE
# An address that is a whole line or the value of a field. One in a title or a comment is only a mention.
_TOLD = lazy(
    rf"""(?:^[ \t]{{0,8}}(?:url:\s{{1,9}})?|"(?:html_|web_|display_)?url\\?": ?\\?"|"output": ?")"""
    rf"""(?P<address>{ADDRESS})(?=[ \t\r]{{0,8}}$|\\?"|\\n)""",
    _FLAGS,
)
_ANY = lazy(ADDRESS, _FLAGS)
_NUMBER = lazy(r'^number:\s+([0-9]{1,9})$|"(?:number|iid)": ?([0-9]{1,9})\b', _FLAGS)
_HEAD = lazy(
    r'"(?:headRefName|head_ref|head|source_branch)": ?(?:\{(?:"label": ?"[^"]{0,300}", ?)?"ref": ?)?'
    r'"([^"]{1,200})"'
)
_PUSHED = lazy(rf"View merge request for (\S{{1,200}}):\s+remote:\s+(?P<address>{ADDRESS})", _FLAGS)
_TOOL = lazy(r"pull_?request|merge_?request|_pr(?:_|$)", re.IGNORECASE)
_CREATING_TOOL = lazy(r"(?:create|open)_?(?:pull_?request|merge_?request|pr|mr)\b", re.IGNORECASE)
_LONGEST_NAME = 200


class Told(NamedTuple):
    """That a pull request has a branch. With no `head`, it is the one that the checkout is on."""

    key: str
    head: str = ""
    folder: str = "."
    worked_on: bool = False  # the run made it or checked it out, and did not merely look


def told_by_commands(commands: Sequence[Command], output: str, repository: str | None) -> Iterator[Told]:
    names = {each.name for each in commands}
    if "git push" in names and "merge request" in output:
        yield from (Told(key_at(found["address"]), found[1]) for found in _PUSHED.finditer(output))
    if all(name.startswith("git ") or not name for name in names):
        return
    if creates := [each for each in commands if each.name in CREATES]:
        keys = addresses_in(output)
        for each, key in zip(creates, keys[-len(creates) :], strict=False):
            head = each.option("--head", "-H", "--source-branch", "-s").rpartition(":")[2]
            yield Told(key, head if is_branch(head) else "", each.folder, worked_on=True)
        return
    for each in commands:
        if each.name in CHECKOUTS and (key := _selected(each, repository)):
            yield Told(key, "", each.folder, worked_on=True)
    views = [each for each in commands if each.name in _VIEWS]
    if len({tuple(each.operands(*_VALUED)[:1]) for each in views}) == 1 and "gh pr list" not in names:
        yield from _viewed(views[0], addresses_in(output), output, repository)


def told_by_tool(step: Step, shape: str) -> Iterator[Told]:
    """Read the result of a named tool that makes or fetches one pull request."""
    name, output = f"{step.tool[:_LONGEST_NAME]} {shape[:_LONGEST_NAME]}", step.result or ""
    if not output or not _is_for_pull_requests(name):
        return
    keys, heads = addresses_in(output), _heads_in(output)
    if _CREATING_TOOL.search(name):
        given = step.arguments if isinstance(step.arguments, dict) else {}
        asked = (given.get(field) for field in ("head", "head_branch", "source_branch"))
        head = next((each for each in asked if isinstance(each, str)), "".join(heads[:1])).rpartition(":")[2]
        if key := "".join(keys[:1]) or key_at(found[0] if (found := _ANY.search(output)) else ""):
            yield Told(key, head if is_branch(head) else "", worked_on=True)
    elif len(keys) == len(heads) == 1:
        yield Told(keys[0], heads[0])


@lru_cache(maxsize=1024)
def _is_for_pull_requests(tool: str) -> bool:
    return bool(_TOOL.search(tool))


def addresses_in(output: str) -> list[str]:
    """List the keys of the pull requests whose addresses a command gave."""
    if "/pull" not in output and "/merge_requests/" not in output:
        return []
    return list(dict.fromkeys(key_at(found["address"]) for found in _TOLD.finditer(output)))


def _heads_in(output: str) -> list[str]:
    return [name for name in dict.fromkeys(_HEAD.findall(output)) if is_branch(name)]


def _viewed(view: Command, keys: list[str], output: str, repository: str | None) -> Iterator[Told]:
    """A view tells whose branch it is if it names the branch, or asks for the current one's."""
    selector, heads = "".join(view.operands(*_VALUED)[:1]), _heads_in(output)
    if key := _selected(view, repository):
        if len(heads) == 1:
            yield Told(keys[0] if len(keys) == 1 and keys[0].endswith(key) else key, heads[0], view.folder)
        return
    if selector and not is_branch(selector):
        return
    is_bare = view.option("-q", "--jq") == ".number" and output.strip().isdecimal() and len(output) < 10
    numbers = [output] if is_bare else list({"".join(each) for each in _NUMBER.findall(output)})
    if not keys and len(numbers) == 1:
        keys = [_numbered(view, int(numbers[0]), repository)]
    if keys:
        yield Told(keys[0], heads[0] if len(heads) == 1 else selector, view.folder)


def _selected(command: Command, repository: str | None) -> str:
    """Give the key of the pull request that a command names by its number or address."""
    word = "".join(command.operands(*_VALUED)[:1]).lstrip("#!")
    is_number = word.isascii() and word.isdecimal() and len(word) < 10
    return _numbered(command, int(word), repository) if is_number else key_at(word)


def _numbered(command: Command, number: int, repository: str | None) -> str:
    is_gitlab = command.name.startswith("glab")
    own = key_in(repository, number, is_gitlab)
    if not (named := command.option("-R", "--repo")):
        return own
    # `--repo` seldom names the host.
    return own if f"/{named.lower()}" in f"/{own}" else key_in(named, number, is_gitlab)
