"""Which commands and pieces of code change files or the environment."""

import re

from ingest.actions.shapes import names

_PROGRAMS = names("""
    mv cp rm rmdir mkdir touch ln chmod chown patch truncate install rsync scp unzip gunzip dd kill pkill
    killall black isort rustfmt autopep8 dos2unix venv virtualenv useradd trash wget
""")
_GIT = names("""
    add am apply checkout cherry-pick clean clone commit init merge mv pull push rebase reset restore revert
    rm switch
""")
# As a subcommand of any program. Building and testing are left out: they follow a change, and are not one.
_VERBS = names("""
    install uninstall reinstall i ci add remove rm update upgrade sync link tidy init new create delete
    generate migrate makemigrations fmt format fix apply up down start stop restart kill deploy publish set
    close merge edit pop drop prune venv deps.get ecto.migrate ecto.reset db:migrate
""")
_FIXING = names("--fix --write --in-place --autocorrect --update-snapshots --updateSnapshot -delete")
_ONLY_LOOKING = names("--check --dry-run --check-formatted --diff --help --list --show-current")
_CODE_WRITES = re.compile(
    r"""\bopen\([^\n]{0,200}?,\s{0,4}(?:mode\s?=\s?)?['"](?:[wax][bt+]{0,2}|r\+b?)['"]|\.open\(['"][wa]"""
    r"|\.(?:write_text|write_bytes|unlink|to_csv|writeFileSync|writeFile|appendFileSync|rmSync|mkdir)\("
    r"|\b(?:os\.(?:remove|rename|replace|makedirs)|shutil\.(?:copy|move|rmtree)\w{0,4}|File\.write)\("
    r"|\binplace\s?=\s?True\)?:"
)
_CODE_PATH = re.compile(r"""\b(?:open|Path|writeFileSync)\(\s?r?['"]([^'"\n]{1,300})['"]""")
_SQL_WRITES = re.compile(
    r"(?i)\b(?:insert into|delete from|update \S{1,80} set|(?:create|alter|drop) table)\b"
)
_PATCHED = re.compile(r"^(?:\*\*\* (?:(?:Add|Update|Delete) File|Move to): |\+\+\+ b/)([^\t\r\n]+)", re.M)
_SCRATCH = re.compile(
    r"^(?:/private)?/(?:tmp|var/tmp|var/folders)/|^\$\{?(?:TMP|TEMP|log|LOG|out|OUT)|\.(?:log|out|err|pid)$"
    r"|(?:^|[/_.-])(?:out|output|logs?|results?|errors?)\d*\.txt$"
)


def changes_things(name: str, shape: str, arguments: list[str]) -> bool:
    """Tell whether a command changes something, by its verb. `shape` is without runners."""
    if not _ONLY_LOOKING.isdisjoint(arguments):
        return False
    first, *verbs = shape.split() or [""]
    if first in _PROGRAMS or not _FIXING.isdisjoint(arguments):
        return True
    if first == "git" and verbs:
        after = arguments[arguments.index(verbs[0]) + 1 :] if verbs[0] in arguments else []
        if verbs[0] in ("tag", "branch"):
            return bool(after) and (
                not after[0].startswith("-") or after[0] in ("-a", "-d", "-D", "-m", "-f")
            )
        if verbs[0] == "config":
            return sum(not word.startswith("-") for word in after) > 1
        if verbs[0] == "stash":
            return verbs[-1] not in ("list", "show")
        return verbs[0] in _GIT or verbs[-1] in _VERBS
    if name in ("gofmt", "goimports", "prettier", "shfmt"):
        return "-w" in arguments
    if name == "tar":
        return bool(arguments) and "t" not in arguments[0]
    if name in ("psql", "mysql", "sqlite3"):
        return any(_SQL_WRITES.search(word) for word in arguments)
    if shape == "npm version":
        return len(arguments) > 1
    return bool(verbs) and verbs[-1] in _VERBS and shape not in ("npm start", "npm run start", "npm run ci")


def code_writes(code: str) -> bool:
    return _CODE_WRITES.search(code) is not None


def code_paths(code: str) -> list[str]:
    return _CODE_PATH.findall(code)


def patched_paths(patch: str) -> list[str]:
    return _PATCHED.findall(patch)


def is_device(path: str) -> bool:
    return path.startswith("/dev/") or path.lower() in ("nul", "$null", "-")


def is_scratch(path: str) -> bool:
    """Whether output sent here is only kept to be looked at."""
    return _SCRATCH.search(path) is not None
