"""The history that Gemini's model sees, and the records that change it.

A change alters what the model sees next, not what was paid for, so it removes nothing from the run. One that
drops responses is a compaction.
"""

from collections import OrderedDict
from enum import Enum, auto
from typing import Any

from ingest.formats.gemini_cli.messages import Message, Messages, is_response
from ingest.formats.gemini_cli.parts import words_of
from ingest.formats.gemini_cli.prompts import CONTINUE, is_summary
from ingest.formats.shared.draft import INCOMPLETE_RECORD
from ingest.formats.shared.values import hash_of, mappings, moment, string
from ingest.trace import Author, Kind, Step

_DROPPED = "Earlier messages were dropped."
# What the harness says in the model's name in the middle of a chat, where no copy of the history follows.
_FILLER = "[The previous response was interrupted before it completed.]"


class _Role(Enum):
    USER = auto()
    RESPONSE = auto()  # or a copy of one
    TOOL_CALLS = auto()  # a response that asks for tools
    OTHER = auto()  # a notice or an empty response, which the model is not sent


class History:
    """Passes on a chat's messages, less the copies that are made when its history is written again.

    Copies come under new ids, and only the patch after them says what they were. So from the first sign of
    them messages are held: until that patch, or until a response shows that the chat simply went on.
    """

    def __init__(self, messages: Messages) -> None:
        self.messages, self.draft = messages, messages.draft
        self.live: OrderedDict[str, _Role] = OrderedDict()
        self.held: dict[str, Message] | None = None
        self.copies: set[str] = set()
        self.at: float | None = None
        self.previous: Step | None = None  # the prompt or summary that the latest message passed on made

    def add(self, message: Message) -> None:
        key = string(message.get("id"))
        if not key:
            self.draft.notes[INCOMPLETE_RECORD] += 1
            return
        self.at = moment(message.get("timestamp"))
        is_new, had_history = key not in self.live, bool(self.live)
        self.live[key] = _role(message)
        if key in self.copies and not message.get("model"):
            self.messages.paid_for(key, message)
        elif is_response(message) and (self.held is None or message.get("model") or message.get("tokens")):
            self._release()
            self._pass_on(key, message)
        elif self.held is not None:
            self.held[key] = message
        else:
            text = words_of(message.get("content")).lstrip()
            if message.get("type") == "gemini":
                begins_copies = text not in ("", _FILLER)
            else:
                self._pass_on(key, message)
                begins_copies = is_summary(text) or (had_history and text.startswith("<session_context>"))
            if is_new and begins_copies:
                self.held = {}

    def patch(self, patch: dict[str, Any]) -> None:
        """Apply a `$patch`: new content for messages, removals, and a new order."""
        gone = {key: self.live.pop(key) for key in _ids(patch.get("removeIds")) if key in self.live}
        for key in _ids(patch.get("orderIds")):
            if key in self.live:
                self.live.move_to_end(key)
        summarised = False
        if self.held is not None and gone.keys() - self.held.keys():
            summarised = self._drop_copies(self.held, gone)
        self._release()
        for update in [patch, *mappings(patch.get("updates"))]:
            summarised |= self._update(update)
        if not summarised:
            self._compact(hash_of(list(gone)), _DROPPED, gone)

    def rewind(self, target: str | None) -> None:
        """Apply a `$rewindTo`. One that names no message of the history empties it."""
        self._release()
        gone: dict[str, _Role] = {}
        while self.live and target not in gone:
            key, role = self.live.popitem()
            gone[key] = role
        self._compact(hash_of("rewind", target), "Rewound to an earlier message.", gone)

    def replace(self, messages: list[Message]) -> None:
        """Apply a `$set` of all messages, which earlier versions write in place of a patch."""
        self._release()
        restored = not self.draft.steps and any(message.get("tokens") for message in messages)
        steps_before, kept = len(self.draft.steps), OrderedDict[str, _Role]()
        for message in messages:
            if not (key := string(message.get("id"))):
                self.draft.notes[INCOMPLETE_RECORD] += 1
                continue
            kept[key] = _role(message)
            known, text = self.draft.calls.get(key), words_of(message.get("content")).lstrip()
            paid = message.get("tokens") and not (known and known.tokens)
            if restored or paid or is_summary(text) or text.startswith("<session_context>"):
                self.at = moment(message.get("timestamp"))
                self._pass_on(key, message)
            elif key not in self.messages.known:
                self.copies.add(key)
        gone = {key: role for key, role in self.live.items() if key not in kept}
        self.live = kept
        if len(self.draft.steps) == steps_before:
            self._compact(hash_of(_responses(gone)), _DROPPED, gone)

    def _pass_on(self, key: str, message: Message) -> None:
        self.messages.add(key, message)
        self.previous = self.draft.steps.get(key)

    def _release(self) -> None:
        """Pass on what was held, since it was no copy."""
        held, self.held = self.held or {}, None
        for key, message in held.items():
            self._pass_on(key, message)

    def _drop_copies(self, held: dict[str, Message], gone: dict[str, _Role]) -> bool:
        """Take what was held, and now stands in place of what is gone, for copies. Says if a summary led."""
        copies = {key for key, message in held.items() if key not in gone and _role(message) != _Role.OTHER}
        summary = self.previous if self.previous and self.previous.key in self.live else None
        if summary and _responses(gone):
            summary.kind, summary.author = Kind.COMPACTION, None  # also one that began with other words
        self.copies |= copies
        self.held = {
            key: message
            for key, message in held.items()
            if key not in copies or (not summary and is_summary(words_of(message.get("content"))))
        }
        return bool(summary) or not copies.isdisjoint(self.held)

    def _update(self, update: dict[str, Any]) -> bool:
        """Take what is new in a message's changed content. Says whether that is a summary."""
        key, text = string(update.get("id")), words_of(update.get("content")).strip()
        if not key or key not in self.live:
            return False
        for tool in mappings(update.get("toolCalls")):
            self.messages.take_results(tool.get("result"), None)
        known = self.draft.steps.get(key)
        if text == CONTINUE and self.live[key] is _Role.USER and key == next(reversed(self.live)):
            self.draft.prompt(key, self.at, text, Author.HARNESS)  # in place of an empty prompt
        if not is_summary(text) or (known and known.text == text):
            return False
        # A subagent's history is compressed in place, so its first message becomes the summary.
        self.draft.add(
            Step(hash_of(key, text, len(self.messages.known)), Kind.COMPACTION, self.at, text=text)
        )
        return True

    def _compact(self, key: str, text: str, gone: dict[str, _Role]) -> None:
        """Add a compaction, unless all that went is a prompt that failed, or tool calls that were refused."""
        roles = [role for role in gone.values() if role is not _Role.OTHER]
        if _responses(gone) and roles != [_Role.TOOL_CALLS]:
            self.draft.add(Step(key, Kind.COMPACTION, self.at, text=text))


def _role(message: Message) -> _Role:
    if message.get("type") != "gemini":
        return _Role.USER if message.get("type") == "user" else _Role.OTHER
    if message.get("toolCalls"):
        return _Role.TOOL_CALLS
    said = message.get("content") or message.get("thoughts")
    is_filler = not is_response(message) and words_of(message.get("content")) == _FILLER
    return _Role.RESPONSE if said and not is_filler else _Role.OTHER


def _responses(messages: dict[str, _Role]) -> list[str]:
    return [key for key, role in messages.items() if role in (_Role.RESPONSE, _Role.TOOL_CALLS)]


def _ids(value: Any) -> list[str]:
    return [key for key in value if isinstance(key, str)] if isinstance(value, list) else []
