"""A repository's address, `host/owner/name`, and the shorter ways to write it.

An address may lack its start: a benchmark records only `owner/name`, and a folder tells only `name`.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from zlib import crc32

# The longest path that Linux allows. What is longer is not a folder or an address.
PATH_LENGTH = 4096
NAME_LENGTH = 100
ADDRESS_LENGTH = 200

_LOCAL = re.compile(r"file:|[a-z]:/|[/~]|\.\.?/")
_URL = re.compile(r"(?P<scheme>[a-z+:]+)://(?:[^/]*@)?(?P<host>\[[^/\]]*\]|[^/:]*)(?::\d*)?(?P<path>.*)")
_SCP = re.compile(r"(?:[^/]*@)?(?P<host>\[[^/\]]*\]|[^/:]+):(?P<path>.*)")
# Such as ssh.github.com, and github.com-work, the usual alias for a second account.
_PUBLIC_HOST = re.compile(r"(?:.+\.)?(github\.com|gitlab\.com|bitbucket\.org|dev\.azure\.com)(?:[-_].*)?")
_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
_AZURE = "dev.azure.com"


def address_of(remote: str | None) -> str:
    """Reduce any spelling of a remote to its address. A path on a disk gives only a name."""
    text = re.split(r"[?#]", (remote or "")[:PATH_LENGTH].strip().lower())[0].replace("\\", "/")
    text = text.rstrip("/").removesuffix(".git").rstrip("/")
    name = re.split(r"[/:]", text)[-1][:NAME_LENGTH]
    if not name or _LOCAL.match(text):
        return name
    start = "/".join(_start_of(text))
    if len(start) + len(name) >= ADDRESS_LENGTH:
        start = f"{start[:80]}-{crc32(start.encode(errors='replace')):08x}"
    return f"{start}/{name}" if start else name


def _start_of(text: str) -> list[str]:
    """Give the host and the owners: all that comes before the name."""
    url = _URL.fullmatch(text)
    match = url or _SCP.fullmatch(text)
    owners = [part for part in re.split(r"[/:]", match["path"] if match else text) if part][:-1]
    if not match:
        return owners
    host = re.sub(r"^(?:www|ssh)\.(?=.+\.)", "", match["host"].rstrip("."))
    if public := _PUBLIC_HOST.fullmatch(host):
        host = public[1]
    if host == _AZURE or host.endswith(".visualstudio.com"):
        return _azure_start(host, owners, text.rpartition("/")[2])
    if host in _LOOPBACK:  # a tunnel, or a sandbox's proxy
        return owners[1:] if owners[:1] == ["git"] else owners
    if len(owners) > 1 and owners[0] == "scm":  # Bitbucket Server's, over HTTP only
        del owners[0]
    owners = [owner for owner in owners if owner != "_git"]
    is_alias = "." not in host and not (url and "http" in url["scheme"])  # only ssh's settings know the host
    return owners if is_alias or not host else [host, *owners]


def _azure_start(host: str, parts: list[str], name: str) -> list[str]:
    if parts[:1] == ["v3"]:
        parts = parts[1:]
    elif host != _AZURE:
        parts = [host.partition(".")[0], *parts]
    owners = [part for part in parts if part not in ("_git", "defaultcollection")]
    if len(owners) == 1:  # a repository that is named after its Azure project may leave that out
        owners.append(name)
    return [_AZURE, *owners]


def name_of(address: str) -> str:
    return address.rpartition("/")[2]


def spellings(address: str) -> list[str]:
    """List the name, `owner/name` and so on, up to the whole address."""
    parts = address.split("/")
    return ["/".join(parts[start:]) for start in reversed(range(len(parts)))]


def may_be_same(one: str, other: str) -> bool:
    """Tell whether one address is the other, or the other without its start."""
    return one in spellings(other) or other in spellings(one)


class Repositories:
    """The addresses that runs have recorded, which decide what a shorter one means."""

    def __init__(self, addresses: Iterable[str]) -> None:
        self._known = {address for address in addresses if "/" in address}
        shortened = {short for address in self._known for short in spellings(address)[:-1]}
        self._fitting: dict[str, list[str]] = defaultdict(list)
        for address in self._known:
            if address not in shortened or _has_host(address):
                for spelling in spellings(address):
                    self._fitting[spelling].append(address)

    def key(self, address: str) -> str:
        """Complete an address if exactly one repository fits it, and otherwise leave it as it is."""
        fitting = self._fitting.get(address, [])
        return fitting[0] if len(fitting) == 1 and not _has_host(address) else address

    def shown_names(self, keys: Iterable[str]) -> dict[str, str]:
        """Give each key the shortest spelling that means it alone. No two get the same."""
        names = {key: key for key in keys}
        for key in names.keys() & self._known:
            free = (each for each in spellings(key) if self.key(each) == key and each not in names)
            names[key] = next(free, key)
        return names


def _has_host(address: str) -> bool:
    return address.count("/") > 1 and "." in address.partition("/")[0]
