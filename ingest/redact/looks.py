"""What a value looks like: random, made of words, code, or a stand-in for a value that is kept elsewhere."""

from functools import lru_cache
from itertools import pairwise

from ingest.redact.patterns import MARK, REACH, lazy

# Each letter, then those that often follow it. These are 97% of the pairs in the words of Python's standard
# library, and 43% of the pairs in random letters.
_FOLLOWERS = (
    "abcdfgiklmnprstuvwxy baceijlorsuy cacehiklmorstu dadeilorstu eabcdefgiklmnopqrstvwxy faefilorstu "
    "gaehilnorsu haeiort iabcdefglmnoprstvxz je keilsw ladefilnopstuy mabdeimopstu nacdefgiklnopstuvy "
    "oabcdfgiklmnoprstuvw padeiloprstuy qu racdefgiklmnoprstuvy saceghiklmopstuy tacdefhilmnoprstuwy "
    "uabcdefgilmnprst vaeio waehinors xceipt yeinpst zei"
)
_USUAL = frozenset(
    pair
    for first, *rest in map(list, _FOLLOWERS.split())
    for second in rest
    for pair in ((first, second), (first.upper(), second), (first.upper(), second.upper()))
)
# An abbreviation or a version makes a few odd pairs in a name. Chance makes more than half of them odd.
_FEWEST_ODD = 3
_ODD_SHARE = 0.3
# One unbroken run with so many is random however long it is, and base64 need not have any long run.
_ODD_IN_A_RUN = 6
_ODD_SHARE_OF_BASE64 = 0.5

_PIECE = lazy(r"[A-Za-z0-9+]+")
_BASE64 = lazy(r"(?=.*[A-Z])(?:[A-Za-z0-9+/]+|(?=.*[a-z])[\w-]+)=*")
# Where a name goes on to its next word or ends in a number, as in `userName2`.
_JOINT = lazy(
    r"(?<=[a-z]{2})(?=[A-Z][a-z]{2})|(?<=[a-z]{4})(?=[A-Z]{3})|(?<=[A-Z]{3})(?=[A-Z][a-z]{2})|(?<=[a-z]{3})\d{1,3}(?=[A-Z][a-z]{2}|[\W_]|$)"
)
_ODD_CASE = lazy(r"[A-Z]{2}[a-z](?![a-z]{2})|(?<=[a-z])[A-Z]{2}(?=[a-z])")
_MARK = lazy(MARK)
_NAME = lazy(r"[@:*!$&]*+[A-Za-z_]\w*+")
_CODE = lazy(
    r"[@:*!$&(\[\]]*+[A-Za-z_]\w*+"
    r"(?>(?:[?!]?\.|::|->)[A-Za-z_]\w*+|!?\([\w.,*&=]*+\)|\[[\w.:-]*+\]|<[\w,&<:\[\]]*+>+)*+"
    r"(?:[!?.:)\]}]*+|!?[(\[<{](?>[\w.(\[{&*:=]|[)\]](?!\w))*+)"
)
_STAND_IN = lazy(
    r" |\$\{[!#]?\w*+\W|\$\([\w<-]+(?:[ )./]|$)|[#$]?\{\{|#\{|<%|%\(\w+\)|[a-z][a-z\d+]*://|arn:|\.{1,2}/|~/"
    r"|[A-Z]:[\\/]|/(?:home|Users|etc|var|run|tmp|usr|opt|dev|mnt)/|\$(?:env:)?[A-Z_]+\d*(?:_[A-Z\d_]*)?$|\$\d$"
    r"|.*REDACTED|[\W_]*$|%[-+#\d.]*[a-z]$|\d+\.\d+[a-z]{1,2}$|0x[\da-fA-F]{1,8}$|#[\da-fA-F]{6}$"
    r"|[~^<>=v]*\d+\.(?:\d+|x)(?:\.[\dx]+)*(?:-[a-z]+[.\d]*|e-\d+)?(?:$|,? )|\de-\d+$"
    r"|(?:workspace|npm|file|link):|(?:required|nullable|sometimes)\||[\w./-]+/[\w-]+\.[a-z]{2,4}$"
    r"|(?i:your[_ -]|\[?redacted(?!-[0-9a-f]+\])|x{4,}$"
    r"|(?:true|false|null|none|nil|undefined|required|optional|str|string|text|bool|boolean|bytes|number"
    r"|password|secret|token|include|omit|same-origin|write|read|inherit|hashed|latest|incorrect|invalid|hidden|masked|empty|unset)$)"
)
_SLOT = lazy(
    r"\$[A-Za-z_(]|\{[^;]*\}$|<.*>$|<[\w-]*$|%\w+%?$|@\w+@$|\[.*\]$|/[a-z._-]+/|.*(?:\$\{\w|\{\w*\}|%[sdv]\b)"
    r"|\(?(?:\.[*+]|\[\^|\\+[wSd][*+{])"  # a pattern for grep or sed
)
_SHORTENED = lazy(r"\.\.\.|\xe2\x80\xa6|\*{4}|(?i:x{5}|[_-]x{3,}$|your[_-])")


@lru_cache(maxsize=4096)
def _odd_pairs(value: str) -> tuple[int, int]:
    """Count the neighbouring characters that words seldom have, and all neighbours."""
    pieces = _PIECE.findall(_JOINT.sub(" ", value))
    pairs = [pair for piece in pieces for pair in pairwise(piece)]
    return sum(pair not in _USUAL for pair in pairs) + len(_ODD_CASE.findall(value)), len(pairs)


def is_random(value: str) -> bool:
    """Whether a value is surely not words, as `sk-learn-example-notebooks` and `hashed_pw2` are."""
    odd, pairs = _odd_pairs(value[:REACH])
    return odd >= max(_FEWEST_ODD, _ODD_SHARE * pairs) or (odd >= _ODD_IN_A_RUN and value.isalnum())


def is_words(value: str) -> bool:
    """Whether a value is surely not random. A short one, such as `hunter2`, may be neither."""
    if (word := value.rstrip("=")).isalnum():
        return word.isalpha() and not _odd_pairs(word[:REACH])[0]
    return not is_random(value)


def has_random_piece(value: str, length: int) -> bool:
    """Whether a path or an expression holds a random run of at least so many letters and digits."""
    if len(value) >= length and _BASE64.fullmatch(value := value[:REACH]):
        odd, pairs = _odd_pairs(value)
        if odd >= max(_FEWEST_ODD, _ODD_SHARE_OF_BASE64 * pairs):
            return True
    return any(len(piece) >= length and is_random(piece) for piece in _PIECE.findall(value[:REACH]))


def starts_redacted(value: str) -> bool:
    return bool(_MARK.match(value))


def is_literal(value: str) -> bool:
    """Tell a real value from a variable, a path, a version, or a sign that something was left out."""
    value = value[:REACH]
    if _STAND_IN.match(value):
        return False
    if _SHORTENED.search(value):  # too much of it may be left
        return has_random_piece(value, 16)
    # A password or base64 can start as a variable or a path does.
    return not _SLOT.match(value) or (is_random(value) and has_random_piece(value, 8))


def is_name(value: str) -> bool:
    return bool(_NAME.fullmatch(value))


def is_code(value: str) -> bool:
    """Whether a value without quotes is an expression, such as `self.token2` or `sha256(key)`."""
    if is_name(value) or not _CODE.fullmatch(value):
        return False
    # A function's name can be as odd as `b64encode`.
    return not has_random_piece(value, 12 if value.endswith((")", "]", "(", "[")) else 8)
