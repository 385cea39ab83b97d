"""Secrets in addresses, connection strings, headers and the statements that make a database's users."""

from collections.abc import Callable, Iterator

from ingest.redact.looks import is_literal, is_random, is_words, starts_redacted
from ingest.redact.patterns import MARK, QUOTE, REACH, Reader, Rule, Span, lazy, line_before
from ingest.redact.values import span_at, value_at

# The last `@` starts the host, but for one in the path or the query.
_URL_PASSWORD = lazy(
    r"""((?>(?!://)[^\s"`\\@]){1,2000}+(?:@(?![\w-]+[.:][\w.:-]+/)(?>(?!://|\?\w+=)[^\s"'`\\@]){0,200}+(?=@[\w\[$])){0,9})@[\w\[${/%<]"""
)
_PORT = lazy(r"\d{2,5}[/?#,')]")
_WEB = lazy(r"(?:https?|wss?|ssh|git|docker|oci)\Z")
_DSN = lazy(r"""(?<![\w./])[A-Za-z_][\w-]{0,60}+(?<!-\d):(?!\d+:)(?!//)([^\s"'`]+)\Z""")
_COOKIES = lazy(rf"""(?:[\w.-]+=[^\s;"'`\\]*+|{MARK})(?>; ?[\w.-]+=[^\s;"'`\\]*+)*+""")
_COOKIE_VALUE = lazy(r"=([^;]{8,})")
_TOKEN = lazy(rf"(?:[\w.~+/=:|%-]|{MARK})+")
_URL_TOKEN = lazy(r"[\w%+/=@-]+")


def _url(text: str, start: int, end: int) -> Iterator[Span]:
    if not (password := _URL_PASSWORD.match(text, end)) or not is_literal(password[1]):
        return
    if not (_PORT.match(password[1]) and _WEB.search(text, max(start - 6, 0), start)):
        yield password.span(1)


def _before_host(text: str, start: int, end: int) -> Iterator[Span]:
    """Read `user:password` with no scheme before it. Only `@tcp(` and its like say what it is."""
    word = line_before(text, start).rpartition(" ")[2]
    found = _DSN.search(word)
    if (
        found
        and "://" not in word
        and "jdbc:" not in word
        and is_literal(found[1])
        and (text[end - 1] == "(" or is_random(found[1]))
    ):
        yield start - len(found[1]), start


def _cookies(text: str, _start: int, end: int) -> Iterator[Span]:
    if cookies := _COOKIES.match(text, end):
        values = _COOKIE_VALUE.findall(cookies[0])
        if any(is_literal(value) and not is_words(value) for value in values):
            yield cookies.span()


def _curl_cookies(text: str, start: int, end: int) -> Iterator[Span]:
    if text[end - 1] in "'\"" or "curl " in line_before(text, start + 1):  # and not `git checkout -b`
        yield from _cookies(text, start, end)


def _value(text: str, _start: int, end: int) -> Iterator[Span]:
    if is_literal((value := value_at(text, end)).text):
        yield span_at(text, end, value)


def _in_statement(text: str, start: int, end: int) -> Iterator[Span]:
    if not text.startswith("by `", end - 3):  # prose, as in "the row identified by `id`"
        yield from _value(text, start, end)


def _oracle(text: str, _start: int, end: int) -> Iterator[Span]:
    password, at, _ = value_at(text, end).text.rpartition("@")
    if at and is_literal(password):
        yield end, end + len(password)


def _token(shortest: int, judge: Callable[[str], bool]) -> Reader:
    def read(text: str, _start: int, end: int) -> Iterator[Span]:
        token = _TOKEN.match(text, end, end + REACH)
        if token and len(token[0]) >= shortest and is_literal(token[0]) and judge(token[0]):
            yield (_TOKEN.match(text, end) or token).span()

    return read


def _credentials(value: str) -> bool:
    return starts_redacted(value) or not is_words(value)


def _in_url(text: str, _start: int, end: int) -> Iterator[Span]:
    if is_random(text[end : end + 40]) and (token := _URL_TOKEN.match(text, end)):
        yield token.span()


