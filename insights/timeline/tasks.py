"""What the shape of a command or a named tool says about its work: a look, a check or a query."""

from ingest.actions.shapes import names
from ingest.lazy import lazy

# They only look around: searching and reading by another name.
_LOOKS = names("""
    read search wait ps pgrep lsof date whoami uname env printenv type command sort diff cmp echo pwd cd
""") | {f"git {verb}" for verb in names("status diff log show blame rev-parse rev-list ls-tree merge-base")}
# Building, testing and getting ready to: all coding has some of these.
_CHECKS = names("""
    build compile test tests pytest unittest jest vitest rspec phpunit check vet lint eslint clippy tsc mypy
    ruff fmt format gofmt prettier black make install python node run stash checkout restore
""")
_WORD = lazy(r"[A-Z]?[a-z]+")


def tasks(shape: str) -> set[str]:
    """Pick the commands of a step that do more than look."""
    return {part for part in shape.split(" && ") if part not in _LOOKS and not part.endswith(" --version")}


def is_check(task: str) -> bool:
    return not _CHECKS.isdisjoint(name_words(task))


def is_query(tool: str) -> bool:
    """Whether a named tool searches or lists, where another fetches one known thing."""
    return name_words(tool)[:1] in (["search"], ["list"])


def name_words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name.rpartition("__")[2])]
