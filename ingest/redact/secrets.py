"""Where the secrets in a text are. The patterns run on RE2, whose time is linear whatever the text."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

import re2

from ingest.redact.assignments import ASSIGNMENT, NAME, QUOTED, VALUE, WORDS, assigned, is_literal, is_random

# The start of a word, also just after an escaped newline or a terminal's colour code.
_START = r"(?:\b|\\[nrt]|\dm)"
_ANY = r"[\w-]"
_ALNUM = "[A-Za-z0-9]"
_KEY_LINE = r"[A-Za-z0-9+/=]{16,}"
# What stands before each line of a file that was numbered, quoted, diffed or put in a string.
_MARGIN = r"""(?:[\s"'`,+>#:|-]|\\+[nrt"]|→|\d+(?:[\s:|-]|→|\\t))"""
_KEY_HEADER = r"(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]*"
_OPTIONS = r"(?:[ \t]+(?:\\\n)?[^\s|;&]*)*?[ \t]+"

# Keys that say by their form what they are.
_VENDOR_KEYS = {
    "Wheelspin": rf"wsp_{_ANY}{{20,}}",
    "Anthropic, OpenAI, OpenRouter, Langfuse": rf"sk-{_ANY}{{20,}}",
    "AWS": r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b|ABSK[A-Za-z0-9+/]{40,}=*",
    "GitHub": rf"gh[pousr]_{_ALNUM}{{30,}}|github_pat_\w{{30,}}",
    "GitLab": rf"gl(?:pat|dt|rt|ptt|cbt)-[\w.-]{{19,}}{_ANY}",
    "Google": rf"AIza{_ANY}{{30,}}|ya29\.[\w.-]{{30,}}|GOCSPX-{_ANY}{{20,}}|1//0{_ANY}{{40,}}",
    "Slack": rf"(?:xox[abeoprs]|xapp)-{_ANY}{{16,}}",
    "Stripe, Clerk": rf"[sr]k_(?:live|test)_{_ALNUM}{{16,}}|whsec_[A-Za-z0-9+/=]{{24,}}",
    "SendGrid": rf"SG\.{_ANY}{{16,}}\.{_ANY}{{16,}}",
    "Twilio": r"SK[0-9a-f]{32}\b",
    "Mailgun, Mailchimp": r"key-[0-9a-f]{32}\b|[0-9a-f]{32}-us\d\d?\b",
    "npm, Hugging Face, Groq, Replicate and others": rf"(?:npm|hf|gsk|r8|sbp|ntn|secret)_{_ALNUM}{{30,}}",
    "xAI, Perplexity, Tavily, NVIDIA": rf"(?:xai|pplx|tvly|nvapi)-{_ANY}{{30,}}",
    "PyPI": rf"pypi-AgE{_ANY}{{30,}}",
    "Docker, Linear, Supabase, LangSmith": rf"(?:dckr_pat|lin_api|sb_secret|lsv2_(?:pt|sk))_{_ANY}{{20,}}",
    "DigitalOcean, Shopify, Databricks": r"(?:do[opr]_v1_|shp(?:at|ca|pa|ss)_|dapi)[0-9a-f]{32,}",
    "Vault, Doppler": rf"(?:hv[sb]|dp\.(?:pt|st|sa))\.{_ANY}{{24,}}",
    "Grafana, Sentry, Atlassian, Postman": r"(?:glsa_|glc_|sntry[su]_|ATATT3|PMAK-)[\w+/=-]{30,}",
    "Telegram": rf"(?:bot)?\d{{8,10}}:AA{_ANY}{{30,}}",
    "age": r"AGE-SECRET-KEY-1[A-Z0-9]{50,}",
    "JWT": rf"eyJ{_ANY}{{8,}}\.{_ANY}{{8,}}\.{_ANY}*",
}

Span = tuple[int, int]


class _Rule(NamedTuple):
    """A pattern for one sort of secret.

    The last group is the candidate. `judge` gets what precedes it, itself, and what follows.
    """

    pattern: str
    judge: Callable[[str, str, str], bool]


def _literal(_before: str, value: str, _after: str) -> bool:
    return is_literal(value)


def _random(_before: str, value: str, _after: str) -> bool:
    return is_random(value)


def _credentials(_before: str, value: str, _after: str) -> bool:
    return is_literal(value) and not WORDS.fullmatch(value)


_RULES = [
    _Rule(rf"{_START}({'|'.join(_VENDOR_KEYS.values())})", _random),
    _Rule(
        rf"-----BEGIN[A-Z0-9 ]* PRIVATE KEY(?: BLOCK)?-----(?:{_MARGIN}|{_KEY_HEADER})*"
        rf"({_KEY_LINE}(?:{_MARGIN}+{_KEY_LINE})*(?:(?:{_MARGIN}+[A-Za-z0-9+/=]+){{0,2}}{_MARGIN}*"
        r"-----END[A-Z0-9 ]*-----)?)",
        lambda *_: True,
    ),
    _Rule(r"""://[^\s:/@"'\\]*:([^\s/"'\\]+)@[\w\[$]""", _literal),
    _Rule(r"https?://([\w-]{20,})@\w", _random),
    _Rule(r"(?:hooks\.slack\.com/[a-z]+|discord(?:app)?\.com/api/webhooks)/([\w/-]{20,})", _random),
    _Rule(r"(?i)[?&](?:key|sig|signature|x-amz-signature|x-goog-signature)=([\w%+/-]{20,})", _random),
    _Rule(
        r"""(?i)authorization\\*["']?\]?[ \t]*[:=,][ \t]*\\*["'`]?(?:[a-z]+ )?([\w.~+/=:|-]{8,})""",
        _credentials,
    ),
    _Rule(r"Bearer ([\w.~+/=|-]{16,})", _random),
    _Rule(r"""(?i)cookie\\*["']?: \\*["']?([\w.-]+=[^\r\n"'\\]{12,})""", _literal),
    _Rule(rf"{_START}(?:mysql|mariadb)\w*{_OPTIONS}-p(?:{VALUE})", _literal),
    _Rule(
        rf"{_START}(?:sshpass|(?:docker|podman|az|oc) login|mongo\w*){_OPTIONS}-p[ \t]*(?:{VALUE})", _literal
    ),
    _Rule(rf"{_START}redis-cli{_OPTIONS}-a[ \t]+(?:{VALUE})", _literal),
    _Rule(
        rf"""{_START}curl\b(?:[^\n]|\\\n)*?[ \t](?:-u ?|--user[ =])["']?[^\s:"']*:([^\s"'\\]+)""", _literal
    ),
    _Rule(rf"(?i:identified by|(?:with|encrypted|login) password) (?:{QUOTED})", _literal),
    _Rule(r"\blogin \S+\s+password (\S+)", _credentials),
    _Rule(rf"(?i)<\w*{NAME}>([^<\s]+)</", _literal),
    _Rule(rf"(?i)(?:--[\w-]*{NAME}|aws_secret_access_key|_authToken)[ \t]+(?:{VALUE})", assigned),
    _Rule(ASSIGNMENT, assigned),
    # A line of a .env file needs no quotes, whatever its value holds.
    _Rule(
        r"""(?m)^(?:export )?[A-Z_\d]*(?:PASSWORD|_PASS|SECRET|SECRET_KEY)=([^\s"'`\\]{8,})\r?$""", _literal
    ),
]
# Enough of what stands around a candidate to hold its name.
_CONTEXT = 80


@cache
def _compiled() -> tuple[Any, list[Any]]:
    """A set, which says in one pass which rules match at all, and each rule by itself."""
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1  # bytes as they are: smaller automata than UTF-8's
    options.max_mem = 64 << 20
    every = re2.Set.SearchSet(options)
    for rule in _RULES:
        every.Add(rule.pattern.encode())
    every.Compile()
    return every, [re2.compile(rule.pattern.encode(), options) for rule in _RULES]


def find_secrets(data: bytes) -> list[Span]:
    """Find where the secrets are, in order. They may overlap."""
    matching = _compiled()[0].Match(data)
    return sorted(span for index in matching for span in _found(index, data)) if matching else []


def _found(index: int, data: bytes) -> Iterator[Span]:
    for match in _compiled()[1][index].finditer(data):
        start, end = match.span(match.lastindex)
        around = data[max(start - _CONTEXT, 0) : start], data[start:end], data[end : end + 2]
        if _RULES[index].judge(*(part.decode(errors="replace") for part in around)):
            yield start, end
