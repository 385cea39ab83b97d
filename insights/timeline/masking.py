"""Blank out what differs between two results that say the same thing.

Ids, clocks, durations and process numbers are masked. Every other number is content: "3 failed" is not
"2 failed". Each pattern starts at a word's edge and repeats a bounded number of times, so none can crawl.
"""

import re
from functools import lru_cache

from ingest.lazy import lazy

MASK = "#"
# Polls and loops bring the same lines again and again. Longer ones would fill the cache's memory.
_CACHED_LENGTH = 1_000

_NUMBER = r"\d{1,19}(?:[.,]\d{1,18})?(?:e-\d\d?)?"
_UNIT = (
    r"(?:[nuµμm]?s|m?secs?|(?:milli|micro)?(?:seconde?s?|sekunden?|segundos?)|mins?|minutes?|hours?"
    r"|(?:毫|ミリ)?秒|초|мс|сек)"
)
_TIME = r"\d\d?:\d\d:\d\d(?:[.,]\d{1,9})?(?:Z|[+-]\d\d:?\d\d)?"
# Both a digit and a letter: a plain number or word is content.
_RANDOM = r"(?=[a-z]{0,40}\d)(?=\d{0,40}[a-z])"
_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"

# Values that give themselves away by their form.
_BY_FORM = "|".join(
    (
        _UUID,
        rf"\d{{4}}[-/]\d\d[-/]\d\d[T _](?:{_TIME}|\d\d[-_]\d\d[-_]\d\d(?:[._]\d{{1,9}})?Z?)",
        _TIME,
        r"\d\d:\d\d\.\d{2,9}",
        rf"(?:\d{{1,4}}h ?)?(?:\d{{1,4}}m ?)?{_NUMBER} ?{_UNIT}",
        r"1[6-9]\d{8}(?:\d{3}){0,3}(?:\.\d{1,9})?",  # seconds since the epoch, 2020 to 2033, or finer
        r"0x[0-9a-f]{6,16}",
        rf"{_RANDOM}[0-9a-f]{{8,128}}",
        rf"{_RANDOM}(?-i:[0-7][0-9A-HJKMNP-TV-Z]{{25}})",  # a ULID
        r"(?-i:(?:\d{1,3}[dh])?\d{1,3}[mh])",  # an age
    )
)
# Values that only the words before them give away. The words are kept.
_BY_LABEL = "|".join(
    (
        r"(?:request|req|trace|span|correlation|session|chunk|call|invocation|event|ray|execution)"
        r"[ _-]?id\\?[\"']?[:= ]{1,3}\\?[\"']?(?=[\w-]{0,40}\d)",
        rf"(?:req|msg|toolu|call|chatcmpl|resp|trace)[_-]{_RANDOM}(?=\w{{8}})",
        r"(?:p?pid|tid|process(?: id)?)\\?[\"']?[:=# ]{1,3}(?=\d)",
        r"(?:took|elapsed|duration|latency|uptime|timestamp|runtime"
        r"|(?:wall|response|query|execution)[ _]?time)"
        r"(?:[_ ]?(?:ms|us|ns|s|secs?|seconds|millis|time))?\\?[\"']?[:= ]{1,3}(?=\d)",
        r"(?<=_)(?:ms|millis)\\?[\"']?[:= ]{1,3}(?=\d)",
        r"(?<=[\"'])time\\?[\"']: ?(?=\d{1,9}\.\d)",
        r"(?<=\()node:(?=\d{1,7}\))",
        r"(?<=/)(?:tmp\.?(?=\w{6,10}\b)|pytest-(?=\d)|go-build(?=\d))",
    )
)
# Asked first, these pass over most of a text: all that opens no word, and words that cannot open a form.
_WORD_START = r"(?=[a-z0-9](?<![a-z0-9].))"
_FORM_START = r"(?=\d|[0-9a-f]{8})"
# No match, and nothing that it looks at, reaches over the end of a line.
_VOLATILE = lazy(
    rf"{_WORD_START}(?:{_FORM_START}(?:{_BY_FORM})(?![a-z0-9])"
    rf"|({_BY_LABEL})(?:\.?[\w-]){{1,64}}?(?![\w-]|\.\d))",
    re.IGNORECASE | re.ASCII,
)
_COLOUR = lazy(r"\x1b\[[0-9;?]{0,32}[A-Za-z]")
# A shell's notice of a background job, a sanitizer's prefix, syslog's `sshd[411]:` and a client's port.
_PROCESS = lazy(r"(\n\[\d{1,3}\][+-]? |\n==|\[(?<=[a-z]\[)(?=\d{3,7}\]: )|:(?=\d{5}->))\d{2,7}\b")
# The process that a shell reports dead, and the figures on the line where `ps | grep` lists itself.
_DIED = r"(: line \d{1,6}: {1,6})\d{1,7}(?= (?:Segmentation|Killed|Abort|Terminated|Bus|Floating|Illegal))"
_OWN_LINE = r"(?m)^\S{1,32} {1,12}\d{1,7} .{0,100}?\d:\d\d(?:[.:]\d\d)? (?=\D.{0,300}grep |grep )"
_ITEM_ID = (
    r"(?i)\b((?:request|req|trace|span|correlation|session)[ _-]?(?:id)?\W{1,6})?"
    rf"\b({_UUID}|{_RANDOM}[0-9a-f]{{8,128}})\b"
)


def uncoloured(result: str) -> str:
    return _COLOUR.sub("", result)


def masked(result: str) -> str:
    lines = _without_processes(result).split("\n")
    return "\n".join([(_cached if len(line) <= _CACHED_LENGTH else _mask)(line) for line in lines]).strip()


def stays_the_same(line: str) -> bool:
    """Whether masking leaves a line as it is. It stops at the first thing to mask."""
    return not _VOLATILE.search(line) and _without_processes(line).strip() == line.strip()


def item_ids(result: str) -> list[str]:
    """Pick the hashes and UUIDs of a result, less those that number the request."""
    return [found for label, found in re.findall(_ITEM_ID, result) if not label]


def _mask(line: str) -> str:
    return _VOLATILE.sub(lambda found: (found[1] or "") + MASK, line)


def _without_processes(result: str) -> str:
    text = _PROCESS.sub(rf"\1{MASK}", "\n" + uncoloured(result))
    if ": line " in text:
        text = re.sub(_DIED, rf"\1{MASK}", text)
    if "grep " in text:
        text = re.sub(_OWN_LINE, f"{MASK} ", text)
    return text


_cached = lru_cache(maxsize=4096)(_mask)
