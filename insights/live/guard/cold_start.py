"""Tell a person who sends a prompt to a large context whose cache has expired what that costs."""

import os
import time

from insights.live.guard import protocol
from insights.live.guard.protocol import Json, text
from insights.live.logs import ends
from insights.live.logs.context import Context

WARN, BLOCK, IGNORE = ON_COLD_START = ("warn", "block", "ignore")
DEFAULT_USD = 0.5  # below it, starting afresh saves too little to be worth a person's attention

# Gemini CLI's log does not show how long its cache lasts, so no figure would be honest.
AGENTS = (protocol.CLAUDE_CODE, protocol.CODEX)
# Seconds. So soon after its lifetime, a cache is found warm more often than not.
_GRACE = 30
# Finding its way again costs a new conversation too, so the old one must be this many times as large.
_LEAST_RATIO = 2


def has_expired(context: Context, now: float) -> bool:
    expires_at = context.expires_at()
    return expires_at is not None and now > expires_at + _GRACE


def is_large(context: Context) -> bool:
    return context.tokens >= _LEAST_RATIO * context.prefix()


def added_to(reply: Json | None, payload: Json, folder: str, options: dict[str, str]) -> Json | None:
    """Add the warning to the hook's reply to a prompt, if one is due. `options` are the hook's."""
    agent, action, now = options["--agent"], options.get("--on-cold-start", WARN), time.time()
    if agent not in AGENTS or action == IGNORE or protocol.is_notice(payload) or text(payload, "agent_id"):
        return reply
    try:
        if (context := _cold_context(agent, payload, now)) is None:
            return reply
        from insights.live.guard import cold_warning

        above = float(options.get("--cold-start-above", DEFAULT_USD))
        warning = cold_warning.once(agent, payload, context, now, folder, above, action == BLOCK)
    except (OSError, ValueError):  # also if it cannot note that it spoke: it would then block for ever
        return reply
    if not warning:
        return reply
    if action == BLOCK:
        return (reply or {}) | {"decision": "block", "reason": warning}
    return (reply or {}) | protocol.warn(f"{text(reply or {}, 'systemMessage')}\n{warning}".lstrip())


def _cold_context(agent: str, payload: Json, now: float) -> Context | None:
    """Give the context that a prompt goes to, if it is large and its cache has expired."""
    if not os.path.isfile(path := text(payload, "transcript_path")):
        return None
    with open(path, "rb") as log:
        for context in ends.at_end(agent, log):
            # Only a write shows which lifetime Claude's cache has. Codex names model and tier once a turn.
            is_complete = context.written_for if agent == protocol.CLAUDE_CODE else context.model
            context.model = text(payload, "model") or context.model
            if context.is_compacted or (context.model and not has_expired(context, now)):
                return None
            if is_complete:
                break
        start = ends.at_start(agent, log)
    context.first, context.provider = start.first, start.provider
    return context if has_expired(context, now) and is_large(context) else None
