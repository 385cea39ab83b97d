"""What to say of each change in a request that costs the cache."""

from typing import NamedTuple

from insights.detectors.cache_rebuild.rebuilds import Cause


class Account(NamedTuple):
    what: str  # completes "a change of"
    title: str
    why: str
    advice: str


CHANGES = {
    Cause.SWITCH: Account(
        "model",
        "Changing model in mid-conversation pays for the context again",
        "Each model has a cache of its own.",
        "Choose the model before a task begins. To change it later, compact first, or give the other "
        "model a new conversation or a subagent with only what it needs.",
    ),
    Cause.UPGRADE: Account(
        "the agent's version",
        "Resuming a conversation after an upgrade pays for the context again",
        "Another version of the agent carried on, and each has its own system prompt and tools.",
        "Finish or compact a long conversation before you restart the agent in a new version.",
    ),
    Cause.TOOLS: Account(
        "the tools",
        "A change of tools in mid-conversation pays for the context again",
        "The log says that the tools had changed. Their definitions come first in the prompt, so nothing "
        "after them can be read from the cache.",
        "Turn MCP servers and plugins on or off before a conversation, and mend or remove a server that "
        "drops and reconnects. Where the agent has tool search, leave it on: it keeps a server's tools out "
        "of the start of the prompt.",
    ),
    Cause.SPEED: Account(
        "speed",
        "Changing speed in mid-conversation pays for the context again",
        "Fast mode or the service tier had just been switched.",
        "Choose fast mode or the service tier before the first prompt, or just after a compaction.",
    ),
    Cause.EFFORT: Account(
        "effort",
        "Changing effort in mid-conversation pays for the context again",
        "The reasoning effort had just been changed, and a prompt is cached for one effort.",
        "Choose the effort before a task begins. For a step that needs another, compact first, or use a "
        "new conversation or a subagent.",
    ),
    Cause.SYSTEM: Account(
        "the system prompt",
        "A change of the system prompt in mid-conversation pays for the context again",
        "The log says that the system prompt had changed, though not which part of it.",
        "Keep a long conversation's output style and MCP servers as they are, and resume it with the options "
        "that it began with, such as `--append-system-prompt`; or compact first. If a script or a gateway "
        "adds to the system prompt, keep dates and other changing text out of it.",
    ),
    Cause.MESSAGES: Account(
        "earlier input",
        "A change to earlier messages pays for the context again",
        "The log says that input which had been sent before was different, as it is when the agent drops "
        "old images. All that follows the first difference is paid for again.",
        "If these conversations hold many screenshots, have a subagent look at them, or compact once they "
        "have served. Otherwise check that no gateway rewrites the messages.",
    ),
    Cause.THINKING: Account(
        "the thinking setting",
        "Claude Code 2.1.29 to 2.1.49 often loses the prompt cache around slash commands and skills",
        "Each time, the thinking setting differed from that of the prompt before: these versions log one "
        "for a typed prompt, and none for a slash command, a skill or an approved plan. Misses are far more "
        "common after such a difference. That is a correlation; the log states no cause.",
        "In the older versions, use slash commands and skills early in a conversation, or compact first.",
    ),
}
