"""What the team types. As with real people, the same words seldom come twice."""

from itertools import cycle
from random import Random

_TASKS = [
    "Add pagination to {topic}.",
    "{topic} is slow since last week, can you profile it?",
    "Support asked why {topic} shows a stale {a}.",
    "Let people filter {topic} by {a}.",
    "Tidy up {topic} before we build on it.",
    "There's an off-by-one in the {a} of {topic}.",
    "Write the missing tests for {topic}.",
    "We get duplicates in {topic} after a retry.",
    "Rename {a} to {b} throughout {topic}.",
    "Put the new {topic} behaviour behind a flag.",
    "{topic} breaks around midnight UTC.",
    "Drop the deprecated {a} field from {topic}.",
    "An empty {a} crashes {topic}.",
    "Cache the {a} lookup in {topic}.",
    "Validate {a} before {topic} saves it.",
    "Log why {topic} rejects some {a} values.",
    "Sort {topic} by {a}, newest first.",
    "{topic} rounds the {a} the wrong way.",
    "Split {topic} up, it has grown too big.",
    "Archived records leak into {topic}.",
    "Make the {a} in {topic} configurable.",
    "Address the review comments on {topic}.",
    "Two updates at once lose the {a} in {topic}.",
    "Expose a {a} metric for {topic}.",
    "The {topic} test is flaky in CI.",
    "Export {topic} as CSV.",
    "Keep an audit trail when the {a} of {topic} changes.",
    "{topic} double counts cancelled items.",
    "Upgrade {topic} to the new {a} schema.",
    "Large accounts time out in {topic}.",
    "Accented names come out garbled in {topic}.",
    "Merge the two {a} code paths in {topic}.",
    "Last night's alert points at {topic}.",
    "Allow more than one {a} in {topic}.",
    "Leap days confuse {topic}.",
    "Finish the {a} work that's stubbed out in {topic}.",
    "Hide the internal {a} from {topic}.",
    "Finance says the {a} in {topic} doesn't add up.",
]
_DETAILS = [
    "Start from {path}.",
    "Ticket {n} has an example with a negative {b}.",
    "I suspect {part}, but I haven't checked.",
    "Leave the {b} handling alone.",
    "It matters most when {b} is over {n}.",
    "Copy what {other} does.",
    "{other} depends on this, so keep its {b} working.",
    "Small diff please, we ship {other} tomorrow.",
    "QA raised it {n} days ago.",
    "The old {b} must still load.",
    "See how {part} treats {b}.",
    "No new dependencies.",
    "Tell me if {other} is affected.",
    "We tried once and reverted it.",
    "Our biggest customer is waiting.",
    "Add a test first.",
    "The migration can come later.",
]
_REMARKS = [
    "what if {a} is missing?",
    "{other} needs that too",
    "move the {b} part to {path}",
    "test a zero {a} as well",
    "review says {b} is confusing",
    "no, keep {a} optional",
    "hm, {n} seems high for {b}",
    "can that be one query?",
    "inline the helper, it's only used once",
    "please don't swallow that exception",
    "update the docstring to match",
    "why did {part} have to change?",
    "the comment above {a} is out of date now",
    "use the existing fixture rather than a mock",
    "make {b} a constant",
    "does this work with an empty list?",
    "revert the formatting changes in {other}",
    "return early instead of nesting",
    "that error message should name the {a}",
    "remove the debug logging",
    "check the boundary at exactly {n}",
    "I'd rather not change the public signature",
    "there's a typo in the new test's name",
    "handle time zones properly here",
    "is the index on {a} still used?",
    "delete the dead branch while you're there",
    "the types are too loose, narrow {b}",
    "default it to off",
]
_ASSENT = ["yes, go ahead", "yes", "ok, do it", "continue", "sounds good", "yes please", "go on"]


class Prompts:
    """Those of one repository."""

    def __init__(self, chance: Random) -> None:
        self.chance = chance
        self.tasks = cycle(chance.sample(_TASKS, len(_TASKS)))
        self.details = cycle(chance.sample(_DETAILS, len(_DETAILS)))
        self.remarks = chance.sample(_REMARKS * 2, 2 * len(_REMARKS))

    def task(self) -> str:
        return f"{next(self.tasks)} {next(self.details)}"

    def follow_up(self) -> str:
        return (
            self.remarks.pop() if self.remarks and self.chance.random() < 0.5 else self.chance.choice(_ASSENT)
        )
