"""Runs that start far larger than they need to, so that every model call pays for the difference.

## Finds
Three or more runs of one agent whose prefix (system prompt, tools and instructions) is 30% and 8,000 tokens
above that of the project's lighter runs, whether those are other people's or earlier ones. Also runs that
start 75% above a plain install of the agent. It names the parts that the logs show, and counts people by
their home folders without naming them.

## Costs
Nothing is charged, since the tools and instructions may be wanted. The insight has a saving instead. Its high
figure takes the whole difference out of the main conversations. Its low figure assumes that half can go where
others in the project work without it, and otherwise a quarter.

## Stays silent
For subagents, resumed runs, forks, and runs that open with a long prompt, whose prefix cannot be compared.
For a size that fewer than three runs share, and for runs so short that the difference hardly adds up. Models
that count tokens differently are not compared with each other. Nothing as small as a plain install is heavy.

## Example
Two people start each run at 24,000 tokens. Three others have MCP servers that they never call, and start at
45,000.

## What to do
See what a new conversation holds, with `/context` in Claude Code. Turn off the MCP servers, plugins and
skills that the project does not need, and move rarely needed instructions to files that are read on demand.
"""

from insights.detectors.base import CrossRun, Detector, Theme
from insights.detectors.heavy_prefix.finding import Facts, Thresholds, compare
from insights.detectors.heavy_prefix.starts import Start, extract
from insights.detectors.heavy_prefix.wording import word

DETECTOR = Detector(
    kind="heavy-prefix",
    theme=Theme.OVERHEAD,
    version=2,
    rank=180,
    doc=__doc__,
    thresholds=Thresholds,
    facts=Facts,
    word=word,
    across=CrossRun(Start, extract, compare, textless=True),
)
