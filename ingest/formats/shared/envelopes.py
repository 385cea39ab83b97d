"""What a script in code mode printed, with each command's output taken out of the JSON around it."""

import re
from typing import Any, Self

from msgspec import Struct

from ingest.actions.code_mode.values import unescaped
from ingest.formats.shared.draft import text_of
from ingest.formats.shared.values import as_text, exit_code, number, parsed
from ingest.trace import Outcome

# A script gets a command's result as an object with these fields, its envelope.
_FIELDS = (
    *("output", "exit_code", "wall_time_seconds"),
    *("chunk_id", "session_id", "original_token_count"),  # Codex's
    *("truncated", "full_output_path", "full_output_error"),  # pi's
)
_NAME = rf'"(?:{"|".join(_FIELDS)})": ?'
# Codex cuts the middle out of a long result and a script may cut its end, so this is often no longer JSON.
_FIELD = re.compile(
    rf'\s*+"(?P<name>{"|".join(_FIELDS)})": ?'
    rf'(?:"(?P<text>(?>[^"\\\n]++|\\.?|"(?!\s*+\}}|,\s*+{_NAME}))*+)"?|(?P<number>[-+.\deE]++|null|true|false)),?'
)
_OPENING = re.compile(rf"\{{(?=\s*+{_NAME})")
_CLOSING = re.compile(r"\s*+\}")


class Result(Struct):
    """What the model was told of a call, or of several whose results ran together."""

    texts: list[str] = []
    exit_codes: list[int] = []
    session: str | None = None  # the command is still running in this one
    seconds: float | None = None
    outcome: Outcome = Outcome.UNKNOWN  # where something other than an exit code tells it

    @property
    def text(self) -> str:
        return "\n".join(filter(None, self.texts))

    @property
    def exit_code(self) -> int | None:
        """Give the first code that is a failure, else any."""
        return next(filter(None, self.exit_codes), self.exit_codes[0] if self.exit_codes else None)

    def add(self, other: "Result") -> Self:
        self.texts += other.texts
        self.exit_codes += other.exit_codes
        self.session = other.session or self.session
        self.seconds = self.seconds if other.seconds is None else other.seconds
        if self.outcome is not Outcome.ERROR and other.outcome is not Outcome.UNKNOWN:
            self.outcome = other.outcome
        return self


def from_fields(fields: dict[str, Any]) -> Result:
    """Read some fields of a command's envelope, or of what an MCP server answers. Others stay as text."""
    result = Result()
    for name, value in fields.items():
        if name == "exit_code":
            result.exit_codes += [] if (code := exit_code(value)) is None else [code]
        elif name == "session_id":
            result.session = None if (session := exit_code(value)) is None else str(session)
        elif name == "wall_time_seconds":
            result.seconds = None if (seconds := number(value)) is None else round(max(seconds, 0), 3)
        elif name == "isError":
            result.outcome = Outcome.ERROR if value in (True, "true") else Outcome.OK
        elif name == "content" and (text := text_of(value)):
            result.texts.append(text)
        elif value is not None and (name == "output" or name not in _FIELDS):
            result.texts.append(as_text(value))
    return result


def from_value(value: Any) -> Result:
    """Read a tool's whole result, as a script printed it."""
    if isinstance(value, str):
        whole = parsed(value)
        if not _is_wrapped(whole):
            return without_envelopes(value)
        value = whole
    return from_fields(value) if _is_wrapped(value) else Result([as_text(value)])


def _is_wrapped(value: Any) -> bool:
    """Tell an envelope from a command's own JSON. An empty object is all that a patch answers."""
    if not isinstance(value, dict):
        return False
    from_server = isinstance(value.get("content"), list) and ("isError" in value or len(value) == 1)
    return not value or from_server or _is_envelope(value)


def _is_envelope(fields: dict[str, Any]) -> bool:
    return "wall_time_seconds" in fields or {"chunk_id", "output"} <= fields.keys()


def without_envelopes(text: str) -> Result:
    """Put each command's output in the place of its envelope, wherever in a text that stands."""
    result, kept, done, position = Result(), [], 0, 0
    while opening := _OPENING.search(text, position):
        fields, position = {}, opening.end()
        while field := _FIELD.match(text, position):
            fields[field["name"]], position = field["number"] or unescaped(field["text"]), field.end()
        if _is_envelope(fields) or {"exit_code", "output"} <= fields.keys():
            inner = from_fields(fields)
            kept += [text[done : opening.start()], inner.text]
            result.add(inner)
            done = position = closing.end() if (closing := _CLOSING.match(text, position)) else position
    result.texts = ["".join([*kept, text[done:]])]
    return result
