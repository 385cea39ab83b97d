"""Secrets that follow their name on one line: in settings, in code and as options."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from ingest.redact.judging import SHORTEST_GUESS, is_likely, is_secret
from ingest.redact.looks import has_random_piece, is_code, is_name, is_random, is_words, starts_redacted
from ingest.redact.names import HINTING, SUFFIX, TELLING, Holds, holds, name_around, names_a_secret
from ingest.redact.patterns import BLANK, QUOTE, REACH, Rule, Span, lazy
from ingest.redact.values import Value, span_at, value_at

# What can stand between a name and its value
_FALLBACK = r" ?(?:\|\||\?\?|\?:|or|\| default|\{|\.(?:unwrap_or|orElse|getOrElse)\w*\((?:\|_?\| )?) ?"
_ARGUMENT = r", *(?:default\w* ?[=:] ?)?"
_TYPE = r"\??:? ?(?:&?(?:'static )?(?:[Ss]tr(?:ing)?(?:\?| \| \w+)?|SecretStr|\w+\[str\])|\[\d*\])"
_ASSIGNS = r"=>|:[=-](?!-)|[?|]{1,2}=|<- |=(?!=)|=(?==[\w+/]{8})|:(?!:|\d+[:-])"
_LINK = lazy(
    rf"(?:{QUOTE})?(?:(?P<default>[\])]{{0,2}}{_FALLBACK}(?={QUOTE}))|(?P<argument>{_ARGUMENT})"
    rf"|(?P<tested>\]? ?[!=]==? ?(?={QUOTE})|\()|(?P<element>>(?:<!\[CDATA\[)?)"
    rf"|(?P<assigned>{_TYPE} ?= ?|(?:\]|\*\*)?[ \t]*+(?:{_ASSIGNS})(?:\*\* )?[ \t]*+)"
    r"|(?P<spaced>[ \t]++(?:(?:is|to|was|\|):? ++)?))"
)

# What can stand before a name
_SETTER = lazy(rf"(?i)(?:env|define|set|put|get|fetch|config|header|property|default)[\w!]*\( ?{QUOTE}\Z")
_DECLARES = lazy(rf"(?:\b(?:ENV|ARG|[Ss]et[Ee]nv|setx|set(?: -\w+)*|config)|#define) +(?:{QUOTE})?\Z")
_QUOTED_SETTING = lazy(rf"(?:-e|--env|--build-arg|export)(?:{QUOTE},)? ({QUOTE})\Z")

_ENDS_LINE = lazy(rf"[ \t]*(?:[\r\n]|\Z|#|{QUOTE})")
_CONNECTION_FIELD = lazy(r"""[^\s;"'{]+(?: [^\s;"'=]+)+(?=;)""")
_YAML_PHRASE = lazy(r"""[^\s"'(,:]+ (?:[^\s"'#(:]+ )?([^\s"'#(:\\]+)(?=[\r\n]|\Z)""")
# How the names of types and of variables for a password end.
_OF_CODE = lazy(
    r"[\w.]*[a-z\d](?:Array|Key|Token|String|Bytes|Buffer|Hash|Type|Pass\d?|Pwd?\d?)|(?:hash|pw|plain|new|old)[a-z]{0,4}\d"
)
_SYMBOL = lazy(r"[A-Za-z\d][@#$%^&*!+~;,(]|[@#%^!~]\w*\d|^\d+$|\d[A-Za-z]")
_NO_DIGITS = str.maketrans("0123456789", " " * 10)
_CHOSEN = lazy(r"[A-Za-z][a-z]*\d+|[a-z]+")
_ONE_WORD = lazy(r"(?![\w-]+=[^=])[\w+/][\w+/=.~!@#$%^&*-]*")
_CALL = lazy(r"(?:new |\[\])?[\w.:$]+(?:[(\[]| (?:\|\||\?\?|or) )")
_STRING = lazy(rf"(?:[(,=|?:{{]|\bor|\belse) ?({QUOTE})")
_CALL_END = lazy(r"""["'][)\]]+[,;]""")


class _Site(NamedTuple):
    before: str  # the end of what the line holds before the name
    name: str
    link: str
    value: Value
    after: str


def _read(text: str, start: int, end: int) -> Iterator[Span]:
    before, name, end = name_around(text, start, end)
    if not holds(name) or not (link := _LINK.match(text, end, end + REACH)):
        return
    start = link.end()
    value = value_at(text, start)
    site = _Site(before[-40:], name, link[0], value, text[value.end : value.end + 40])
    if (end := _end_of_phrase(text, site)) > value.end and is_secret(name, text[start:end]):
        yield start, end
    elif _JUDGES[link.lastgroup](site):
        yield span_at(text, start, value)
    elif link.lastgroup == "assigned" and not value.quoted:
        yield from _in_expression(text, name, start)


def _end_of_phrase(text: str, site: _Site) -> int:
    """Give the end of a value that has no quotes of its own and may hold spaces, or else 0."""
    start = site.value.start
    if site.value.quoted:
        return 0
    if site.link == "=" and (opening := _QUOTED_SETTING.search(site.before)):
        return value_at(text, start - len(f"{opening[1]}{site.name}=")).end
    if site.link == "=" and site.before.endswith(";"):
        phrase = _CONNECTION_FIELD.match(text, start, start + REACH)
        return phrase.end() if phrase else 0
    phrase = _YAML_PHRASE.match(text, start, start + REACH) if site.link == ": " else None
    return phrase.end() if phrase and has_random_piece(phrase[1], 12) else 0


def _assigned(site: _Site) -> bool:
    if site.link == ":" and site.before.endswith("/"):  # a file's name, before a line that grep found in it
        return False
    is_command = site.link == "=" and " " in site.value.text
    if site.after.startswith("`") and (is_command or is_code(site.value.text)):
        return False
    return is_secret(site.name, site.value.text) and (site.value.quoted or _is_text(site))


def _is_text(site: _Site) -> bool:
    """Whether a value without quotes is itself the secret, as in a shell or a settings file, or is code."""
    name, bare = site.name, site.value.text
    if starts_redacted(bare) or len(bare) >= REACH:
        return True
    password, in_call = holds(name) is Holds.PASSWORD, site.after.startswith((",", ")"))
    in_shell = site.link == "=" and (name.isupper() or name.startswith("-")) and not in_call
    if in_shell or (site.before.endswith("${") and not bare.startswith(("?", "+"))):
        return not (is_code(bare) and (names_a_secret(bare) or bare.endswith(("(", "["))))
    if _OF_CODE.fullmatch(bare) and not is_random(bare.translate(_NO_DIGITS)):
        return False
    if not is_name(bare):
        return not is_code(bare) and (not is_words(bare) or (password and bool(_SYMBOL.search(bare))))
    if is_random(bare):
        return not (bare.isalpha() and names_a_secret(bare))
    # One word is a variable, unless it is written as a setting is and does not sound like one.
    setting = site.link == "=" or bool(_ENDS_LINE.match(site.after))
    if not setting or in_call or names_a_secret(bare) or bare in name.lower() or not bare.isalnum():
        return False
    if not is_words(bare):
        return True
    return site.link.strip("\"'\\") in (": ", "=") and bool(_CHOSEN.fullmatch(bare))


def _spaced(site: _Site) -> bool:
    """Judge the word after an option, after a name that `ENV` or its like declares, or in prose."""
    name, value = site.name, site.value.text
    if name.startswith("-") or _DECLARES.search(site.before):
        prose = not site.value.quoted and is_words(value) and len(value) < SHORTEST_GUESS
        option = value.startswith("--") and not has_random_piece(value, SHORTEST_GUESS)
        return is_secret(name, value) and not prose and not option
    in_path = site.before.endswith("/")
    return not in_path and bool(_ONE_WORD.fullmatch(value)) and not is_code(value) and is_likely(name, value)


def _argument(site: _Site) -> bool:
    """Judge the string after a name in a call or a list, which is often just another name."""
    name, value = site.name, site.value.text
    if _SETTER.search(site.before) or (name.startswith("--") and not value.startswith("-")):
        return site.value.quoted and is_secret(name, value)
    return site.value.quoted and is_likely(name, value)


def _tested(site: _Site) -> bool:
    """Judge a string that a name is compared with, or called with."""
    name, value = site.name, site.value.text
    chosen = "pass" in name.lower() and is_secret(name, value) and not is_words(value)
    return site.value.quoted and (chosen or is_likely(name, value))


def _default(site: _Site) -> bool:
    return is_secret(site.name, site.value.text)


def _element(site: _Site) -> bool:
    return site.after.startswith(("</", "]]>")) and is_secret(site.name, site.value.text)


_JUDGES: dict[str | None, Callable[[_Site], bool]] = {
    "assigned": _assigned,
    "spaced": _spaced,
    "argument": _argument,
    "tested": _tested,
    "default": _default,
    "element": _element,
}


def _in_expression(text: str, name: str, start: int) -> Iterator[Span]:
    """Find a random string in the code that gives a name its value, as in `token = env("T") or "…"`."""
    line = text[start : start + REACH].partition("\n")[0]
    for string in _STRING.finditer(line) if _CALL.match(line) else ():
        value = value_at(text, start + string.start(1))
        if is_likely(name, value.text):
            yield span_at(text, start + string.start(1), value)
            return
        if starts_redacted(value.text) or _CALL_END.match(line, value.end - start):
            return


def _shell_default(text: str, start: int, end: int) -> Iterator[Span]:
    """Read `${NAME-default}`, whose dash would elsewhere be part of the name."""
    value = value_at(text, end + 1)
    if is_secret(text[start:end], value.text):
        yield span_at(text, end + 1, value)


# Names of secrets are common in code and prose, so each place also asks for something like a value.
_CLOSE = rf"(?:{QUOTE})?(?:[\])]{{1,2}}|\*\*)?"
_SIGN = rf"(?:{_TYPE})?{BLANK}*(?:[:?|!=]?[|=]?[=:]|<-)>?(?:\*\* )?{BLANK}*"
_OTHER = rf"(?:{_FALLBACK}|{_ARGUMENT}|\(){QUOTE}"
_NO_WORD = r"[\w+/-]*(?:\d[\w+/]|[a-z][A-Z+/]|[A-Z]{2}[a-z]|[A-Z]{8}|[a-zA-Z]\d[^.])|[a-z]{12}"
_MIXED = r"(?:[\w+/=:-]*(?:\d[A-Za-z]|[a-z][A-Z]{2}|[A-Z][a-z][A-Z])|[a-z]{14})"
_PLACES = [
    rf"({TELLING})(?:{SUFFIX}{_CLOSE}(?:{_SIGN}(?:{QUOTE}[^\n]{{2}}|[^\s%{{&]\S{{4}}|new )|{_OTHER}"
    rf"|=[^\s=]|>[^\s<]{{4}}|><!\[CDATA))",
    rf"([Pp]assword|[Ss]ecret|[a-z]Key)[A-Z][A-Za-z]*{_CLOSE} ?[:=] ?{QUOTE}\S{{4}}",
    r"(?i)(password)(?::| =) \S",
    # Tests print this word all the time.
    rf"(pass|PASS){_CLOSE}(?: ?=>? ?\S{{4}}|: ?{QUOTE})|(pass): \S{{6}}",
    rf"(\bpw|PW){_CLOSE} ?[:=] ?\S{{6}}",
    rf"({HINTING})(?:_[A-Z\d_]*|\d)?{_CLOSE}(?: *[:=]>? *(?:{QUOTE})?|, ?{QUOTE}|>){_MIXED}",
    rf"({TELLING})(?:_[A-Z\d_]*)?{BLANK}+(?:(?:is|to|was|\|):? +)?(?:{QUOTE}\S{{4}}|{_NO_WORD})",
    r"-(pass(?:word|wd|phrase)?|secret|token|key) +\S",
    r"(?:ENV|ARG|set|setx|setenv)(?: -\w+)* +[A-Z_\d]*?(PASS|PWD|SECRET|TOKEN|KEY)[A-Z_\d]* +\S",
    r"config(?:ure)? set \S*(_key|[Tt]oken|secret|password) \S",
]
RULES = [*(Rule(place, _read) for place in _PLACES), Rule(r"\$\{([A-Z\d_]+)-[^\s$}]{4}", _shell_default)]
