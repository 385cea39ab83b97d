"""Read an event of either of OpenHands' schemas."""

from typing import Any

from ingest.formats.openhands.classic import classic_action, classic_observation, is_classic
from ingest.formats.openhands.events import Event
from ingest.formats.openhands.sdk import is_sdk, sdk_event
from ingest.formats.shared.messages import identifier
from ingest.formats.shared.values import moment, string


def is_event(value: Any) -> bool:
    return is_classic(value) or is_sdk(value)


def event_of(raw: dict[str, Any], position: int) -> Event:
    if action := string(raw.get("action")):
        event = classic_action(raw, action)
    elif observation := string(raw.get("observation")):
        event = classic_observation(raw, observation)
    else:
        event = sdk_event(raw) if string(raw.get("kind")) else Event()
        event.response, event.judged = string(raw.get("llm_response_id")), bool(raw.get("critic_result"))
    event.key, event.at = identifier(raw.get("id")) or f"e{position}", moment(raw.get("timestamp"))
    return event
