"""What a reader makes of a trace: plain values, the same for every agent.

Times are seconds since the epoch. Whatever a source did not record is None, never zero or empty.
These values are also what the store compresses and what `push` sends, so a new field needs a default.
"""

from enum import StrEnum
from typing import Any

from msgspec import Struct


class Kind(StrEnum):
    PROMPT = "prompt"
    REPLY = "reply"
    THOUGHT = "thought"
    TOOL = "tool"
    COMPACTION = "compaction"


class Author(StrEnum):
    """Who wrote a prompt."""

    PERSON = "person"  # also a benchmark's task and a simulated user, which stand in for one
    AGENT = "agent"  # the parent of a subagent
    HARNESS = "harness"  # a notification, an interrupt marker, a nudge, a built-in command


class Outcome(StrEnum):
    """How a tool call ended."""

    OK = "ok"
    ERROR = "error"
    DECLINED = "declined"  # refused by a person or by permissions, or cancelled: the tool did not fail
    UNKNOWN = "unknown"


class Tokens(Struct, frozen=True, omit_defaults=True):
    """Disjoint buckets: `input` is uncached input, and `output` includes reasoning."""

    input: int = 0
    cache_read: int = 0
    cache_write_5m: int = 0
    cache_write_1h: int = 0
    output: int = 0

    @property
    def cache_write(self) -> int:
        return self.cache_write_5m + self.cache_write_1h

    @property
    def context(self) -> int:
        return self.input + self.cache_read + self.cache_write_5m + self.cache_write_1h

    @property
    def total(self) -> int:
        return self.context + self.output


class Sort(StrEnum):
    """What an addition to the context is."""

    INSTRUCTIONS = "instructions"  # a system prompt, an instruction file, a listing of tools or skills
    INJECTED = "injected"  # a reminder, a hook's words, an attached file
    HISTORY = "history"  # an earlier conversation that this run goes on from, and has no steps for


class Addition(Struct, frozen=True, omit_defaults=True):
    """Something that the agent put into the context and that is no step."""

    sort: Sort
    name: str  # such as "CLAUDE.md" or "skill listing"
    tokens: int = 0  # as `sizes.tokens_in` estimates them; 0 where the log does not hold the text
    # Of a project's instruction file, what `instructions.orders_in` keeps. No other text is kept.
    orders: str = ""


class Setting(StrEnum):
    """A part of a request whose change can cost the prompt cache."""

    MODEL = "model"
    VERSION = "version"  # of the agent
    EFFORT = "effort"
    THINKING = "thinking"
    TOOLS = "tools"
    SYSTEM = "system"  # the system prompt
    MESSAGES = "messages"  # input that had been sent before


class Change(Struct, frozen=True, omit_defaults=True):
    """A difference from the call before, as the log shows or states it. Not every setting has values."""

    setting: Setting
    before: str = ""
    after: str = ""


class ModelCall(Struct, omit_defaults=True):
    """One response of a model. It exists even where the source has no usage for it."""

    key: str
    model: str | None = None
    at: float | None = None
    tokens: Tokens | None = None
    provider: str | None = None
    recorded_cost: float | None = None
    # The source gave figures for the whole run only, and this call holds its likely share of them.
    estimated: bool = False
    tier: str | None = None  # "fast", "priority", "flex" or "batch", where it was not the standard one
    searches: int = 0  # hosted web searches, which are billed by the piece
    # It was made beside the conversation, as a summary or a warming of the cache is. Its input says nothing
    # of the run's context.
    aside: bool = False
    request: str | None = None  # the provider's id for the request, by which telemetry names the call
    added: tuple[Addition, ...] = ()  # what this call was the first to send, beside steps
    # What the log itself says that the call worked on.
    branch: str | None = None
    skill: str | None = None
    pull_request: str | None = None  # its address
    changed: tuple[Change, ...] = ()  # since the call before, beyond what `model` and `tier` show

    @property
    def is_sum(self) -> bool:
        """Whether it stands for calls that the source did not show one by one."""
        return self.estimated and self.aside


class Step(Struct, omit_defaults=True):
    """One event of a run. A tool call and its result are one step.

    `key` is unique in the run and stays the same as the log grows: the store merges copies by it.
    """

    key: str
    kind: Kind
    at: float | None = None
    call: str | None = None  # the key of the model call that issued it
    text: str = ""  # of a prompt (without its template), a reply, a thought or a summary
    author: Author | None = None
    tool: str = ""  # as the agent names it
    # As the model wrote them, usually an object. A bare or fenced command is tool "bash", {"command": ...}.
    arguments: Any = None
    result: str | None = None  # as the model saw it, less any header that the agent puts on every result
    outcome: Outcome = Outcome.UNKNOWN
    exit_code: int | None = None
    seconds: float | None = None
    child: str | None = None  # the source id of the subagent's run that it started
    server: str | None = None  # the MCP server of its tool, where the log names that apart from the tool
    # For a compaction that only cleared old results: the keys of their steps, or none if it does not say.
    cleared: list[str] | None = None

    @property
    def is_blank(self) -> bool:
        """Whether it holds no text, as when that has expired."""
        return not self.text and self.arguments is None and self.result is None


class Run(Struct, omit_defaults=True):
    """One conversation. `agent` and `source_id` identify it, whatever file it came in."""

    agent: str
    source_id: str
    steps: list[Step] = []
    calls: list[ModelCall] = []
    parent_id: str | None = None  # the source id of the run whose subagent this is
    title: str | None = None
    cwd: str | None = None
    repository: str | None = None  # a remote's address, or owner/name
    service: str | None = None  # the service or benchmark, for a run with no repository or folder
    branch: str | None = None  # the one that it began on
    role: str | None = None  # the type of subagent that it is, such as "Explore"
    exit_status: str | None = None  # in the harness's own words
    passed: bool | None = None  # a grade, not the agent's own claim
    batch: int | None = None  # the training step or batch of an RL rollout
    # Keys are unique across this agent's runs, so one that turns up in two runs is copied history.
    global_keys: bool = False
    # An older reader took this for a run, and it is none. The store drops what that reader made of it.
    withdrawn: bool = False
    agent_version: str | None = None  # the latest that the log names
    # Set where keys are only places in the file: a hash of the conversation's own id. The store then goes by
    # the steps to tell which runs of one label are one conversation, and may change `source_id` and keys.
    label: str | None = None
    label_is_unique: bool = False  # that id is random, and no row number or name of a task. It is not stored
    # The ids that it had while its log was shorter, and that no other log tells. They are not stored.
    former_ids: tuple[str, ...] = ()


class Piece(Struct):
    """Part of a run that arrives in parts, such as a span. Its format assembles the run from all of them.

    Of two pieces with one key and one reader the store keeps the higher `revision`, then the larger.
    """

    format: str
    source_id: str
    key: str
    data: Any
    revision: float = 0
    formerly: tuple[str, str] | None = None  # the format and source id that an older reader gave it
