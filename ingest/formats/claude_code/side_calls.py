"""The calls that Claude Code makes beside a conversation, such as summaries, from their own log."""

from typing import Any

from ingest.formats.claude_code.responses import tokens_of
from ingest.formats.shared.draft import Draft
from ingest.formats.shared.usage import side_calls, with_extras
from ingest.formats.shared.values import dig, mapping, moment, string
from ingest.trace import ModelCall

AGENT_ID = "model-calls"  # that log is written as a subagent's
_TITLE = "Summaries and other calls beside the conversation"


class SideCalls:
    """Each call is a chain of records, of which the first names the model and the last has the usage."""

    def __init__(self) -> None:
        self.models: dict[str, str | None] = {}  # by record

    def take(self, key: str, record: dict[str, Any], draft: Draft) -> None:
        asked = string(dig(record, "attachment", "sent", "model"))
        model = self.models[key] = asked or self.models.get(string(record.get("parentUuid")) or "")
        came = mapping(dig(record, "attachment", "came"))
        usage = mapping(came.get("usage") or dig(record, "message", "usage"))
        if (tokens := tokens_of(usage)) and tokens.total:
            request = string(came.get("requestId") or record.get("requestId"))
            model = string(dig(record, "message", "model")) or model
            key = request or string(dig(record, "message", "id")) or key
            call = ModelCall(key, model, moment(record.get("timestamp")), tokens, aside=True, request=request)
            for each in (with_extras(call, usage), *side_calls(call, usage)):
                draft.call(each)
            draft.run.title = _TITLE
