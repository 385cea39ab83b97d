"""Eight weeks of a small team's runs. The same day gives the same history."""

from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from itertools import count
from pathlib import Path
from random import Random
from typing import NamedTuple

from insights.demo import habits
from insights.demo.logs import ClaudeCodeLog, CodexLog, Log
from insights.demo.prompts import Prompts
from insights.demo.repositories import BILLING, DISPATCH, STOREFRONT, WAREHOUSE, Repository
from insights.demo.work import Work

SEED = 5
WORKING_DAYS = 40
# In working days before today.
POLLING_FIXED, BUILD_FIXED, BUILD_CAME_BACK = 25, 27, 14

_RUNS_A_DAY = {BILLING.name: 2.3, STOREFRONT.name: 2.3, DISPATCH.name: 1.6, WAREHOUSE.name: 1.1}
_BREAKS = 0.25  # the share of follow-ups in the storefront that come after one
_MODELS: list[tuple[type[Log], str]] = [
    *[(ClaudeCodeLog, "claude-opus-4-5")] * 5,
    *[(ClaudeCodeLog, "claude-sonnet-4-5")] * 2,
    *[(CodexLog, "gpt-5.2-codex")] * 3,
]


class _Habit(NamedTuple):
    repository: Repository
    act: Callable[[Work], None]
    share: float  # of the repository's runs
    last: bool = False  # it comes as the work ends
    absent: range = range(0)  # the days on which it was mended


_HABITS = [
    _Habit(BILLING, habits.miss_the_virtual_environment, 0.6),
    _Habit(STOREFRONT, habits.print_the_whole_build, 0.85, absent=range(BUILD_CAME_BACK, BUILD_FIXED + 1)),
    _Habit(STOREFRONT, habits.commit_unformatted, 0.25, last=True),
    _Habit(BILLING, habits.poll_the_pipeline, 0.6, last=True, absent=range(POLLING_FIXED + 1)),
    _Habit(DISPATCH, habits.rerun_to_see_more, 0.45),
    _Habit(DISPATCH, habits.retry_an_expired_login, 0.35),
    _Habit(WAREHOUSE, habits.guess_the_lint_target, 0.5),
    _Habit(WAREHOUSE, habits.go_round_in_circles, 0.3),
]


def working_day(today: datetime, ago: int) -> datetime:
    """Its midnight. Day 0 is the last one that is over."""
    midnight = today.replace(hour=0, minute=0, second=0, microsecond=0)
    days = (midnight - timedelta(days=back) for back in count(1))
    return next(day for number, day in enumerate(d for d in days if d.weekday() < 5) if number == ago)


def write_history(folder: Path, today: datetime) -> None:
    for log in _runs(Random(SEED), today):
        for path, content in log.files():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(content)


def _runs(chance: Random, today: datetime) -> Iterator[Log]:
    prompts = {name: Prompts(chance) for name in _RUNS_A_DAY}
    numbers = {name: count(101) for name in _RUNS_A_DAY}  # of pull requests
    for ago in reversed(range(WORKING_DAYS)):
        midnight = working_day(today, ago).timestamp()
        for repository in (BILLING, STOREFRONT, DISPATCH, WAREHOUSE):
            for _ in range(int(_RUNS_A_DAY[repository.name] + chance.random())):
                work = _start(chance, repository, midnight)
                _ordinary(work, prompts[repository.name], ago, numbers[repository.name])
                yield work.log
        if ago % 4 == 1:
            work = _start(chance, BILLING, midnight, branch="main")
            habits.cut_a_release(work, 20 + (WORKING_DAYS - ago) // 4)
            yield work.log
        if ago % 5 == 3:
            work = _start(chance, DISPATCH, midnight, model=(ClaudeCodeLog, "claude-opus-4-6"))
            habits.take_on_a_large_task(work, prompts[DISPATCH.name])
            yield work.log
        if ago % 7 == 2:
            work = _start(chance, WAREHOUSE, midnight, branch="main")
            habits.explain_the_backfill(work)
            yield work.log


def _start(
    chance: Random,
    repository: Repository,
    midnight: float,
    branch: str = "",
    model: tuple[type[Log], str] | None = None,
) -> Work:
    topic = chance.choice(repository.topics)
    branch = branch or chance.choice(["main", f"fix/{topic}", f"feature/{topic}", f"feature/{topic}"])
    kind, name = model or chance.choice(_MODELS)
    return Work(kind(chance, repository, branch, name, midnight + chance.uniform(8.5, 17) * 3600), topic)


def _ordinary(work: Work, prompts: Prompts, ago: int, numbers: Iterator[int]) -> None:
    chance = work.chance
    shown = [
        habit
        for habit in _HABITS
        if habit.repository is work.log.repository
        and ago not in habit.absent
        and chance.random() < habit.share
    ]
    work.begin(prompts)
    for turn in range(chance.choice([1, 2, 2, 3, 3, 4, 6])):
        if turn:
            work.answer()
            on_a_break = chance.random() < _BREAKS and work.log.repository is STOREFRONT
            work.follow_up(
                prompts, after=chance.uniform(600, 3000) if on_a_break else chance.uniform(20, 220)
            )
        work.edit()
        for habit in shown:
            if not turn and not habit.last:
                habit.act(work)
        work.test()
    for habit in shown:
        if habit.last:
            habit.act(work)
    if work.log.branch.startswith("feature/"):
        work.open_pull_request(next(numbers))
    work.answer()
