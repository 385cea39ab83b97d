"""What a name such as `DB_PASSWORD_PROD` says about the value that it is given."""

import string
from enum import IntEnum
from functools import lru_cache

from ingest.redact.patterns import lazy, line_before


class Holds(IntEnum):
    NOTHING = 0
    MAYBE = 1  # `MAPS_KEY`: a secret only if it is long and random
    KEY = 2  # made by a machine
    PASSWORD = 3  # chosen by a person, so it can be anything


# For RE2: a part of the commonest names of keys and passwords, and of all the other names that may hold one.
TELLING = (
    r"(?i:pass(?:words?|wd|phrase|code)|[a-z_.-]pass|pwd|pswd|[_.-]pw|secrets?|token|credentials?|creds"
    r"|(?:api|access|secret|private|auth|master|license|signing|encryption|account)[_. -]?keys?)"
    r"|_KEY|key-data|sessionid|SESSID|SESSIONID|connect\.sid"
)
HINTING = r"(?i:[a-z_.-]key|auth|salt|pepper|bearer|jwt|psk)|_PAT\b"
# Most names that go on with another word in camel case, as `tokenUsage` does, only speak of a secret.
SUFFIX = (
    r"(?:[_.0-9-][\w.-]*"
    r"|(?:Prod|Dev|Stag|Test|Live|Local|Val|Str|Old|New|Prim|Second|Back|Admin|Plain|Raw|Hex|B(?:ase)?64|V\d|For)\w*)?"
)

_KEY_KINDS = (
    "api|access|secret|private|priv|account|auth|signing|encryption|master|license|licence|subscription"
    "|app|application|client|service|admin|consumer|shared|hmac|jwt|aes|deploy|stream|write"
)
_WORD = lazy(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_PASSWORD = lazy(
    r"\w*(?:passwords?|passwd|passphrase|passcode|pwd|pswd|secrets?|pw)|(?!(?:by|com|sur|over|tres|multi|sub|band|low|high)pass)\w*pass"
)
_KEY = lazy(rf"\w*(?:token|credentials?|creds|(?:{_KEY_KINDS})keys?)")
_KEY_KIND = lazy(_KEY_KINDS)
_MAYBE = lazy(r"key|auth|salt|pepper|pat|bearer|jwt|psk")
_COOKIE = lazy(r"sessionid|\w*SESS(?:ION)?ID|connect\.sid")
# Cursors, counts and a tokenizer's words are tokens too, and calls that differ in them are different calls.
_HARMLESS_BEFORE = lazy(
    r"page|next|continuation|cursor|cancell?ation|idempotency|[be]os|pad|unk|sep|cls|mask|stop|public|pub"
    r"|publishable|cache|foreign|sort|partition|row|object|lookup|dedup|routing|gpg"
    r"|max|min|num|total|per|has|is|no|use|first|last|to"
)
# Those that are harmless in code, and may name a service in capitals.
_DOUBTFUL_BEFORE = ("sync", "primary", "map", "index", "input", "output")
# What ends a name that speaks of a secret without holding it.
_HARMLESS_AFTER = lazy(
    r"(?:file|filename|path|dir|url|uri|endpoint|name|id|arn|ref|type|kind|env|var|variable|header|field|param"
    r"|label|prompt|hint|message|msg|text|title|placeholder|description|error|err|prefix|suffix|pattern|regex"
    r"|re|format|length|len|size|count|limit|usage|budget|cost|rate|index|ttl|timeout|lifetime|expiry|expire"
    r"|at|in|expiration|time|second|ms|minute|day|age|policy|enabled|required|mode|method|scope|version"
    r"|algorithm|encoding|class|command|cmd|helper|stdin|username|port|check|status|sha|fingerprint|digest"
    r"|checksum|address|through|location|go|py|rs|[jt]sx?|md|json|txt|ya?ml|toml|sh|rb|java|php|html)s?"
)
# What may say where or how a secret is kept, or whose it is.
_DOUBTFUL_AFTER = lazy(
    r"provider|source|store|storage|user|host|manager|backend|region|input|issuer|audience|namespace|table"
    r"|column|strategy|driver|engine|model|hasher|rounds|changed|updated"
)
# What starts the name of a label, a route or an action, whose value is words.
_ACTION = lazy(r"show|hide|forgot|change|reset|confirm|enter|generate|wrong|invalid")
_NAME_CHARACTERS = string.ascii_letters + string.digits + "_.-"
_LONGEST = 80
# A diff's sign or grep's prefix, but not the dashes of an option.
_PREFIX = lazy(r"(?:.*-)?\d+-|\.\w+-(?=[A-Z])|-(?=[A-Z][A-Z_]{2})")
_SHARED = lazy(r"[a-z]*(?:password|passwd|passphrase|secret)")


@lru_cache(maxsize=4096)
def holds(name: str) -> Holds:
    if _COOKIE.fullmatch(name):
        return Holds.KEY
    words = ["", *(word.lower() for word in _WORD.findall(name))]
    for index in range(len(words) - 1, 0, -1):
        if found := _of_word(words[index - 1], words[index]):
            after = [word for word in words[index + 1 :] if not word.isdigit()]
            if after and _HARMLESS_AFTER.fullmatch(after[-1]):
                return Holds.NOTHING
            if words[index - 1] in _DOUBTFUL_BEFORE and found < Holds.PASSWORD and not name.isupper():
                return Holds.NOTHING
            if after and _DOUBTFUL_AFTER.fullmatch(after[-1]):
                return Holds.MAYBE
            # The option names a stored secret to Docker and to gcloud.
            if name == "--secret" or _ACTION.fullmatch(words[index - 1]):
                return min(found, Holds.KEY)
            # `PASSWORD_REPORTING` is one more password, and `passwordStrength` is not.
            return min(found, Holds.KEY) if after and not name.isupper() else found
    return Holds.NOTHING


def names_a_secret(value: str) -> bool:
    """Whether words speak of a secret, as a label or the name of a variable does."""
    words = map(str.lower, _WORD.findall(value))
    return any(word == "key" or _SHARED.fullmatch(word) or _KEY.fullmatch(word) for word in words)


def _of_word(previous: str, word: str) -> Holds:
    if _SHARED.fullmatch(word) and previous not in ("has", "is", "no", "use"):
        return Holds.PASSWORD
    if (previous, word) in (("secret", "key"), ("", "secretkey")):
        return Holds.PASSWORD
    if _HARMLESS_BEFORE.fullmatch(previous):
        return Holds.NOTHING
    if _PASSWORD.fullmatch(word):
        # Alone, `pass` is also a test's outcome and `pwd` a folder. `secrets` heads a list of names.
        if word == "secrets":
            return Holds.MAYBE
        return Holds.KEY if not previous and word in ("pass", "pw", "pwd", "passwords") else Holds.PASSWORD
    if _KEY.fullmatch(word) or (word in ("key", "keys") and _KEY_KIND.fullmatch(previous)):
        return Holds.KEY
    return Holds.MAYBE if _MAYBE.fullmatch(word) and (previous or word != "key") else Holds.NOTHING


def name_around(text: str, start: int, end: int) -> tuple[str, str, int]:
    """Give what the line holds before the name that a span is part of, the name, and where it ends."""
    before, rest = line_before(text, start), text[end : end + _LONGEST]
    lead = before.rstrip(_NAME_CHARACTERS)
    end += len(rest) - len(rest.lstrip(_NAME_CHARACTERS))
    name = before[len(lead) :] + text[start:end]
    if prefix := _PREFIX.match(name):
        return lead + prefix[0], name[prefix.end() :], end
    return lead, name, end
