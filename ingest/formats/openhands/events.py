"""The value that both of OpenHands' schemas of events are reduced to. It holds no settings."""

from typing import Any, Literal

from msgspec import Struct

from ingest.formats.shared.additions import definitions, sized
from ingest.formats.shared.images import images_at
from ingest.formats.shared.values import exit_code, mapping, string
from ingest.trace import Addition, Outcome, Tokens
from ingest.trace.sizes import tokens_in

_COMMENTARY = (
    *("thought", "kind", "summary", "security_risk", "confirmation_state", "is_confirmed", "action"),
    *("id", "timestamp", "source"),
)


class Event(Struct, omit_defaults=True):
    # A `notice` is the harness's own message, and a `brief` another agent's. A `report` tells of a tool call
    # that an agent behind the Agent Client Protocol made by itself.
    kind: Literal[
        "prompt", "notice", "brief", "reply", "result", "report", "compaction", "status", "other"
    ] = "other"
    key: str = ""
    at: float | None = None
    text: str = ""
    thought: str = ""
    tool: str | None = None
    arguments: Any = None
    link: str | None = None  # the same on a tool call and on its result
    response: str | None = None  # the id of the model's response
    # Classic events carry the response itself. Its hash tells apart those to which a relay gave one id.
    response_hash: str | None = None
    judged: bool = False  # a critic scored it
    refused: bool = False  # the harness answered the call without running it
    model: str | None = None
    tokens: Tokens | None = None
    tier: str | None = None
    searches: int = 0
    images: list[str] = []  # the marks of those that are listed beside the text
    outcome: Outcome = Outcome.UNKNOWN
    exit_code: int | None = None
    cwd: str | None = None
    status: str | None = None
    added: tuple[Addition, ...] = ()  # what it puts into the context beside its step

    @property
    def shown(self) -> str:
        return "\n".join(filter(None, [self.text, *self.images]))


def additions(texts: dict[Addition, str], tools: Any = None) -> tuple[Addition, ...]:
    return sized({part: tokens_in(text) for part, text in texts.items()} | definitions(tools))


def chosen(arguments: dict[str, Any], names: tuple[str, ...] | None = None) -> dict[str, Any]:
    """Give the arguments that the model chose: those named, or else all but the commentary."""
    wanted = names or [name for name in arguments if name not in _COMMENTARY]
    return {
        name: value for name in wanted if (value := arguments.get(name)) is not None and value is not False
    }


def result_event(text: str, details: dict[str, Any], failed: bool, link: str | None) -> Event:
    shell = mapping(details.get("metadata"))
    code = exit_code(shell.get("exit_code", details.get("exit_code")))
    outcome = Outcome.ERROR if failed else Outcome.OK
    # The shell reports -1 for a command that is still running.
    if code == -1:
        code, outcome = None, Outcome.ERROR if failed else Outcome.UNKNOWN
    screenshot = string(details.get("screenshot_data") or details.get("screenshot"))
    images = images_at([screenshot] if screenshot else details.get("image_urls"))
    cwd = string(shell.get("working_dir"))
    return Event("result", text=text, link=link, outcome=outcome, exit_code=code, cwd=cwd, images=images)
