"""A run from OpenHands' events, and from the accounts that it keeps apart from them."""

from collections import defaultdict, deque
from typing import Any

from msgspec import Struct

from ingest.formats.openhands.events import Event
from ingest.formats.shared.benchmarks import bare_task
from ingest.formats.shared.conversation import Conversation
from ingest.formats.shared.usage import dollars, spread_cost, spread_tokens, usage_tokens
from ingest.formats.shared.values import dig, mapping, mappings, string
from ingest.trace import Author, Kind, Outcome, Tokens

_NUDGE = "Please continue working on the task"
_NOT_ENDINGS = ("idle", "running", "loading", "init", "awaiting_user_input", "waiting_for_confirmation")
_CONDENSER = "condenser"


class Charge(Struct, omit_defaults=True):
    """What one response used."""

    response: str | None = None
    model: str | None = None
    tokens: Tokens | None = None
    cost: float | None = None
    is_summary: bool = False


class Accounts(Struct, omit_defaults=True):
    charges: list[Charge] = []
    tokens: Tokens | None = None  # of the whole run, where there is nothing finer
    cost: float = 0


def ending(status: Any) -> str | None:
    return None if status in _NOT_ENDINGS else string(status)


def _model(value: Any) -> str | None:
    return None if value == "default" else string(value)


def accounts_of(metrics_by_role: dict[str, Any]) -> Accounts:
    accounts = Accounts()
    for role, metrics in metrics_by_role.items():
        usages, listed = mappings(dig(metrics, "token_usages")), dig(metrics, "costs")
        costs = [mapping(cost).get("cost", cost) for cost in listed] if isinstance(listed, list) else []
        # Older files list only costs, and a free call is not listed at all.
        if not usages:
            latencies = mappings(dig(metrics, "response_latencies"))
            usages = latencies if len(latencies) == len(costs) else [{} for _ in costs]
        for usage, cost in zip(
            usages, costs if len(costs) == len(usages) else [0] * len(usages), strict=True
        ):
            response, model = string(usage.get("response_id")), _model(usage.get("model"))
            accounts.charges.append(
                Charge(response, model, usage_tokens(usage), dollars(cost), _CONDENSER in role)
            )
        accounts.cost += dollars(dig(metrics, "accumulated_cost")) or 0
        if len(metrics_by_role) == 1:
            accounts.tokens = usage_tokens(dig(metrics, "accumulated_token_usage"))
    return accounts


class _Ledger:
    """Hands each charge out once: to the response that it names, or else to the next that no charge names."""

    def __init__(self, talk: Conversation, charges: list[Charge], events: list[Event]) -> None:
        self._talk = talk
        self._keys: set[str] = set()
        seen = {event.response for event in events if event.response}
        self._named: dict[str | None, deque[Charge]] = defaultdict(deque)
        self._spare: dict[bool, deque[Charge]] = defaultdict(deque)
        for charge in charges:
            queue = (
                self._named[charge.response] if charge.response in seen else self._spare[charge.is_summary]
            )
            queue.append(charge)

    def call(self, event: Event) -> None:
        """Make the model call behind an event. A summary or a rejected reply counts only if charged."""
        named, spare = self._named[event.response], self._spare[event.kind == "compaction"]
        if named:
            self._make(named.popleft(), event)
        elif spare and not (event.response and spare[0].response):
            self._make(spare.popleft(), event)
        elif event.kind == "reply":
            self._make(Charge(), event)

    def close(self) -> None:
        for queue in (*self._named.values(), *self._spare.values()):
            for charge in queue:
                self._make(charge, Event(key=f"charge{len(self._keys)}"))

    def _make(self, charge: Charge, event: Event) -> None:
        model = charge.model or self._talk.model or event.model
        call = self._talk.call(model, charge.tokens or event.tokens, charge.cost)
        # The accounts and the events can arrive in either order, and both know a response by its id.
        call.key = event.response or charge.response or event.key
        if call.key in self._keys:
            call.key += f"/{len(self._keys)}"
        self._keys.add(call.key)


def _add_result(talk: Conversation, ledger: _Ledger, event: Event) -> None:
    link = event.link
    if link is None and event.outcome is not Outcome.ERROR:
        link = talk.first_unanswered()
    talk.run.cwd = talk.run.cwd or event.cwd
    if event.outcome is Outcome.ERROR and not talk.waits_for(link):
        ledger.call(event)
        talk.prompt(event.text, Author.HARNESS)
    else:
        talk.result(link, event.text, event.outcome, event.exit_code)


def add_events(talk: Conversation, events: list[Event], accounts: Accounts) -> None:
    run, ledger, response = talk.run, _Ledger(talk, accounts.charges, events), None
    for event in events:
        talk.enter(event.key, event.at or talk.at)
        match event.kind:
            case "prompt" | "notice":
                by_harness = event.kind == "notice" or event.text.startswith(_NUDGE)
                text = event.text if run.calls else bare_task(event.text)
                talk.prompt(text, Author.HARNESS if by_harness else Author.PERSON)
                run.exit_status = None
            case "reply":
                if not event.response or event.response != response:
                    ledger.call(event)
                response = event.response
                talk.say(event.thought, Kind.THOUGHT)
                talk.say(event.text)
                if event.tool:
                    talk.tool(event.tool, event.arguments, event.link)
                run.exit_status = event.status
            case "result":
                _add_result(talk, ledger, event)
            case "compaction":
                ledger.call(event)
                talk.compaction(event.text)
            case "status":
                run.exit_status = ending(event.status) or run.exit_status
    ledger.close()
    spread_tokens(run, accounts.tokens)
    spread_cost(run, accounts.cost)