def _user_token(text: str, start: int, end: int) -> Iterator[Span]:
    if is_random(text[start:end]):
        yield start, end


_SET = rf"(?:{QUOTE})?\]?[ \t]*(?:[:=,]|=>)[ \t]*f?(?:{QUOTE})?"
RULES = [
    Rule(r"""(://[^\s:/"'\\]*:)[^\s"`\\@]*@""", _url, r"://[^\s:/]*:\S*@"),
    Rule(r"https?://([\w-]{20,})(?::x-oauth-basic|:)?@\w", _user_token, r"://[^\s:/]*(?::\S*)?@"),
    Rule(r"@(?:tcp6?|unix|cloudsql)\(|\w(@[a-z(][\w.-]*:\d{4,5}\b|@/[a-z])", _before_host),
    Rule(r"(?:jdbc:oracle:\w+:|(?:sqlplus|expdp|impdp)(?: -\w)* )\w+/", _oracle),
    # A line of .pgpass, known by its port
    Rule(
        r"[\w*]:(?:\d?54[34]\d|6432|6543|25060|\*):(?:[A-Za-z_][\w-]*|\*):(?:[A-Za-z_][\w.-]*|\*):",
        _value,
        r":(?:\d?54[34]\d|6432|6543|25060|\*):[A-Za-z_*]",
    ),
    Rule(
        r"((?:hooks\.slack\.com/[a-z]+|discord(?:app)?\.com/api/webhooks|webhook\.office\.com/webhookb2"
        r"|hooks\.zapier\.com/hooks/catch)/)[\w/@-]{20}",
        _in_url,
        r"hooks\.(?:slack|zapier)|/api/webhooks|webhookb2",
    ),
    Rule(
        r"(?i)([?&](?:key|sig|signature|x-amz-signature|x-goog-signature)=)[\w%+/-]{16}",
        _in_url,
        r"(?i)[?&-](?:key|sig|signature)=",
    ),
    Rule(
        rf"(?i)(authorization{_SET}(?:[a-z-]{{3,12}} )?)[^\s]{{6}}",
        _token(6, _credentials),
        rf"(?i)authorization(?:{QUOTE})?\]? *[:=,]",
    ),
    Rule(r"(\b[Bb]earer )\S{12}", _token(12, is_random), r"[Bb]earer [\w+/]"),
    Rule(rf"(?i)(cookie{_SET}|--cookie[ =](?:{QUOTE})?)[\w.-]+=", _cookies),
    Rule(rf"([ \"']-b(?:{QUOTE},)? (?:{QUOTE})?)[\w.-]+=", _curl_cookies),
    Rule(
        rf"(?i)((?:identified (?:with \w+ )?by|(?:with|encrypted|login|(?:user|role) \w+) password"
        rf"|set password for \S+ =) ){QUOTE}",
        _in_statement,
        rf"(?i)identified (?:by|with)|password (?:for |{QUOTE})",
    ),
    Rule(
        r"(\blogin \S+(?:\s+|\n.{0,80} )password |(?:requirepass|masterauth) )\S",
        _token(4, _credentials),
        r"""login \w+ password |password \S+ *(?:[\r\n"'\\]|$)|requirepass|masterauth""",
    ),
    # Calls that take a secret by its position
    Rule(
        rf"""((?i:auth ?= ?|Basic_?Auth\w*|Credentials?|\.login)\({QUOTE}[^\s"']*{QUOTE}, ?){QUOTE}""", _value
    ),
    Rule(
        rf"((?:getConnection|mysqli(?:_connect)?)\((?:[^\s,()]+, ?){{2}}"
        rf"|jwt\.(?:sign|verify|encode|decode)\((?:\w+|\{{[^{{}}\n]*\}}), ?){QUOTE}",
        _value,
        r"getConnection\([^)]|mysqli(?:_connect)?\(|jwt\.(?:sign|verify|encode|decode)\(",
    ),
]
