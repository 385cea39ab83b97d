"""Who wrote a user message in Gemini CLI, which logs its own turns as it logs a person's."""

from typing import Any

from ingest.formats.gemini_cli.parts import results_in, with_images, words_of
from ingest.formats.shared.additions import ATTACHED_FILES, COMMANDS, EDITOR, ENVIRONMENT, HOOKS, Unsent
from ingest.formats.shared.draft import element, unwrapped, without_elements
from ingest.formats.shared.nudges import from_stop_hook
from ingest.trace import Author

CONTINUE = "Please continue."

# Background for the prompt that follows, and no turn of their own.
_EDITOR = ("Here is the user's editor context", "Here is a summary of changes in the user's editor context")
_CONTEXT = ("This is the Gemini CLI. We are setting up", "- **Workspace Directories:**", *_EDITOR)
_WRAPPERS = {ENVIRONMENT: ("session_context",), HOOKS: ("hook_context",)}
_INJECTED = (
    "System: Please continue",
    "System: Potential loop detected",
    "[System: ",
    "I ran the following",
    "Background execution update:",
    "<session_context>",
    "<hook_context>",
)
_LAST_CHANCE = "You have one final chance to complete the task"  # said to a subagent at its limit
_STEERING = ("User steering update:", "User hints:")
_SUMMARIES = (
    "<scratchpad>",
    "<state_snapshot>",
    "<intent_summary>",
    "### [System Note: Conversation History Truncated]",
)
_BLOCKED = "Agent execution blocked: "
_ATTACHED_FILES = "--- Content from referenced files ---"
# A command that is run twice can expand differently, but seldom within its first words.
_OPENING_CHARACTERS = 40


def is_summary(text: str) -> bool:
    return text.lstrip().startswith(_SUMMARIES)


def steering_in(content: Any) -> str:
    """Give what a person typed while the agent worked."""
    text = words_of(content)
    return (element(text, "user_input") or "") if text.startswith(_STEERING) else ""


def add_wrapping(unsent: Unsent, sent: str, prompt: str) -> None:
    """Note what a user message holds beside the prompt that was taken from it."""
    if sent != prompt:
        words, _, files = unwrapped(unsent, sent, _WRAPPERS).partition(_ATTACHED_FILES)
        unsent.add(ATTACHED_FILES, files.strip())
        part = (
            EDITOR if words.startswith(_EDITOR) else ENVIRONMENT if words.startswith(_CONTEXT) else COMMANDS
        )
        unsent.add_around(part, words, prompt)


class Prompts:
    """Reads the prompts of one chat, each in the light of what came before it."""

    def __init__(self, author: Author) -> None:
        self.author = author
        self.shown, self.sent = "", ""  # the latest request, as it was typed and as the model got it
        self.unanswered: str | None = None
        self.reason: str | None = None  # why a hook has just refused to let the agent stop
        self.has_stopped = False  # by an error or by the person, so the harness will not go on by itself

    def answered(self) -> None:
        self.unanswered, self.reason, self.has_stopped = None, None, False

    def stopped(self, by_person: bool) -> None:
        self.has_stopped = True
        if by_person:
            self.unanswered = None

    def warned(self, text: str) -> None:
        if text.startswith(_BLOCKED):
            self.reason = text.removeprefix(_BLOCKED).strip()

    def read(self, message: dict[str, Any]) -> tuple[str, Author]:
        """Give a prompt's text, which is empty if the message is no turn, and its author."""
        content, display = message.get("content"), message.get("displayContent")
        if steering := steering_in(content):
            return steering, Author.PERSON
        sent, shown = _typed(content), _typed(display)
        if sent.startswith(_CONTEXT):
            return "", Author.HARNESS
        # A forced turn carries the display of the request that it continues: a prompt, or tools' results.
        continues = shown and shown == self.shown and not sent.startswith(self.sent[:_OPENING_CHARACTERS])
        if self._is_injected(sent):
            return sent, Author.HARNESS
        if continues or results_in(display) or sent == self.reason:
            return (sent if sent in ("", CONTINUE) else from_stop_hook(sent)), Author.HARNESS
        self.shown, self.sent = shown or sent, sent
        text = with_images(self.shown, content)
        is_retry = text == self.unanswered
        self.unanswered = text or self.unanswered
        return text, Author.HARNESS if is_retry else self.author

    def _is_injected(self, text: str) -> bool:
        return (
            text.startswith(_INJECTED)
            or (text == CONTINUE and not self.has_stopped)
            or (self.author is Author.AGENT and _LAST_CHANCE in text)
        )


def _typed(content: Any) -> str:
    text = without_elements(words_of(content), "session_context", "hook_context")
    return text.partition(_ATTACHED_FILES)[0].strip()
