"""Tell one task that was run again as a trial from a request that people keep making."""

import re
from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct
from xxhash import xxh3_64_intdigest

from ingest.lazy import lazy
from ingest.trace import Run
from insights.detectors.repeated_ask.turns import Turn

TASK_CHARACTERS = 400  # nobody types so much twice in the same words
SENTENCE_WORDS = 8  # fewer come out the same by chance
SITTING_SECONDS = 24 * 3600  # trials follow each other closely, and a standing request comes back for weeks
_DICTATION = lazy(
    r"\b(?:reply|respond|answer) (?:with )?(?:exactly|the exact|only|just|['\"“]|\S+ only\b)", re.I
)


class Setting(Struct, frozen=True, omit_defaults=True):
    """How a run came about."""

    agent: str = ""
    folder: int | None = None  # hashed
    graded: bool = False  # or part of a batch of rollouts
    has_status: bool = False  # its harness said how it ended

    @property
    def is_benchmark(self) -> bool:
        return self.graded or (self.has_status and self.folder is None)


def setting_of(run: Run) -> Setting:
    return Setting(
        run.agent,
        xxh3_64_intdigest(run.cwd.encode(errors="replace")) if run.cwd else None,
        graded=run.passed is not None or run.batch is not None,
        has_status=run.exit_status not in (None, "error"),  # a service's trace may end in an error too
    )


def are_reruns(asked: Sequence[tuple[Setting, Turn]]) -> bool:
    """Whether at least half of the turns of one ask were trials."""
    settings = [setting for setting, _ in asked]
    if any(each.is_benchmark for each in settings) and all(each.folder is None for each in settings):
        return True  # a benchmark does not grade every run
    copies = defaultdict(list)
    for setting, turn in asked:
        copies[turn.text].append((setting, turn))
    trials = sum(
        len(same) if _are_copies_on_trial(same) else sum(_is_trial(*each) for each in same)
        for same in copies.values()
    )
    return 2 * trials >= len(asked)


def _is_trial(setting: Setting, turn: Turn) -> bool:
    """Whether a benchmark ran it, or it tests the agent by saying what to reply."""
    return setting.is_benchmark or bool(_DICTATION.search(turn.text[:TASK_CHARACTERS]))


def _are_copies_on_trial(same: Sequence[tuple[Setting, Turn]]) -> bool:
    """Whether runs that open with the very same words were started to see what comes of them."""
    settings, turns = [setting for setting, _ in same], [turn for _, turn in same]
    if len(same) < 2 or not all(turn.opens for turn in turns):
        return False
    text, folders = turns[0].text, {setting.folder for setting in settings}
    times = [turn.at or 0 for turn in turns]
    in_one_sitting = len(text) >= TASK_CHARACTERS and max(times) - min(times) < SITTING_SECONDS
    is_sentence = len(text.split()) >= SENTENCE_WORDS
    compares_agents = is_sentence and len(folders) == len(same) and len({each.agent for each in settings}) > 1
    scripted = folders == {None} or (is_sentence and any(setting.has_status for setting in settings))
    return in_one_sitting or compares_agents or scripted
