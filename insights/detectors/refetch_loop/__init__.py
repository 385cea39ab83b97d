"""One output fetched again and again, only to see another cut of it.

## Finds
A command or read that succeeds at least three times, with nothing changed but a limit or a trailing filter
(`head`, `tail`, `-n`, `--max-count`, `LIMIT`, `grep`), and reads that keep covering lines already read.

## Costs
All but the largest result. Of a file's pages, those that had been read already.

## Stays silent
For true paging, where each page is new text. For quick searches of one source for different things. For a
short second look at part of a file, or a second pass for its line numbers.
When a change, a person's prompt, a compaction or a pause of 30 seconds
lies between the variants.

## Example
A test suite that takes a minute is run with `| tail -5`, then with `| grep FAIL`, then with
`| grep -A12 Expected`.

## What to do
Run the command once with its output sent to a file, and search that file. Read a source file once, in full or
in pages that do not overlap.
"""

from insights.detectors.base import Detector, Looped, Overlap, Theme
from insights.detectors.refetch_loop.finding import Facts, Thresholds, find
from insights.detectors.refetch_loop.wording import word

DETECTOR = Detector(
    kind="refetch-loop",
    theme=Theme.STUCK,
    version=2,
    rank=40,
    overlap=Overlap.SAME_WASTE,
    doc=__doc__,
    thresholds=Thresholds,
    facts=Facts,
    mentions=lambda facts: (facts.source, facts.first, facts.last),
    word=word,
    find=find,
    looped=lambda facts: Looped((facts.source,), facts.fetches),
)
