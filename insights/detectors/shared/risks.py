"""Which commands publish something, or destroy something. It errs towards a warning."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from ingest.actions.shapes import names, program
from ingest.lazy import lazy
from insights.text.phrases import code

_PUBLISHING = names("""
    push publish deploy release upload apply sync ssh scp rsync sftp mail send sendmail vercel netlify gh glab
    aws gcloud az helm kubectl post put patch
""")
_DESTRUCTIVE = names("""
    rm rmi rmdir del delete remove unlink shred dd mkfs truncate drop dropdb destroy prune purge clean reset
    restore rebase amend force hard kill pkill killall uninstall down migrate rollback flush flushall wipe mv
""")
# Whatever their branches, tags and files are called, these send nothing.
_LOCAL = lazy(r"git (?:add|apply|branch|checkout|commit|diff|fetch|log|merge|pull|stash|switch|tag) [^|;&]*")
_MESSAGE_FLAG = lazy(r"-[a-z]*m|--message")
_SENDS = lazy(r"(?:curl|wget)\b.* (?:-[dFT]|--(?:data|form|json|upload|post))")
_DISCARDS = lazy(
    r"git .*(?:checkout (?:.* )?(?:--|\.|-f)|branch -[dD]|tag -d|push (?:.* )?-f|stash clear)(?: |$)"
)
_RUNS_INPUT = lazy(r"\| (?:sudo )?(?:sh|bash|zsh|python3?|node)(?: |$)")


def risks(commands: Iterable[tuple[str, Sequence[str]]]) -> list[str]:
    """Write a sentence for each kind of risk. Takes each command's shape, which names it, and its words."""
    found: dict[str, list[str]] = {}
    for shape, command in commands:
        text = " ".join(_without_message(command))
        words = set(re.findall("[a-z]+", f"{program(command[0])} {text}".lower()))
        publishes = not _LOCAL.fullmatch(text) and (words & _PUBLISHING or _SENDS.search(text))
        for risk, applies in (
            ("It publishes, or acts on another system", publishes),
            ("It can delete or overwrite", words & _DESTRUCTIVE or _DISCARDS.search(text)),
            ("It runs whatever another command prints", _RUNS_INPUT.search(text)),
        ):
            if applies:
                found.setdefault(risk, []).append(code(shape, 40))
    return [f"{risk}: {', '.join(dict.fromkeys(shapes))}." for risk, shapes in found.items()]


def _without_message(command: Sequence[str]) -> list[str]:
    """Leave out the prose after `-m`, `-am` or `--message`, whose words do nothing."""
    pairs = pairwise(["", *command])
    return [word for before, word in pairs if not (" " in word and _MESSAGE_FLAG.fullmatch(before))]
