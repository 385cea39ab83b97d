"""Learn of a conversation's context from the two ends of its log, however long that is."""

import os
from collections.abc import Iterator
from io import BufferedReader

from insights.live.guard.protocol import CLAUDE_CODE
from insights.live.logs.context import Context

TYPE_CHECKING = False
if TYPE_CHECKING:
    from insights.live.logs import claude_code, codex

# How many bytes to read, each time that fewer did not tell. A pasted image makes a line of a few megabytes.
_SIZES = (2**15, 2**18, 2**21, 2**24)


def at_end(agent: str, file: BufferedReader) -> Iterator[Context]:
    """Give the context as more and more of the log's end shows it.

    Each takes in two calls at least, since the first line seen may only repeat an older one.
    """
    size = file.seek(0, os.SEEK_END)
    for most in _SIZES:
        file.seek(max(size - most, 0))
        log = _log(agent)
        keys = {key for line in file.read(most).split(b"\n") for key, _ in log.take(line)}
        is_all = most >= min(size, _SIZES[-1])
        if is_all or log.context.is_compacted or (len(keys) > 1 and log.context.tokens):
            yield log.context
        if is_all:
            return


def at_start(agent: str, file: BufferedReader) -> Context:
    """Read up to the first call."""
    file.seek(0)
    log = _log(agent)
    while not log.context.first and (line := file.readline(max(_SIZES[-1] - file.tell(), 0))):
        log.take(line)
    return log.context


def _log(agent: str) -> "claude_code.Log | codex.Log":
    if agent == CLAUDE_CODE:
        from insights.live.logs import claude_code

        return claude_code.Log()
    from insights.live.logs import codex

    return codex.Log()
