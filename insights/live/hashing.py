"""The hash of the hook and the status line."""

# `hashlib` gives this same function, but loads OpenSSL first, which is a tenth of the hook's time.
from _blake2 import blake2b


def digest(text: str, size: int = 12) -> str:
    return blake2b(text.encode(errors="replace"), digest_size=size).hexdigest()
