"""Tell which model call a line of a Claude Code log belongs to, and what that call used."""

import re
from dataclasses import dataclass, field
from typing import Any

from ingest.formats.shared.values import count, mapping, mappings, string
from ingest.trace import Tokens

_ANTHROPICS_ID = re.compile(r"msg_(?:bdrk_|vrtx_)?01[A-Za-z0-9]{22}")


def tokens_of(usage: dict[str, Any]) -> Tokens | None:
    if not usage:
        return None
    split = mapping(usage.get("cache_creation"))
    hour = count(split.get("ephemeral_1h_input_tokens"))
    written = count(usage.get("cache_creation_input_tokens"))
    return Tokens(
        input=count(usage.get("input_tokens")),
        cache_read=count(usage.get("cache_read_input_tokens")),
        cache_write_5m=max(written - hour, count(split.get("ephemeral_5m_input_tokens"))),
        cache_write_1h=hour,
        output=count(usage.get("output_tokens")),
    )


@dataclass
class _Response:
    key: str
    request: str | None
    turn: int
    context: int = 0
    has_stopped: bool = False
    is_answered: bool = False
    waiting: set[str] = field(default_factory=set)  # its tool calls that have no result yet


class Responses:
    """The responses of one run. Their lines share a message id, which some relays give to every response."""

    def __init__(self) -> None:
        self.latest: dict[str, _Response] = {}  # by message id
        self.key_of_line: dict[str, str] = {}
        self.caller: dict[str, _Response] = {}  # by tool id
        self.turn = 0

    def prompted(self) -> None:
        self.turn += 1

    def answered(self, tool_id: str) -> None:
        if response := self.caller.pop(tool_id, None):
            response.waiting.discard(tool_id)
            response.is_answered = True

    def key_of(self, line: str, record: dict[str, Any], tokens: Tokens | None) -> str:
        """Give the key of a line's call. A fork keeps the ids of lines, and so gets the same keys."""
        if line in self.key_of_line:
            return self.key_of_line[line]
        message = record["message"]
        message_id = string(message.get("id")) or line
        request = string(record.get("requestId")) or string(record.get("requestRef"))
        context = tokens.context if tokens else 0
        response = self.latest.get(message_id)
        if response is None or self._is_over(response, message_id, request, context):
            is_unique = response is None and (message_id == line or _seems_unique(message_id))
            key = message_id if is_unique else f"{message_id}:{line}"
            response = self.latest[message_id] = _Response(key, request, self.turn)
        response.context, response.has_stopped = context, bool(message.get("stop_reason"))
        for block in mappings(message.get("content")):
            if block.get("type") == "tool_use" and (tool_id := string(block.get("id"))):
                response.waiting.add(tool_id)
                self.caller[tool_id] = response
        self.key_of_line[line] = response.key
        return response.key

    def _is_over(self, response: _Response, message_id: str, request: str | None, context: int) -> bool:
        """Tell whether a line with this response's id begins another. Results can lie between its lines."""
        if request and response.request and request != response.request:
            return True
        is_sure = request or _ANTHROPICS_ID.fullmatch(message_id)
        if response.turn != self.turn:
            return not (is_sure and response.context == context)
        if not response.is_answered:
            return bool(response.has_stopped and response.context and context not in (0, response.context))
        if response.context and context != response.context:
            return True
        return not (is_sure or response.waiting) and (response.has_stopped or not response.context)


def _seems_unique(message_id: str) -> bool:
    """Tell whether no other session will have this id. It must be settled before a second response comes."""
    return message_id.startswith("msg_") or any(map(str.isdigit, message_id))
