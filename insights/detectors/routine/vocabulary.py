"""What the shape of a command or a named tool says about its place in a routine."""

from ingest.actions.shapes import names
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


def without_looks(shape: str) -> str:
    """Drop the looks from a shape, so that `git status && git add` and `git add` are one step."""
    kept = tasks(shape)
    return " && ".join(part for part in shape.split(" && ") if part in kept) or shape


def is_general(task: str) -> bool:
    return " " not in task and not _GENERAL.isdisjoint(name_words(task)[-1:])


def is_inline(task: str) -> bool:
    return task in ("shell", "exec") or task.rpartition(" ")[2] in _INLINE


def is_coding(task: str) -> bool:
    words = set() if " " in task or "." in task else set(name_words(task))
    return bool(words & {"grep", "replace"} or (words & _CODING_VERBS and words & _CODING_NOUNS))
