"""Price a cold start and word its warning, once for each pause."""

import os
import time
from zlib import crc32

from insights.live.guard import protocol, state
from insights.live.guard.protocol import Json, text
from insights.live.logs.context import Context
from insights.live.logs.prices import Prices
from insights.text.amounts import assumed, money, tokens

_TOLD = ".told"
_MOST_TOLD = 200  # pauses to remember: many more than one person has conversations waiting


def once(
    agent: str, payload: Json, context: Context, now: float, folder: str, above: float, blocks: bool
) -> str | None:
    """Give the warning if resuming costs more than `above` dollars, and it was not given in this pause."""
    prices = Prices(os.path.dirname(folder))
    resuming = prices.cost(context.sending(now, context.tokens))
    afresh = prices.cost(context.sending(now, context.prefix()))
    prices.save()
    if resuming is None or resuming <= above or is_command(text(payload, "prompt")):
        return None
    if not _is_first(os.path.join(folder, "pauses"), text(payload, "session_id"), context.used_at):
        return None
    clear = "/new" if agent == protocol.CODEX else "/clear"
    advice = (
        f"Your prompt was not sent. Send it again to resume, or use {clear} and say what is left to do."
        if blocks
        else f"After the next long break, use {clear} first and say what is left to do."
    )
    return (
        f"Wheelspin: the cache has expired after {_duration(now - context.used_at)}. "
        f"Resuming sends {tokens(context.tokens)} tokens again, for about {money(resuming)}"
        f"{assumed(prices.assumed)}. Starting afresh costs about {money(afresh)} "
        f"({tokens(context.prefix())} tokens), plus what the agent must read again. {advice}"
    )


def is_command(prompt: str) -> bool:
    """Whether a prompt only works the program. A skill's name is sent to the model like any other."""
    if not prompt.lstrip().startswith("/"):
        return False
    from ingest.formats.claude_code.wording import BUILT_IN

    return bool(BUILT_IN.fullmatch(prompt.split()[0][1:]))


def _is_first(folder: str, session: str, paused_at: float) -> bool:
    """Note a pause, and tell whether it is new."""
    ending = f".{crc32(session.encode(errors='replace'))}-{int(paused_at)}{_TOLD}"
    if os.path.isdir(folder) and any(name.endswith(ending) for name in os.listdir(folder)):
        return False
    state.write(folder, f"{time.time_ns()}{ending}", b"")
    state.trim(folder, _TOLD, _MOST_TOLD)
    return True


def _duration(seconds: float) -> str:
    minutes = round(seconds / 60)
    if minutes < 120:
        return f"{minutes} minutes"
    return f"{round(minutes / 60)} hours" if minutes < 48 * 60 else f"{round(minutes / 1440)} days"
