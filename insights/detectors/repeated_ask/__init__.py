"""People ask for much the same thing in run after run.

## Finds
A request that a person typed in at least three of a project's runs, in much the same words. MinHash finds
likely matches, and a group forms only while its requests are alike on average, so a chain of near matches
does not become one group. Install the `embeddings` extra and set `WHEELSPIN_EMBEDDING_MODEL` (for example to
`sentence-transformers/all-MiniLM-L6-v2`) to group by meaning instead. After an error, or a batch that needs
more than 20 seconds, grouping falls back to MinHash and the insight says so.

Six common chores are known by their English key words, so that each is one insight however it is put:
addressing review feedback, resolving merge conflicts, fixing failing checks, reviewing a branch, and looking
into an issue or discussion, or replying to one.

A task that was run again as a trial is listed as a **rerun**. It is experimental, so it stays out of the
inbox and the digest, and has no fix. A group is one if at least half of its requests:

- are in a benchmark's runs, which have a grade or a training batch, or an exit status and no working folder;
- tell the agent what to reply; or
- open their runs in the very same words, and those runs have an exit status, or have no working folder, or
  give a long task within one day, or try several agents, each in a folder of its own.

## Costs
Nothing is counted as waste, since the work may have been needed. The insight shows what those turns cost.

A chore's turns also pay for the conversation before them, with every call. Review feedback, conflicts, checks
and reviews start from a branch or a pull request, so the insight's **saving** is what a subagent without that
conversation would have saved:

| | Low | High |
|---|---|---|
| The subagent's prefix, and what it reads again | As after a dear compaction | As after a cheap one |
| Further calls with the whole conversation | Three; its cache may expire | One |
| Requests that reach the skill | Half | All |

That is offered if the middle of the range is $1 or more, and a tenth of the turns' cost. It is never in the
plan, since compacting earlier saves some of the same tokens. Where agents keep looking up how to post a
reply with `gh`, the saving is at most those calls. A chore with nothing to gain, or a
task of up to six words, is listed as small.

## Stays silent
- On what an agent or its harness wrote: markers, reminders, and the tasks of subagents.
- On slash commands and requests that name a skill, and on an ask that one skill nearly always answers,
  unless a fresh context would pay.
- On a bare "commit and push" or "open a draft PR", which no skill would shorten.
- On assent and follow-ups that name nothing, such as "yes, do it" or "try again".
- On an answer to the agent's own question, such as a name or a choice among options.
- On a later remark that is no question and leads to no tool call, such as a report or a farewell, and
  on a report that ends in "What next?".
- On a prompt that spells out its own reply, such as "Reply with the word ok".
- On a request that says little beside what a publisher has redacted. Images are not compared,
  nor is output that was pasted from a terminal.
- On different tasks inside one long template. The template is set aside and the tasks are compared.
- On a request repeated within one run, or copied into a fork.

## Example
Four runs open with some form of "How do I reset the staging database to last night's backup?", and the
agent works out the answer each time.

## What to do
Write the answer to a question in the project's instructions file. Save a task as a skill or a command.
Give a chore that comes late in long conversations a fresh context. If someone has a skill for it in their
home folder, commit that.
"""

from insights.detectors.base import CrossRun, Detector, Theme
from insights.detectors.repeated_ask.finding import Facts, Signal, Thresholds, compare, extract
from insights.detectors.repeated_ask.wording import word

DETECTOR = Detector(
    kind="repeated-ask",
    theme=Theme.ROUTINE,
    version=5,
    rank=100,
    doc=__doc__,
    thresholds=Thresholds,
    facts=Facts,
    mentions=lambda facts: (facts.text, facts.chore),
    word=word,
    across=CrossRun(Signal, extract, compare, variables=("WHEELSPIN_EMBEDDING_MODEL",)),
    uses_prices=True,
)
