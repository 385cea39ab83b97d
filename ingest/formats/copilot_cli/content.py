"""What Copilot CLI's prompts and tool results say, and who wrote a prompt."""

import re
from collections import deque
from typing import Any

from ingest.formats.shared.draft import finish, text_of, without_elements
from ingest.formats.shared.nudges import from_stop_hook
from ingest.formats.shared.values import as_text, dig, exit_code, mappings, string
from ingest.trace import Author, Outcome, Step
from ingest.trace.images import UNKNOWN_IMAGE, image_mark

REFUSALS = ("denied", "rejected", "aborted", "cancelled")

_EXITED = re.compile(r"<(?:shellId: \S+ completed|exited) with exit code (-?\d{1,10})>")
_STOP_HOOKS = ("agentStop", "subagentStop")
# A stop hook's reason is sent at once, so only agents that run side by side leave several waiting.
_MOST_REASONS = 32


class Images:
    """The marks of a session's images. Each is written once, and events then name it by an id."""

    def __init__(self) -> None:
        self.assets: dict[str | None, str] = {}

    def add(self, asset: dict[str, Any]) -> None:
        if (name := string(asset.get("assetId"))) and _is_image(asset):
            self.assets[name] = image_mark(string(asset.get("data")))

    def after(self, text: str, parts: Any) -> str:
        """Give the text, and the mark of each image among these attachments or blocks."""
        marks = (self._mark(part) for part in mappings(parts))
        return "\n".join(filter(None, (text, *marks)))

    def _mark(self, part: dict[str, Any]) -> str | None:
        if data := string(part.get("data")):
            return image_mark(data) if _is_image(part) else None
        return self.assets.get(string(part.get("assetId"))) or (UNKNOWN_IMAGE if _is_image(part) else None)


def _is_image(part: dict[str, Any]) -> bool:
    return part.get("type") == "image" or (string(part.get("mimeType")) or "").startswith("image/")


class Authors:
    """Tells who wrote each prompt. A stop hook's reason is logged as if a person had typed it."""

    def __init__(self) -> None:
        self.reasons: deque[str] = deque(maxlen=_MOST_REASONS)
        self.messages: set[str] = set()

    def hook_ended(self, data: dict[str, Any]) -> None:
        blocked = data.get("hookType") in _STOP_HOOKS and dig(data, "output", "decision") == "block"
        if blocked and (reason := text_of(dig(data, "output", "reason")).strip()):
            self.reasons.append(reason)

    def read(self, data: dict[str, Any], in_subagent: bool) -> tuple[str, Author]:
        """Give a prompt's text and its author."""
        text, source = prompt_text(data), string(data.get("source")) or "user"
        reason = next((each for each in self.reasons if each in text), None)
        if reason:
            self.reasons.remove(reason)
        elif not in_subagent:
            self.reasons.clear()
        name = string(data.get("messageId"))
        sent_again = name in self.messages
        if name:
            self.messages.add(name)
        # Earlier versions mark an autopilot's continuation only by showing nothing of it.
        hidden = not text_of(data.get("content")) and not data.get("attachments")
        if reason:
            return from_stop_hook(text), Author.HARNESS
        if sent_again or hidden or data.get("isAutopilotContinuation") is True:
            return text, Author.HARNESS
        if in_subagent and source.startswith("agent"):
            return text, Author.AGENT
        return text, Author.PERSON if source == "user" else Author.HARNESS


def prompt_text(data: dict[str, Any]) -> str:
    """Give what was typed or, for a prompt that is hidden from the screen, what the model was sent."""
    text = text_of(data.get("content")).strip()
    if text or data.get("attachments"):
        return text
    return without_elements(text_of(data.get("transformedContent")), "current_datetime")


def finish_tool(step: Step, at: float | None, data: dict[str, Any], refused: bool, images: Images) -> None:
    blocks = mappings(dig(data, "result", "contents"))
    code = exit_code(dig(data, "shellExecution", "exitCode"))
    if code is None:
        code = exit_code(next((block["exitCode"] for block in blocks if "exitCode" in block), None))
    if data.get("success") is False:
        error = data.get("error")
        text = as_text(dig(error, "message") or error or dig(data, "result", "content") or "")
        refused = refused or dig(error, "code") in REFUSALS or step.outcome is Outcome.DECLINED
        outcome = Outcome.DECLINED if refused else Outcome.ERROR
    else:
        text, outcome = text_of(dig(data, "result", "content")), Outcome.OK
        output, _, last_line = text.rstrip().rpartition("\n")
        if exited := _EXITED.fullmatch(last_line):
            text, code = output, int(exited[1])
    finish(step, at, images.after(text, dig(data, "result", "binaryResultsForLlm") or blocks), outcome, code)
