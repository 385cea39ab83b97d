"""Context that was in the prompt cache, and was then paid for in full again.

## Finds
A model call that carries on a conversation but does not read it from the cache. A project has one insight
for each cause:

- A pause longer than the cache lives: five minutes or an hour at Anthropic, as the usage says, 30 minutes at
  OpenAI, and five minutes elsewhere. Before gpt-5.6 the cache may last a day, so within a day a logged
  change is named instead.
- A change of model, of effort, of speed or service tier, or of the agent's version.
- A change of the tools, of the system prompt or of earlier input, where the log says so.
- In Claude Code 2.1.29 to 2.1.49, a thinking setting that differs between prompts, as it does around slash
  commands and skills. This is a correlation, not a stated cause.
- Caching that is off, or no cause that the log shows.

## Costs
The price paid for those tokens, less their price as a cache read. The saving leaves out lapses of the
five-minute cache as far as the latest runs have the hour. A miss with no known cause has no saving.

## Stays silent
At a run's start, after a compaction or a rewind, and when the context shrank. For side calls to another
model, estimated usage, sources with no cache figures and models with no cache price. For stray misses at a
provider that caches by itself, which no setting prevents, and misses before anything was cached. For the
ordinary lapse of a modest context, which is little money and a small part of its run, and for a lone miss
after an interruption. For calls beside the conversation, such as a summary or a warming of the cache; a
pause is counted from the last warming.

## Example
A conversation of 100,000 tokens rests for 50 minutes. Its five-minute cache expires, and the next call
writes all of it again, at over twelve times the price of reading it.

## What to do
After a break, start afresh instead of resuming a long conversation. From 2.1.290, Claude Code compacts an
idle one by itself (`idleCompaction`). Choose the model, effort, speed and MCP servers before a task begins.
Editing `CLAUDE.md` or changing the permission mode keeps the cache, unless the mode changes the model, as
under `opusplan`. Where the log shows no cause, check for an MCP server that reconnects, and for a gateway.
"""

from insights.detectors.base import Detector, Theme
from insights.detectors.cache_rebuild.finding import Facts, Thresholds, find
from insights.detectors.cache_rebuild.wording import word

DETECTOR = Detector(
    kind="cache-rebuild",
    theme=Theme.OVERHEAD,
    version=6,
    rank=110,
    doc=__doc__,
    thresholds=Thresholds,
    facts=Facts,
    word=word,
    find=find,
    uses_prices=True,
)
