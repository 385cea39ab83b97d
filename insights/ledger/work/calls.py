"""Where each model call stands among a run's steps and turns."""

from ingest.trace import Kind
from insights.timeline.notices import is_by_hand
from insights.timeline.timeline import Timeline, remembered


class Calls:
    """A step that names no model call goes with the one before it, and a prompt with the one after."""

    def __init__(self, timeline: Timeline) -> None:
        count = len(timeline.run.calls)
        self.tool_steps: list[list[int]] = [[] for _ in range(count)]
        self.prompts: list[list[int]] = [[] for _ in range(count)]  # those that it was the first to answer
        waiting: list[int] = []
        latest, prompt, tool = 0, Kind.PROMPT, Kind.TOOL
        for index, (step, call) in enumerate(zip(timeline.steps, timeline.call_of, strict=True)):
            if step.kind is prompt:
                waiting.append(index)
            elif call is not None:
                latest = call
                if waiting:
                    self.prompts[call] += waiting
                    waiting = []
            if step.kind is tool and count:
                self.tool_steps[latest].append(index)

        # For each call, the first one since the latest prompt of whoever is in charge.
        self.turn_start: list[int] = []
        for number, prompts in enumerate(self.prompts):
            begins = not number or (prompts and any(is_by_hand(timeline.steps[index]) for index in prompts))
            self.turn_start.append(number if begins else self.turn_start[-1])


@remembered
def calls_of(timeline: Timeline) -> Calls:
    return Calls(timeline)
