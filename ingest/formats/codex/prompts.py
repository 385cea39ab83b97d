"""Who wrote what Codex gave the model as a user's words."""

import html
import re
from collections.abc import Callable
from typing import Any

from ingest.actions.code_mode.values import unescaped
from ingest.formats.codex.agent_messages import message_in
from ingest.formats.codex.context import instruction_in
from ingest.formats.shared.additions import EDITOR, REMINDERS
from ingest.formats.shared.draft import Draft, element, text_in, text_of
from ingest.formats.shared.images import image_in
from ingest.formats.shared.values import mappings, string
from ingest.trace import Author
from ingest.trace.images import UNKNOWN_IMAGE, image_mark
from ingest.trace.sizes import tokens_in

_NOTICES = (
    *("<turn_aborted>", "<subagent_notification>", "<user_shell_command>", "<skill>", "<user_action>"),
    *("<hook_prompt", "<codex_internal_context", "<goal_context>", "<heartbeat>"),
    "<agent_message_board_notification>",
)
# Of all that is written as a developer's message, only these begin or end a turn.
_DEVELOPER_NOTICES = ("<turn_aborted>", "<goal_context>", "Continue working toward the active thread goal")
_CONTEXT = (
    *("<environment_context>", "# AGENTS.md instructions", "<recommended_plugins>", "<user_instructions>"),
    *("<image>", "<image name=", "</image>"),
)
_HOOK = re.compile(r"<hook_prompt[^>]*+>(.*)</hook_prompt>\s*", re.DOTALL)
_GOAL = re.compile(r'<codex_internal_context source="user_goal">\s*User set the goal: "((?>[^"\\]++|\\.)*+)"')
_DELEGATED = "<codex_delegation>"  # by the agent of another thread
_IDE_TEMPLATES = ("# Context from my IDE setup:", "# Files mentioned")
_REQUEST = "## My request for Codex:"
_PLAN_APPROVED = "Implement the plan."
_SLACK_TOKENS = 10  # by which the two records of one prompt may differ


class Prompts:
    """Keeps one copy of each prompt. Most are logged twice: as what the model was sent, and as an event."""

    def __init__(self, draft: Draft, author: Author, key: Callable[[str], str]) -> None:
        self._draft, self._author, self._key = draft, author, key
        # A user item is also how text is injected, so it is a prompt only where no event tells them.
        self._event_kind: str | None = None
        self._unconfirmed: tuple[str, float | None, str] | None = None
        self._images: list[str] = []  # of the latest user item, which alone holds their content
        self._latest: tuple[str, str, int] | None = None  # its kind of record, its text, the steps so far
        self._untold = 0  # the tokens of user items since the last response, less those of prompts

    def item(self, role: Any, content: Any, at: float | None) -> None:
        texts = list(map(text_in, mappings(content)))
        blocks = [text for text in texts if not text.startswith(_CONTEXT)]
        marks = _NOTICES if role == "user" else _DEVELOPER_NOTICES
        for text in texts:
            if not text.startswith(marks) and (part := instruction_in(role, text)):
                self._draft.unsent.add(part, text)
        if notices := [_without_hook_id(text) for text in blocks if text.startswith(marks)]:
            goal = _goal_in(notices[0])
            author = self._author if goal else Author.HARNESS
            self._add("item", self._key("notice"), at, goal or "\n".join(notices), author)
        if role != "user":
            return
        if not self._draft.run.cwd:
            self._draft.run.cwd = _folder_in(element(text_of(content), "environment_context") or "")
        if typed := [text for text in blocks if not text.startswith(_NOTICES)]:
            self._unconfirmed = self._key("item"), at, "\n".join(typed)
            self._untold += tokens_in("\n".join(typed))
            self._images = [mark for block in mappings(content) if (mark := image_in(block))]

    def event(self, kind: str, event: dict[str, Any], at: float | None) -> bool:
        """Take a prompt from its event, and tell whether it was a new one."""
        steps = self._draft.run.steps
        # A file with both kinds of event tells each prompt twice in a row.
        if self._event_kind not in (None, kind) and steps and steps[-1].author is self._author:
            return False
        content = event.get("message", event.get("content"))
        words = string(content) or text_of([block for block in mappings(content) if not image_in(block)])
        self._typed(
            "event", self._key("prompt"), at, "\n".join([words, *(self._images or _images_in(event))])
        )
        self._event_kind, self._images = kind, []
        return True

    def from_agent(self, kind: str, record: dict[str, Any], at: float | None) -> None:
        self._add(kind, self._key("message"), at, *message_in(record))

    def unasked(self, text: str, at: float | None) -> bool:
        """Take a tool's output that no call asked for, and tell whether it was a prompt. Most are context."""
        if is_prompt := text.startswith((*_NOTICES, _DELEGATED)):
            self._typed("output", self._key("output"), at, text)
        else:
            self._draft.unsent.add(REMINDERS, text)
        return is_prompt

    def confirm(self) -> bool:
        """Take the latest user item for a prompt, if events tell none, and tell whether it was one."""
        waiting, self._unconfirmed, self._images = self._unconfirmed, None, []
        is_prompt = waiting is not None and not self._event_kind
        if waiting and is_prompt:
            self._typed("item", *waiting)
        if self._untold > _SLACK_TOKENS:
            self._draft.unsent.add_tokens(REMINDERS, self._untold)
        self._untold = 0
        return is_prompt

    def _typed(self, kind: str, key: str, at: float | None, text: str) -> None:
        self._untold -= tokens_in(text)
        if text.lstrip().startswith(_IDE_TEMPLATES):
            whole, text = text, text.partition(_REQUEST)[2] or text
            self._draft.unsent.add_around(EDITOR, whole, text)
        if text.startswith(_NOTICES) or text == _PLAN_APPROVED:
            self._add(kind, key, at, _without_hook_id(text), Author.HARNESS)
        else:
            self._draft.prompt(key, at, text, Author.AGENT if text.startswith(_DELEGATED) else self._author)

    def _add(self, kind: str, key: str, at: float | None, text: str, author: Author) -> None:
        """Add a prompt, unless the step before it is the same one from another kind of record."""
        steps, latest, self._latest = self._draft.run.steps, self._latest, None
        if not (latest and latest[0] != kind and latest[1:] == (text.strip(), len(steps))):
            self._draft.prompt(key, at, text, author)
            self._latest = kind, text.strip(), len(steps)


def _without_hook_id(text: str) -> str:
    """Give a hook's own words. The id around them differs each time."""
    return html.unescape(found[1]) if (found := _HOOK.fullmatch(text)) else text


def _goal_in(notice: str) -> str | None:
    """Give the objective that a person set with `/goal`. It is logged only inside a notice."""
    return unescaped(found[1]) if (found := _GOAL.match(notice)) else None


def _images_in(event: dict[str, Any]) -> list[str]:
    marks = [mark for block in mappings(event.get("content")) if (mark := image_in(block))]
    if isinstance(inline := event.get("images"), list):
        marks += [image_mark(string(each)) for each in inline]
    if isinstance(files := event.get("local_images"), list):
        marks += [UNKNOWN_IMAGE] * len(files)
    return marks


def _folder_in(environment: str) -> str | None:
    """The oldest rollouts name their folder only in what they tell the model."""
    in_words = environment.partition("Current working directory: ")[2].partition("\n")[0]
    return element(environment, "cwd") or in_words or None
