"""Whether the value given to a name such as `password` is a secret, or only code that speaks of one."""

import re

_PASSWORD = r"pass(?:word|wd|phrase)|[_.;-]pwd|[_.-]pass"
NAME = (
    rf"(?:{_PASSWORD}|secret|token|credentials?|secret_key_base"
    r"|(?:api|access|secret|private|account|auth|signing|encryption|master|license|subscription)[_-]?key)"
)
QUOTED = r"""\\+"([^"\\\n]+)\\+"|"((?:[^"\\\n]|\\[^\n])+)"|'([^'\n]+)'"""
VALUE = rf"""{QUOTED}|([^\s"'`\\,;&=>:(){{}}\[\]][^\s"'`\\,;&(){{}}\[\]]*)"""
ASSIGNMENT = (
    rf"""(?:(?i:{NAME})|[A-Z]_(?:KEY|PAT|SALT)|_auth|"auth|client-key-data)\\*["']?\]?"""
    rf"(?:: ?(?:str|string))?[ \t]*(?:=>|:=|[=:])[ \t]*(?:{VALUE})"
)

_SITE = re.compile(
    r"""(?<![\w.;-])(?:(?<=\\)[nrt])?(?P<name>[\w.;-]++)\\*["']?\]?(?:: ?str(?:ing)?(?= ?=))?"""
    r"""(?P<link>[ \t]*+(?:=>|:=|[=:])?[ \t]*+)"""
    r"""(?P<quote>\\*["'])?\Z"""
)
_IS_PASSWORD = re.compile(rf"(?:{_PASSWORD})$", re.IGNORECASE)
_IS_NAMED = re.compile(rf"{NAME}$", re.IGNORECASE)
# Cursors and a tokenizer's words are tokens too, and calls that differ in them are different calls.
_HARMLESS = re.compile(
    r"(?:page|next|continuation|sync|cursor|cancell?ation|idempotency|[be]os|pad|unk|public|cache|primary)"
    r"[_-]?(?:token|key)$",
    re.IGNORECASE,
)
_STAND_IN = re.compile(
    r"\$[{(]|\$(?:env:)?[A-Za-z_]+\d?$|\$[A-Z_\d]+$|\$\w+[.-]|#?\{|%\(|%\w+%?$"
    r"|<.*>$|<[\w-]*$|~?/[a-z]+/|\.\.?/|op://"
    r"|(?i:your[_ -]|\[?redacted|x{4}|\*{3}"
    r"|(?:true|false|null|none|nil|undefined|required|optional|str|string"
    r"|text|bool|boolean|bytes|number|password|secret|token|include|omit|same-origin|write|read|inherit)$)"
    r"|.*(?:\.\.\.|…|\*{4})$|\W*$| ?\+.*\+ ?$|\d+\.\d+(?:e-\d+)?$|\de-\d+$"
)
_CODE = re.compile(r"[@:*!$]?[A-Za-z_]\w*+(?:(?:\??\.|::|->)[A-Za-z_]\w*+)++[!?.:]?|\w++<.*")
WORDS = re.compile(r"[@:*!$_]*+(?:[A-Z]?[a-z]{2,}+|[A-Z]{2,}+|[_ ./:?!|-])*+")
_PIECE = re.compile(r"[A-Za-z0-9]{8,}")
_MIXED = re.compile(r"\d[A-Za-z]|[A-Za-z]\d|[a-z][A-Z]{2}")
# Shorter values are words, numbers and switches.
_SHORTEST_PASSWORD = 4
_SHORTEST_KEY = 8
_SHORTEST_UNNAMED_KEY = 16


def is_literal(value: str) -> bool:
    """Tell a real value from a variable, a template's slot or a sign that something was left out."""
    return not _STAND_IN.match(value)


def is_random(value: str) -> bool:
    """Tell a random string from words joined by dashes, as in `sk-learn-example-notebooks`."""
    return any(_MIXED.search(piece) or piece.isupper() or len(piece) > 19 for piece in _PIECE.findall(value))


def assigned(before: str, value: str, after: str) -> bool:
    site = _SITE.search(before)
    if not site or _HARMLESS.search(site["name"]) or not is_literal(value):
        return False
    name = site["name"]
    password = bool(_IS_PASSWORD.search(name))
    if len(value) < (_SHORTEST_PASSWORD if password else _SHORTEST_KEY):
        return False
    if not password and not _IS_NAMED.search(name):
        return len(value) >= _SHORTEST_UNNAMED_KEY and " " not in value and is_random(value)
    words = bool(WORDS.fullmatch(value))
    if site["quote"]:
        if password:  # but not a form's label or message
            return not (words and " " in value and "password" in value.lower())
        return " " not in value and not (words and name.lower().endswith("token") and name.islower())
    if after.startswith(("(", "[")) and value.replace(".", "_").isidentifier():
        return False
    if _CODE.fullmatch(value) and not is_random(value):
        return False
    if not words:
        return True
    # A bare word is a secret in a shell or a settings file, and a variable anywhere else.
    link, ends_line = site["link"], after[:1] in ("", "\n", "\r", "\\")
    if name.isupper() and link == "=":
        return not after.startswith((",", ")"))
    if name.startswith("--"):
        return password and (link == "=" or len(value) >= _SHORTEST_KEY) and not value.startswith("-")
    plain = value.islower() and "_" not in value and value != name.lower()
    return password and plain and ends_line and link in (": ", "=")
