"""What the shape of a command or a named tool says about its place in a routine."""

import re
from functools import lru_cache

from ingest.actions.shapes import names
from ingest.lazy import lazy
from insights.timeline.tasks import name_words, tasks

# They serve any purpose, so only their arguments tell what they are for.
_GENERAL = names("""
    mkdir rmdir rm cp mv ln touch chmod chown kill pkill killall curl wget tar zip unzip cut tr uniq open
    click type fill press hover scroll navigate screenshot snapshot evaluate stdin input
""")
# Their shape says nothing of the code that they run.
_INLINE = names("python node bash sh zsh ruby perl php pwsh powershell -c -e -E -p -r --eval -Command")
# A tool that somebody added for searching, reading or editing code, such as `find_symbol` or `edit_lines`.
_CODING_VERBS = names("find search get list read view show open edit insert write create delete apply")
_CODING_NOUNS = names("""
    file files dir directory line lines code codebase symbol symbols pattern diff patch definition references
""")
# The job of a check, by a word in its name. Of two such words the later says more: `ruff format`.
_JOBS = {
    word: job
    for job, words in {
        "format": "fmt format gofmt goimports rustfmt prettier black isort",
        "lint": "lint eslint clippy vet ruff flake pylint rubocop credo shellcheck markdownlint",
        "type-check": "typecheck tsc mypy pyright",
        "build": "build compile",
        "test": "test tests pytest unittest jest vitest rspec phpunit",
    }.items()
    for word in names(words)
}
CHECKS = frozenset(_JOBS.values())
# They ask a forge or a repository about anything at all, so only their arguments tell a routine from a look.
_INQUIRY = lazy(r"(?:gh|glab) (?:api|search.*|\S+ (?:view|list|diff|checks|status))|git ls-remote")
_ENDPOINT = lazy(r"""\bapi ["']?([^\s"']+/[^\s"']+)""")
# With no argument but these, `git branch`, `git remote` and `git tag` only list.
_LISTING = lazy(
    r"git (?:branch|remote|tag)(?: -[avr]+| --show-current| (?:-l|--list|get-url|show)\b[^;&|]*)*"
)
_LISTERS = {"git branch", "git remote", "git tag"}
# To edit a changelog or a manifest is a task of a routine. To edit code is the work itself.
_UPKEEP = lazy(
    r"(?:\.(?:md|rst|txt|json|toml|ya?ml|xml|cfg|ini|properties|plist)|[ /][A-Z]+|[vV]ersion_*\.\w+)$"
)


@lru_cache(maxsize=4096)
def job(command: str) -> str:
    """Name what a command is for, so that `go test` and `make test:ci` can stand in for each other."""
    words = [] if command.startswith("edit ") else name_words(command)
    jobs = [_JOBS[word] for word in words if word in _JOBS]
    return jobs[-1] if jobs else command


@lru_cache(maxsize=4096)
def runs_a_check(shape: str) -> bool:
    return not CHECKS.isdisjoint(map(job, tasks(shape)))


def is_inquiry(shape: str) -> bool:
    return all(map(_INQUIRY.fullmatch, shape.split(" && ")))


def endpoint(inquiry: str) -> str:
    """Give the path that a command such as `gh api` asks for, or "" if it names none."""
    return asked[1] if (asked := _ENDPOINT.search(inquiry)) else ""


def is_listing(shape: str, command: str) -> bool:
    """Whether a command whose name could also change something only lists."""
    if not tasks(shape) <= _LISTERS:
        return False
    parts = (part.strip() for part in re.split(r"[;&|\n]|\d?>", command))
    return all(_LISTING.fullmatch(part) for part in parts if part.startswith(tuple(_LISTERS)))


def is_glance(shape: str) -> bool:
    """Whether a look only confirms where things stand, so that a script could print it and go on."""
    return set(shape.split(" && ")) <= {"git status", "wait", "pwd", "cd", "echo", *_LISTERS}


def is_upkeep(edit: str) -> bool:
    return bool(_UPKEEP.search(edit))


@lru_cache(maxsize=4096)
def without_looks(shape: str) -> str:
    """Drop the looks from a shape, so that `git status && git add` and `git add` are one step."""
    kept = tasks(shape)
    return " && ".join(part for part in shape.split(" && ") if part in kept) or shape


def is_general(task: str) -> bool:
    return " " not in task and not _GENERAL.isdisjoint(name_words(task)[-1:])


def is_inline(task: str) -> bool:
    return task in ("shell", "exec") or task.rpartition(" ")[2] in _INLINE


@lru_cache(maxsize=4096)
def is_coding(task: str) -> bool:
    words = set() if " " in task or "." in task else set(name_words(task))
    return bool(words & {"grep", "replace"} or (words & _CODING_VERBS and words & _CODING_NOUNS))
