"""One run of a script in code mode, which Codex calls a cell, as steps.

Each call gets a step, where the script says which calls it makes and its output says which result is whose.
Any other script is one step, which keeps the script and is named for the tool that it mainly calls.
"""

import re

from ingest.actions.code_mode import Call, read_script
from ingest.actions.shell import joined_shape
from ingest.actions.vocabulary import INNER_CALLS
from ingest.formats.codex.endings import Ending
from ingest.formats.codex.printed import TRUNCATED, Printed
from ingest.formats.codex.results import SHELLS, outcome_in
from ingest.formats.codex.sessions import Sessions, add_cause, work_of
from ingest.formats.shared.envelopes import Result, from_value
from ingest.formats.shared.values import dig
from ingest.trace import Kind, Outcome, Step

_ERROR = "Script error:\n"
_OWN_ERROR = re.compile(r"\w*Error\b")  # JavaScript's, as against a tool's
_BESIDE_THE_WORK = ("update_plan", "sleep")


class Cell:
    def __init__(self, step: Step, source: str, sessions: Sessions) -> None:
        self.steps = [step]
        self._source, self._sessions = source, sessions
        self._script = read_script(source)
        self._calls = self._script.calls
        self._printed = Printed(self._script)
        self._told: dict[int, Result] = {}  # by events, of each call
        self._unforeseen: list[Ending] = []  # calls that the script's text does not tell
        self._seen = [Result()]  # what the output has shown so far, of each step
        self._is_split = False
        self._lay_out(split=self._script.is_plain and len(self._calls) == 1)

    @property
    def work(self) -> str:
        """Name what a `wait` for this cell waits for."""
        names = (work_of(step) for step in self.steps if step.tool not in (*_BESIDE_THE_WORK, "exec"))
        return joined_shape(list(filter(None, names)))

    def ended(self, ending: Ending) -> bool:
        """Give an event to the call that it repeats, if there is one."""
        command = dig(ending.arguments, "cmd")
        for number, call in self._untold(ending):
            same = call.fields.get("cmd", call.fields.get("command")) == command if command else False
            if same or ending.arguments in (None, call.arguments):
                self._told[number] = ending.result
                return True
        return False

    def learn(self, ending: Ending) -> None:
        """Take from an event the arguments that were worked out only as the script ran."""
        open_calls = [(number, call) for number, call in self._untold(ending) if not call.exact]
        in_order = len(open_calls) == 1 or not self._script.concurrent
        if open_calls and in_order and open_calls[0][1].certain and isinstance(ending.arguments, dict):
            number, call = open_calls[0]
            call.arguments, call.exact = call.fields | ending.arguments, True
            self._told[number] = ending.result
        elif not self._script.is_plain:
            self._unforeseen.append(ending)

    def _untold(self, ending: Ending) -> list[tuple[int, Call]]:
        tools = SHELLS if ending.tool in SHELLS else (ending.tool,)
        return [(n, call) for n, call in enumerate(self._calls) if call.tool in tools and n not in self._told]

    def answer(self, blocks: list[str], state: str | None, is_first: bool) -> str:
        """Read one instalment of output, and give its text. `state` is None while the script runs on."""
        error = ""
        if state == "failed" and blocks:
            before, found, error = blocks[-1].rpartition(_ERROR)
            blocks = [*blocks[:-1], before] if found and before else blocks[:-1]
        if blocks and blocks[0].startswith(TRUNCATED):
            blocks = ["".join(blocks)]  # a notice of the cut can stand as a block in the middle of a value
        culprit = self._culprit(error) if state == "failed" else None
        apart = self._printed.results(blocks, is_last=state == "completed")
        if is_first:
            is_clear = apart is not None and (state != "failed" or culprit is not None)
            self._lay_out(split=self._script.is_plain and bool(self._calls) and is_clear)
        together = Result()
        for result in map(from_value, blocks) if apart is None else apart.values():
            together.add(result)
        if not self._is_split:
            apart, culprit = {0: together}, 0
        for number, result in (apart or {}).items():
            self._seen[number].add(result)
        if state == "failed":
            culprit = len(self.steps) - 1 if culprit is None else culprit
            declined = outcome_in(error) is Outcome.DECLINED
            self._seen[culprit].add(Result([error], outcome=Outcome.DECLINED if declined else Outcome.ERROR))
        if is_first:
            for step, result in zip(self.steps, self._seen, strict=True):
                step.result, result.texts = result.text, result.texts if state else []
        if state:
            self._settle(state, culprit, is_first)
        return together.add(Result([error])).text

    def _culprit(self, error: str) -> int | None:
        """Find the call whose failure ended the script."""
        if len(self._calls) == 1:
            return None if _OWN_ERROR.match(error) else 0
        named = [number for number, call in enumerate(self._calls) if error.startswith(f"{call.tool} ")]
        return named[0] if len(named) == 1 else None

    def _lay_out(self, split: bool) -> None:
        first = self.steps[0]
        self._is_split = split
        if not split:
            tools = [call.tool for call in self._calls] + [ending.tool for ending in self._unforeseen]
            first.tool = min(tools, key=_rank, default="exec")
            self._keep_script()
            return
        self.steps += [
            Step(f"{first.key}:{n}", Kind.TOOL, first.at, first.call) for n in range(1, len(self._calls))
        ]
        self._seen = [Result() for _ in self.steps]
        for step, call in zip(self.steps, self._calls, strict=True):
            step.tool, step.arguments = call.tool, call.arguments
            self._sessions.name_polled(step)

    def _keep_script(self) -> None:
        calls = [{"tool": ending.tool, "arguments": ending.arguments} for ending in self._unforeseen]
        self.steps[0].arguments = {"input": self._source, INNER_CALLS: calls}

    def _settle(self, state: str, culprit: int | None, is_first: bool) -> None:
        if not self._is_split:
            self._keep_script()
        for number, (step, seen) in enumerate(zip(self.steps, self._seen, strict=True)):
            told = self._told.get(number) if self._is_split else self._told_of_all(seen)
            result = Result().add(seen).add(told or Result())
            if len(self.steps) > 1 and is_first:
                step.seconds = result.seconds
            was_cut_off = state == "terminated" or (state == "failed" and number > (culprit or 0))
            may_have_run = state == "failed" and self._script.concurrent and number != culprit
            if told or seen.exit_codes or seen.session or not (was_cut_off or may_have_run):
                self._sessions.settle(step, result)
            elif not may_have_run:
                step.outcome = Outcome.DECLINED
            if step.outcome is Outcome.ERROR and not is_first:
                add_cause(step, seen.text)

    def _told_of_all(self, seen: Result) -> Result | None:
        """Join what events told of a script that is one step. It passed only if each command is known to."""
        results = [*self._told.values(), *(ending.result for ending in self._unforeseen)]
        joined = Result()
        for result in results:
            joined.add(result)
        commands = sum(call.tool in SHELLS for call in self._calls)
        for each in (joined, seen):
            if len(each.exit_codes) < commands and not each.exit_code and each.outcome is not Outcome.ERROR:
                each.exit_codes, each.outcome = [], Outcome.UNKNOWN
        return joined if results else None

    def share_time(self, seconds: float | None) -> None:
        """Give the script's time to its step, or to the only one that can have taken long."""
        slow = [step for step in self.steps if step.tool != "update_plan"]
        if len(self.steps) == 1 or len(slow) == 1:
            (slow or self.steps)[0].seconds = seconds


def _rank(tool: str) -> int:
    """Order tools by how well they name a script that calls several."""
    return 0 if tool in SHELLS else 2 if tool in _BESIDE_THE_WORK else 1
