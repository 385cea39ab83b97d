"""Follow a run's steps, to learn which branch each model call was made on and which pull requests it met."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ingest.actions import Action
from ingest.actions.vocabulary import WAITS_FOR
from ingest.trace import Outcome
from insights.ledger.work import git, hosts
from insights.ledger.work.calls import Calls
from insights.ledger.work.checkouts import OWN, Checkouts
from insights.ledger.work.commands import Command, commands_of
from insights.ledger.work.keys import is_in, key_at
from insights.timeline.timeline import Timeline

_SCANNED = 200_000  # characters of one result


class Met(NamedTuple):
    """A pull request that a call learnt of."""

    call: int
    key: str
    head: str  # its branch, or "" if that is not known
    is_ours: bool  # it was met in a checkout of the run's own repository
    worked_on: bool


class History:
    """What a run's steps show.

    `logged` and `branches` have an entry for each model call: the branch that the log gives, if it gives one,
    and the branch that it worked on. They differ in a worktree, where a log may go on naming the main one's.
    """

    def __init__(self, timeline: Timeline, calls: Calls) -> None:
        self.logged: list[str | None] = []
        self.branches: list[str] = []
        self.met: list[Met] = []
        self.began: dict[str, int] = {}  # for each branch that the run made, the first call that led to it
        self.later_name: dict[str, str] = {}  # of a branch that was renamed, or pushed under another name
        # For each call, the first that edited files since the latest pull request.
        self.first_edit: list[int | None] = []
        self.edited_turns: set[int] = set()  # each by its first call

        self._timeline, self._calls = timeline, calls
        self._checkouts = Checkouts(timeline.run.cwd)
        self._at_work = OWN
        self._foreign: set[str] = set()  # the branches that it made in other repositories
        self._sure_until = -1  # the last call whose branch something showed
        self._uncommitted: int | None = None  # the first call whose edits are not committed
        self._edited: int | None = None
        self._running: dict[str, list[Command]] = {}  # by the name that a poll would give them
        self._creating: list[Command] = []  # a command that is yet to print its pull request
        self._follow()

    @property
    def _branch(self) -> str:
        return self._checkouts.branch.get(self._at_work, "")

    def _follow(self) -> None:
        run, latest = self._timeline.run, None
        if run.branch:
            self._checkouts.branch[OWN], self._sure_until = named(run.branch), 0
        for number, call in enumerate(run.calls):
            # Codex names a branch only now and then, and it may be that of the last repository it was in.
            is_stray = call.branch in self._foreign and not run.calls[number - 1].branch
            self.logged.append(named(call.branch) if call.branch and not is_stray else None)
            if (logged := self.logged[-1]) is not None:
                self._sure_until = number
                if logged != latest:
                    self._take_edits_along(logged)
                    latest, self._at_work, self._checkouts.branch[OWN] = logged, OWN, logged
            self.branches.append(self._branch)
            self.first_edit.append(self._edited)
            for index in self._calls.tool_steps[number]:
                self._step(number, index)
            if call.pull_request and (key := key_at(call.pull_request)):
                self.met.append(Met(number, key, self._branch, is_ours=True, worked_on=True))

    def _step(self, call: int, index: int) -> None:
        step, act = self._timeline.steps[index], self._timeline.acts[index]
        if step.outcome is Outcome.DECLINED:
            return
        output, succeeded = (step.result or "")[:_SCANNED], step.outcome is not Outcome.ERROR
        if act.action is Action.EDIT and succeeded:
            self._edit(call, act.paths)
        if commands := commands_of(step, act, self._timeline.run.cwd):
            self._running[act.shape] = commands
            self._ran(call, commands, output, succeeded and step.result is not None)
        elif act.action is Action.POLL or (self._creating and index in self._timeline.output_looks):
            awaited = step.arguments.get(WAITS_FOR) if isinstance(step.arguments, dict) else None
            if commands := self._running.get(str(awaited), []) if awaited else self._creating:
                self._ran(call, commands, output, succeeded=False)
        if succeeded and act.action in (Action.CALL, Action.RUN):
            self._meet(call, hosts.told_by_tool(step, "" if act.command else act.shape))

    def _edit(self, call: int, paths: Sequence[str]) -> None:
        checkout = self._checkouts.holding(paths[0]) if paths else self._at_work
        if checkout in self._checkouts.ours:
            self._at_work = checkout
            self.edited_turns.add(self._calls.turn_start[call])
            self._uncommitted = call if self._uncommitted is None else self._uncommitted
            self._edited = call if self._edited is None else self._edited

    def _ran(self, call: int, commands: list[Command], output: str, succeeded: bool) -> None:
        """Read commands with their output, or with an instalment of it."""
        checkouts, places = self._checkouts, {}
        for each in commands:
            if each.name:
                places[each.folder] = checkouts.holding(each.folder)
                self._note(call, each, places[each.folder], succeeded)
        touched = dict.fromkeys(places.values())
        seen = None
        for checkout in touched:
            own = [each for each in commands if places.get(each.folder, checkout) == checkout]
            # The output of several checkouts cannot be told apart.
            if seen := git.sighting(own, output if len(touched) == 1 else "", succeeded):
                self._see(call, checkout, seen)
        told = list(hosts.told_by_commands(commands, output, self._timeline.run.repository))
        names = {each.name for each in commands}
        if not names.isdisjoint(hosts.CREATES):
            self._creating = [] if told else commands
        elif not names.isdisjoint(git.CHECKOUTS) and not (seen and seen.moved):
            told = [each for each in told if not each.worked_on]
        self._meet(call, told)

    def _note(self, call: int, command: Command, checkout: str, succeeded: bool) -> None:
        """Keep what a command says beyond the branch that it leaves its checkout on."""
        self._checkouts.note(command)
        if checkout not in self._checkouts.ours:
            self._foreign.add(git.created_by(command))
            return
        branch = self._checkouts.branch.get(checkout, "")
        if name := git.created_by(command):
            first = call if self._uncommitted is None else self._uncommitted
            self._foreign.discard(name)
            self.began.setdefault(name, self._calls.turn_start[first])
        elif command.name == "git commit" and succeeded:
            self._uncommitted, self._at_work = None, checkout
        elif succeeded and (names := git.renamed_to(command)):
            old, new = [branch, *names][-2:]
            self.later_name[old] = new
            if old == branch and git.is_branch(new):
                self._checkouts.branch[checkout] = new
        elif command.name == "git push" and succeeded:
            local, _, remote = "".join(command.operands()[-1:]).lstrip("+").partition(":")
            if local and git.is_branch(remote := remote.removeprefix("refs/heads/")):
                self.later_name[branch if local == "HEAD" else local] = remote
                if local == "HEAD" and not branch and remote not in git.LASTING:
                    self._sure_until = min(self._sure_until, self._calls.turn_start[call] - 1)
                    self._see(call, checkout, git.Sighting(remote, moved=False))

    def _see(self, call: int, checkout: str, seen: git.Sighting) -> None:
        before = self._checkouts.branch.get(checkout)
        if before and not seen.branch and not seen.moved:
            return  # a rebase under way detaches the head, and the work is still the branch's
        if checkout == OWN:
            self._take_edits_along(seen.branch)
        self._checkouts.branch[checkout] = seen.branch
        if checkout not in self._checkouts.ours:
            return
        if seen.moved or checkout != OWN:
            self._at_work = checkout
        elif checkout == self._at_work and seen.branch != before:
            # Somebody else went there, most likely between two turns.
            start = 0 if before is None else self._calls.turn_start[call]
            start = start if self._sure_until < start else max(call, self._sure_until + 1)
            self.branches[start:] = [seen.branch] * (len(self.branches) - start)
        self._sure_until = call

    def _take_edits_along(self, branch: str) -> None:
        """Note that edits which were made on no branch end up on this one, whoever made it."""
        if branch and self._uncommitted is not None and not self._checkouts.branch.get(OWN):
            self.began.setdefault(branch, self._calls.turn_start[self._uncommitted])

    def _meet(self, call: int, told: Iterable[hosts.Told]) -> None:
        for each in told:
            checkout = self._checkouts.holding(each.folder)
            head = each.head or self._checkouts.branch.get(checkout, "")
            is_ours = checkout in self._checkouts.ours or is_in(each.key, self._timeline.run.repository)
            # Where the branch has no known name, its pull request is all that names the work.
            self.met.append(Met(call, each.key, head, is_ours, each.worked_on or (is_ours and not head)))
            if each.worked_on:
                self._edited = None


def named(branch: str | None) -> str:
    """Give the name of a branch as a log has it. A detached head is none."""
    return "" if branch in (None, "HEAD") else str(branch).removeprefix("refs/heads/")
