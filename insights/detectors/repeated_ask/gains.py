"""Decide what a team has to gain from changing how it asks for a chore."""

from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

from insights.detectors.repeated_ask.chores import Chore, chores_in
from insights.detectors.repeated_ask.recipes import Recipe, recipe_of
from insights.detectors.repeated_ask.team_skills import Skill, Used, skills_for
from insights.detectors.repeated_ask.turns import Turn

_OFTEN = 0.2  # the share of an ask's turns from which another chore belongs with it
# A fresh context is worth its trouble if the middle of its range is this much, and this part of the cost.
_FRESH_USD, _FRESH_SHARE = 1, 0.1


class Gain(Struct, frozen=True, omit_defaults=True):
    fresh: bool = False  # the chore is cheaper without the conversation
    recipe: Recipe | None = None
    skills: tuple[Skill, ...] = ()
    companions: tuple[str, ...] = ()  # chores that are often asked for with it

    @property
    def unshared(self) -> Skill | None:
        return next((skill for skill in self.skills if skill.unshared), None)

    def saving_in(self, turn: Turn) -> tuple[float, float] | None:
        """Give a turn's low and high saving. What sharing a skill saves, no bill can tell."""
        if self.fresh:
            return turn.carried.low_usd, turn.carried.high_usd
        if self.unshared:
            return None
        return 0, turn.post.search_usd if self.recipe and turn.post else 0


def gain_of(chore: Chore, asked: Sequence[tuple[int, Turn]], skills: Sequence[Used], min_runs: int) -> Gain:
    """Weigh a chore's turns, given with their runs, beside the `skills` of each of the project's runs."""
    turns = [turn for _, turn in asked]
    beside = Counter(each for turn in turns for each in chores_in(turn.text) if each is not chore)
    companions = [each for each, count in beside.items() if count >= _OFTEN * len(turns) and each.steps]
    middle = sum(turn.carried.low_usd + turn.carried.high_usd for turn in turns) / 2
    least = max(_FRESH_USD, _FRESH_SHARE * sum(turn.carried.usd for turn in turns))
    posts = {run: turn.post for run, turn in asked if turn.post}
    return Gain(
        fresh=bool(chore.steps) and middle >= least,
        recipe=recipe_of(list(posts.values()), min_runs) if chore.posts else None,
        skills=skills_for([chore, *companions], {turn.skill for turn in turns}, skills),
        companions=tuple(each.name for each in companions),
    )
