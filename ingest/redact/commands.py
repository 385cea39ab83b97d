"""Secrets that are known by the program that they are given to."""

from collections.abc import Iterator

from ingest.redact.looks import has_random_piece, is_literal, is_words
from ingest.redact.patterns import QUOTE, REACH, Reader, Rule, Span, lazy, line_before
from ingest.redact.values import span_at, value_at

# A program's name, and not a folder of that name.
_PROGRAM = r"(?:^|[^\w/.-]|bin/|[0-9]-|(?m:^)-|\./)"
# Between two words of a command, also in a list of strings or over a line's end.
_GAP = rf"(?:(?:{QUOTE},)?[ \t]+|\\\r?\n)"
_WORDS = r"""(?:[^\n|;&]|"[^"\n]*"|'[^'\n]*'|\\\r?\n[^\n]*?)*?"""
_PORTS = lazy(r"(?:[\d.]+:)?\d{1,5}(?:-\d+)?(?::\d{1,5}(?:-\d+)?)?(?:/(?:tcp|udp))?")
_LOGIN = lazy(r"""[ "'](?:-[uUhD]|--user|--host)|sshpass|redis-cli|secret|login|pass|token|Secure""")
_ARGUMENT = lazy(r"[a-z] ")
_USER = lazy(rf"(?:{QUOTE})?[^\s:%\"']{{0,100}}[:%]")
_PIPED = lazy(r"""\b(?:echo(?: -n)?|printf(?: \S*%s\S*)?) +(?=\S+ *\|[^|]*\Z)""")
_SETTING = lazy(
    rf"(?>\\\r?\n[^\n=]*(?= )|[^\n|;&])*? (?:--from-literal[ =])?(?:{QUOTE})?[A-Za-z_][\w.-]{{0,80}}="
)


def _option(text: str, start: int, end: int) -> Iterator[Span]:
    value = value_at(text, end)
    if not is_literal(value.text) or _PORTS.fullmatch(value.text):
        return
    if text.startswith("-", end) and not has_random_piece(value.text, 8):  # the next option
        return
    # A program's name is also that of containers, packages and tests, among the options of other programs.
    is_run = not _ARGUMENT.match(text, max(start - 1, 0))
    logs_in = _LOGIN.search(text, start, value.end + 20)
    if logs_in or has_random_piece(value.text, 8) or (is_run and not is_words(value.text)):
        yield span_at(text, end, value)


def _after_user(text: str, _start: int, end: int) -> Iterator[Span]:
    if user := _USER.match(text, end):
        value = value_at(text, end)
        if is_literal(value.text[user.end() - value.start :]):
            yield user.end(), span_at(text, end, value)[1]
        elif user.end() == value.end and has_random_piece(value.text, 12):  # a key in place of the user
            yield value.start, value.end - 1


def _piped(text: str, start: int, _end: int) -> Iterator[Span]:
    before = line_before(text, start + 1)
    if echo := _PIPED.search(before):
        value = value_at(text, start + 1 - len(before) + echo.end())
        if is_literal(value.text):
            yield value.span


def _settings(text: str, start: int, end: int) -> Iterator[Span]:
    """Read each `name=value` of a command that stores secrets, whatever the name."""
    command = text[start:end]
    while setting := _SETTING.match(text, end, end + REACH):
        value = value_at(text, setting.end(), whole=True)
        if is_literal(value.text) and not is_words(value.text) and not value.text.startswith("@"):
            yield value.span
        if command in text[end : value.end + len(command)]:  # the rest is read from there
            return
        end = value.end


def _command(programs: str, option: str, read: Reader, cue: str = "") -> Rule:
    place = rf"{_PROGRAM}(?:{programs}){_GAP}(?:{_WORDS}{_GAP})??(?:{QUOTE})??(?:{option})"
    return Rule(place, read, cue or rf"(?:{programs})(?: |{QUOTE},)")


# For each family of programs, what comes right before the secret. One rule for all could make RE2 read a
# line again for each match in it.
_OPTIONS = {
    r"mysql(?:dump|admin|sh|import|check)?|mariadb(?:-dump|-admin)?": "-p",
    r"sshpass": r"-p *",
    r"mongo(?:sh|dump|restore|export|import|stat)?|(?:docker|podman|az|oc|cf|registry|skopeo) login"
    r"|twine upload": rf"-p{_GAP}",
    r"(?:redis|valkey)-cli": rf"(?:-a|AUTH|auth){_GAP}",
    r"sqlcmd|bcp|mosquitto_[ps]ub|unzip": rf"-P{_GAP}",
    r"ldap(?:search|add|modify|delete|whoami)|security add-\w+-password": rf"-w{_GAP}",
    r"secrets? (?:set|create|put)|secretsmanager|put-parameter": (
        rf"(?:-b|--body|--value|--secret-string|<<<)(?:=|{_GAP})"
    ),
}
RULES = [
    *(_command(programs, option, _option) for programs, option in _OPTIONS.items()),
    Rule(
        r"htpasswd -\w*(?:n\w*b\w*|b\w*n\w*|b\w* \S+) \S+ |rabbitmqctl (?:add_user|change_password) \S+ ",
        _option,
        "htpasswd -|rabbitmqctl ",
    ),
    Rule(r"zip (?:-\w+ )?-P |7z[az]? [aext] -p", _option),
    Rule(r" -pass(?:in|out|word)? pass:| -(?:src|dest)?(?:store|key)pass ", _option),
    Rule(
        r"pulumi config set --secret \S+ |user-secrets set \S+ |(?:vault|bao) login "
        r"|--with-token <<< ?|ConvertTo-SecureString (?:-String )?",
        _option,
    ),
    _command(
        "curl|smbclient",
        rf"-[uU]{_GAP}?|--(?:proxy-)?user(?:=|{_GAP})",
        _after_user,
        r"""[ "'](?:-[uU]|--(?:proxy-)?user)[ =,"'\\]*[\w.@+$-]*[:%]""",
    ),
    _command(
        "https?|xhs?",
        rf"(?:-a|--auth)(?:=|{_GAP})",
        _after_user,
        r"""[ "'](?:-a|--auth)[ =,"'\\]+[\w.@+$-]*:""",
    ),
    Rule(
        r"\| *(?:sudo -S|(?:sudo )?chpasswd|[\w -]{0,60}"
        r"(?:secrets? (?:set|put|create)|--with-token|env add))",
        _piped,
        r"sudo -S|chpasswd|secrets? (?:set|put|create)|--with-token|env add",
    ),
    Rule(r"\| *\w+ (?:registry )?login [^\n|]*--password-stdin", _piped, "--password-stdin"),
    Rule(r"create secret generic|secrets set|kv put", _settings),
]
