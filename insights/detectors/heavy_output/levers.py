"""Offer lower values for the limit that would have cut an insight's results."""

from collections.abc import Iterator

from insights.detectors.fix import Evidence
from insights.detectors.heavy_output.finding import Facts
from insights.detectors.levers import FILE_READS, TOOL_OUTPUT, Lever, limited_tools, output_limits
from insights.replay.history import History

# Tokens, the gentlest first. The first is under the size of a heavy result, so that the limit is a cure.
_SIZES = {
    FILE_READS: (12_000, 10_000, 7500, 5000),  # under the last, an ordinary source file takes several reads
    TOOL_OUTPUT: (5000,),  # it cuts the files that commands print too
}
_OTHER_SIZES = (6000, 5000, 4000, 3000, 2500)  # under the last, a failing test's report is lost


def levers(evidence: Evidence[Facts], history: History) -> Iterator[list[Lever]]:
    facts = evidence.runs[-1][-1].facts
    if (tools := limited_tools(facts.agent).get(facts.group)) is not None:
        sizes = _SIZES.get(facts.group, _OTHER_SIZES)
        offered = (lever for size in sizes for lever in output_limits(facts.agent, size))
        yield [lever for lever in offered if lever.changes.tools == tools]
