"""The tasks by which the background catches up with followed runs, each at its own pace."""

from functools import partial

from ingest.models import Project, Run
from insights.pipeline import pacing
from insights.pipeline.arrivals import ANALYSING, COMPARING, SETTLING, STRETCHING, analyse_followed
from insights.pipeline.assemble import ASSEMBLING, MATCHING, assemble_followed
from insights.pipeline.compare import comparisons
from insights.pipeline.detect import DETECT
from insights.pipeline.planning import PLAN
from insights.pipeline.profiles import PROFILE
from insights.pipeline.proving import PROVE
from insights.pipeline.refreshing import refresh
from insights.pipeline.replay import REPLAYING, replay_soon
from insights.pipeline.rollups import ROLL_UP
from insights.pipeline.runner import run_all
from insights.pipeline.settling import settle
from insights.pipeline.stage import Stage
from insights.pipeline.stretches import analyse_stretch

# With a run of so many steps, a plan takes a second or more. It waits until the run is analysed whole again.
_DEAR_TO_PLAN = 3000


def catch_up() -> None:
    """Take the turns that are due."""
    of_project = [partial(_do, stage) for stage in (*comparisons().values(), PROVE, PLAN, ROLL_UP)]
    pacing.take_turns(
        {
            ASSEMBLING: [assemble_followed],
            MATCHING: [assemble_followed],
            ANALYSING: [analyse_followed],
            STRETCHING: [_analyse_stretch],
            COMPARING: [*of_project, _settle_the_rest],
            SETTLING: [_settle_the_rest],
            REPLAYING: [lambda _: replay_soon()],
        }
    )


def _analyse_stretch(run: int) -> None:
    analyse_stretch(run)
    refresh()


def _do(stage: Stage, project: int) -> None:
    """Do a project's stage if it is due. What it finds is charged now, as the next turn may be far off."""
    if project in stage.due(but=_dear_plans(stage)):
        run_all(stage, [project])
        refresh()


def _settle_the_rest(_: int) -> None:
    """Do what else a change may have made due, such as the runs that share its history."""
    settle(put_off=lambda stage: resting_runs(stage) | _resting_projects(stage) | _dear_plans(stage))
    replay_soon()


def resting_runs(stage: Stage) -> set[int]:
    """Find the runs that wait for their turn at this stage."""
    return pacing.resting(ANALYSING) if stage in (PROFILE, DETECT) else set()


def _resting_projects(stage: Stage) -> set[int]:
    return pacing.resting(COMPARING) if stage.subjects is Project else set()


def _dear_plans(stage: Stage) -> set[int]:
    if stage is not PLAN:
        return set()
    waiting = Run.objects.filter(id__in=pacing.resting(ANALYSING), step_count__gte=_DEAR_TO_PLAN)
    return set(waiting.values_list("project", flat=True))
