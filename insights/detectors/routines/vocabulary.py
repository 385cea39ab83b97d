"""What the shape of a command or a named tool says about its place in a routine."""

import re

from ingest.actions.shapes import names

# They only look around: searching and reading by another name.
_LOOKS = names("""
    read search wait ps pgrep lsof date whoami uname env printenv type command sort diff cmp echo pwd cd
""") | {f"git {verb}" for verb in names("status diff log show blame rev-parse rev-list ls-tree merge-base")}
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
# Building, testing and getting ready to: all coding has some of these.
_CHECKS = names("""
    build compile test tests pytest unittest jest vitest rspec phpunit check vet lint eslint clippy tsc mypy
    ruff fmt format gofmt prettier black make install python node run stash checkout restore
""")
_WORD = re.compile(r"[A-Z]?[a-z]+")


def tasks(shape: str) -> set[str]:
    """The commands of a step that do more than look."""
    return {part for part in shape.split(" && ") if part not in _LOOKS and not part.endswith(" --version")}


def without_looks(shape: str) -> str:
    """`git status && git add` and `git add` are one step."""
    kept = tasks(shape)
    return " && ".join(part for part in shape.split(" && ") if part in kept) or shape


def is_check(task: str) -> bool:
    return not _CHECKS.isdisjoint(_words(task))


def is_query(tool: str) -> bool:
    """Whether a named tool searches or lists, where another fetches one known thing."""
    return _words(tool)[:1] in (["search"], ["list"])


def is_general(task: str) -> bool:
    return " " not in task and not _GENERAL.isdisjoint(_words(task)[-1:])


def is_inline(task: str) -> bool:
    return task in ("shell", "exec") or task.rpartition(" ")[2] in _INLINE


def is_coding(task: str) -> bool:
    words = set() if " " in task or "." in task else set(_words(task))
    return bool(words & {"grep", "replace"} or (words & _CODING_VERBS and words & _CODING_NOUNS))


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name.rpartition("__")[2])]
