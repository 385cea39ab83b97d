"""A replay and the plan in a terminal."""

from collections.abc import Iterable

from insights.cli.output import say, say_wrapped
from insights.queries.filters import Filter
from insights.queries.plans import WholePlan
from insights.queries.what_if import WhatIf
from insights.reports.savings import CURVE_TITLES, NO_PLAN, in_dollars, verdict_on
from insights.text.amounts import money
from insights.text.days import period_in_words


def show_what_if(answer: WhatIf, chosen: Filter) -> None:
    if not answer["spend_usd"]:
        say("No run here has a price. Add runs with `wheelspin import PATH`, or widen the period.")
        return
    scope = filter(None, [period_in_words(chosen.since, chosen.until), chosen.project, chosen.agent])
    say_wrapped(f"{verdict_on(answer['saving'], answer['spend_usd'])}. {', '.join(scope)}.", bold=True)
    if curve := answer.get("curve"):
        say(f"\n{CURVE_TITLES[curve['change']]}:")
        for point in curve["points"]:
            say(f"{point['tokens']:>11,} tokens  {in_dollars(point['saving'])}")
    _show_assumptions(answer["assumptions"])


def show_plan(plan: WholePlan, in_repository: bool) -> None:
    if not plan["changes"]:
        looked = f"It looked at {money(plan['spend_usd'])} of spend, and left out what is fixed or muted."
        say_wrapped(f"{NO_PLAN} {looked if plan['spend_usd'] else 'There are no runs with a price yet.'}")
        return
    for project in plan["projects"]:
        say_wrapped(f"{project['project']}: {period_in_words(project['since'], project['until'])}", bold=True)
        say_wrapped(f"{verdict_on(project['saving'], project['spend_usd'])}, with these changes together.")
        changes = (change for change in plan["changes"] if change["project"] == project["project"])
        for number, change in enumerate(changes, 1):
            say("")
            say_wrapped(change["title"], f"{number}. ", bold=True)
            say_wrapped(
                f"Saves {in_dollars(change['saving'])} by itself. Insight {change['insight']}.", "   "
            )
            for line in (change["writes"], *change["cautions"]):
                say_wrapped(line, "   ")
        _show_assumptions(project["assumptions"])
        say("")
    if not in_repository:
        say_wrapped("In a project's repository, `wheelspin plan --write` installs its changes.")
        say_wrapped(
            "A plan holds only what can be installed. `wheelspin digest` also has what needs a person."
        )


def _show_assumptions(assumptions: Iterable[str]) -> None:
    say("\nThe replay assumes:")
    for assumption in assumptions:
        say_wrapped(assumption, "- ")
