"""Our words for where the money went, each with its meaning, the same in pages and the terminal."""

from typing import NamedTuple

from insights.ledger import segments
from insights.ledger.profile import Payment
from insights.ledger.segments import Source
from insights.text.phrases import code


class Term(NamedTuple):
    label: str
    meaning: str = ""


# In the order of a context, from the bottom up. The stylesheet colours each with `.source-prefix` and so on.
SOURCES: dict[str, Term] = {
    Source.PREFIX: Term("Prefix", "System prompt, tools and instruction files, sent with every call"),
    Source.SUMMARY: Term("Summaries", "What a compaction kept of the conversation"),
    Source.PROMPT: Term("Prompts", "What people asked, or a parent agent"),
    Source.INJECTED: Term("Injected", "Skills, reminders and hook output that the agent added"),
    Source.OWN: Term("Earlier output", "What the model wrote before, sent again as input"),
    Source.RESULT: Term("Tool results", "What tools returned, sent again with every later call"),
    Source.UNLOGGED: Term("Unlogged", "Billed input that nothing in the log explains"),
    Source.OUTPUT: Term("Output", "What the model wrote: thinking, replies and tool calls"),
}
PAYMENTS: dict[str, Term] = {
    Payment.FIRST: Term("First", "New input, the first time that it was sent"),
    Payment.CARRIED: Term("Carried", "Earlier input, sent again with each later call"),
    Payment.REBUILT: Term("Rebuilt", "Earlier input, paid for in full again since the cache had lost it"),
    Payment.OUTPUT: Term("Output", "What the model wrote"),
    Payment.FEE: Term("Fees", "What is not tokens, such as web searches"),
}
_PARTS = {
    segments.UNNAMED_PREFIX: "The system prompt, the tools' definitions, and any file that no log names",
    segments.THINKING: "The model's reasoning, and other output that the log does not show",
    segments.REPLIES: "What the model said to the person",
    segments.NOTICES: "Messages that the agent or a hook wrote in place of a person",
    segments.HISTORY: "An earlier conversation that a resumed run or a fork brought along",
    segments.SIDE_CALLS: "Calls beside the conversation, such as for a title or a summary",
    segments.FEES: PAYMENTS[Payment.FEE].meaning,
    segments.AFTER_COMPACTION: "What the agent put back after a compaction",
}
_UNNAMED_PARTS: dict[str, Term] = {
    Source.UNLOGGED: Term("between calls", "The context grew by more than the logged text can have been"),
    Source.RESULT: Term("unnamed tool", "The log does not name the tool"),
}


class KeyWords(NamedTuple):
    """A key that spend is split by."""

    label: str
    meaning: str
    rest: Term  # its row with no key


UNPLACED = Term("Not profiled yet", "Runs that are still being analysed")
_AND_AFTER = "with every later call that sent it again"
_ALL_ELSE = "The prefix, prompts, the model's output, and the results of other tools"
KEYS = {
    "source": KeyWords(
        "Source", "Each model call pays for all that is in its context, and for its output", UNPLACED
    ),
    "payment": KeyWords("Payment", "How each token was paid for", UNPLACED),
    "tool": KeyWords(
        "Tool",
        f"What each tool's output cost, {_AND_AFTER}",
        Term("Not a tool's result", "The prefix, prompts, the model's output, and the other sources"),
    ),
    "command": KeyWords(
        "Command",
        f"What each shell command's output cost, {_AND_AFTER}",
        Term("Not from a command", _ALL_ELSE),
    ),
    "file": KeyWords(
        "File",
        f"What the result of reading or editing each file cost, {_AND_AFTER}",
        Term("Not from a file", _ALL_ELSE),
    ),
    "mcp-server": KeyWords(
        "MCP server",
        f"What each server's output cost, {_AND_AFTER}",
        Term("Not from an MCP server", _ALL_ELSE),
    ),
    "skill": KeyWords(
        "Skill",
        "The model calls made while each skill was in use",
        Term("No skill", "Calls with no skill in use"),
    ),
    "subagent": KeyWords(
        "Subagent",
        "The model calls of each type of subagent",
        Term("No subagent", "The main agent's own calls"),
    ),
    "model": KeyWords("Model", "The calls to each model", Term("No model", "The log does not name one")),
    "branch": KeyWords(
        "Branch",
        "The model calls made on each branch",
        Term("No branch", "The log names none for these calls"),
    ),
    "pull-request": KeyWords(
        "Pull request",
        "The model calls that worked on each pull request",
        Term("No pull request", "Work that the logs tie to none"),
    ),
    "project": KeyWords("Project", "The runs of each project", UNPLACED),
    "agent": KeyWords("Agent", "The runs of each agent", UNPLACED),
    "person": KeyWords(
        "Person",
        "The runs that each person sent",
        Term("No person", "Runs from an import or a watched folder"),
    ),
    "day": KeyWords("Day", "The model calls of each day", Term("No date", "Runs whose logs have no times")),
}
OF_A_RESULT = f"What its results cost, {_AND_AFTER}"
JOINED = "A name with && is several commands in one call, whose output cannot be told apart."
IN_TOKENS = "No model call here has a price above zero, so this is in tokens."
ESTIMATED = "~ marks a figure that is partly an estimate, since some logs do not give each call's usage."
RESENT = "A token counts each time that it is sent."


def part_of(source: str, part: str) -> Term:
    """Word a part of a source: a tool, a file of instructions, or one of the ledger's own."""
    if not part:
        return _UNNAMED_PARTS.get(source, Term("the rest", "The log does not say what it was"))
    if source != Source.RESULT and part in _PARTS:
        return Term(part, _PARTS[part])
    if source in (Source.OWN, Source.OUTPUT):
        return Term(f"{part} calls", "The arguments that the model wrote for this tool")
    return Term(part)


def place_in_words(source: str, name: str = "") -> str:
    """Name a place in a sentence: a source, or the results of a command or tool, as in "results of `rg`"."""
    return f"results of {code(name)}" if name and source == Source.RESULT else SOURCES[source].label.lower()


def row_of(by: str, key: str | None) -> Term:
    """Word a row of the spend by this key."""
    if key is None:
        return KEYS[by].rest
    return {"source": SOURCES, "payment": PAYMENTS}.get(by, {}).get(key) or Term(key)
