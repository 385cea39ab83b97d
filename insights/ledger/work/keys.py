"""The keys that work is summed by, and the link that a pull request's key gives.

    owner/name#12             on github.com
    host/owner/name#12        on another host
    host/group/name!12        a merge request, on GitLab
    name#12, or #12           its host is not known, so it has no link

A link is built from a key's checked parts, and is never text from a log.
"""

import re

from ingest.lazy import lazy
from ingest.redact import redact_text
from ingest.trace.addresses import address_of
from ingest.trace.unknown import is_redacted
from insights.text.escaping import on_one_line
from insights.text.quoting import impersonal

_LONGEST = 200
_GITHUB = "github.com"
_HOST = r"[a-z0-9][a-z0-9.-]{0,99}(?::[0-9]{1,5})?"
_PART = r"(?!\.\.?[/#!])[a-z0-9_.-]{1,100}"
ADDRESS = (
    rf"https?://(?:www\.)?(?P<host>{_HOST})/(?P<path>(?:{_PART}/){{2,8}}?)"
    r"(?P<sort>pull|pulls|pull-requests|pullrequest|(?:-/)?merge_requests)/(?P<number>[0-9]{1,9})\b"
)
_ADDRESS = lazy(ADDRESS, re.IGNORECASE | re.ASCII)
_KEY = lazy(rf"(?:({_HOST})/)?((?:{_PART}/){{1,7}}{_PART})([#!])([0-9]{{1,9}})")
_NAME = lazy(r"[a-z0-9_.-]{1,100}")


def shown(name: str) -> str:
    """Make a name from a log fit to be a key: one short line, with no secret or home folder."""
    return name and on_one_line(impersonal(redact_text(name)))[:_LONGEST]


def key_at(address: str) -> str:
    """Give the key of the pull request at a web address, or "" if it is none."""
    if not (found := _ADDRESS.match(address)):
        return ""
    host, path, sort = found["host"].lower(), found["path"].rstrip("/"), found["sort"].lower()
    number = int(found["number"])
    if is_redacted(found[0]):
        return f"#{number}"
    if sort.endswith("merge_requests"):
        return f"{host}/{path.lower()}!{number}"
    if path.count("/") == 1 and (sort == "pull" or host == "bitbucket.org"):
        return f"{host}/{path.lower()}#{number}".removeprefix(f"{_GITHUB}/")
    return f"{path.lower().rpartition('/')[2]}#{number}"


def key_in(repository: str | None, number: int, is_gitlab: bool = False) -> str:
    """Give the key of a repository's pull request. With no host, it is where `gh` or `glab` would look."""
    address = "" if is_redacted(repository or "") else address_of(repository)
    if "/" not in address:
        return f"{address if _NAME.fullmatch(address) else ''}#{number}"
    if "." not in address.partition("/")[0] or address.count("/") == 1:
        address = f"{'gitlab.com' if is_gitlab else _GITHUB}/{address}"
    return key_at(f"https://{address}/{'merge_requests' if is_gitlab else 'pull'}/{number}") or f"#{number}"


def is_in(key: str, repository: str | None) -> bool:
    return split(key)[0] == split(key_in(repository, 1, "!" in key))[0]


def split(key: str) -> tuple[str, str]:
    """Part a key into its repository and the rest: "owner/name" and "#12"."""
    mark = max(key.rfind("#"), key.rfind("!"), 0)
    return key[:mark], key[mark:]


def link_of(key: str) -> str | None:
    """Give the web address of a pull request, if its host is known."""
    if not (found := _KEY.fullmatch(key)):
        return None
    host, path, mark, number = found.groups()
    page = "-/merge_requests" if mark == "!" else "pull-requests" if host == "bitbucket.org" else "pull"
    return f"https://{host or _GITHUB}/{path}/{page}/{number}"
