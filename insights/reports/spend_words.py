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
    Source.OWN: Term("Own output", "The model's earlier output, sent again as input"),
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
    segments.THINKING: "The model's reasoning",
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
