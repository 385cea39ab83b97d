"""The usage that OpenHands keeps apart from its events, and the model calls that it makes with them."""

from collections import defaultdict, deque
from typing import Any

from msgspec import Struct
from msgspec.structs import astuple

from ingest.formats.openhands.events import Event
from ingest.formats.shared.conversation import Conversation
from ingest.formats.shared.usage import dollars, usage_tokens
from ingest.formats.shared.values import dig, mapping, mappings, string
from ingest.trace import Tokens

_CONDENSER = "condenser"
# How the SDK names the accounts of subagents, and of the models that hooks and tools ask.
SUBAGENT_ROLES = ("task:", "delegate:")
_SIDE_ROLES = (*SUBAGENT_ROLES, "agent-hook:", "prompt-hook:", "classifier:", "oracle", "vision", "ask-agent")


class Charge(Struct, omit_defaults=True):
    """What one response used."""

    response: str | None = None
    model: str | None = None
    tokens: Tokens | None = None
    cost: float | None = None
    is_summary: bool = False
    aside: bool = False  # no event of this conversation tells of it


class Accounts(Struct, omit_defaults=True):
    charges: list[Charge] = []
    tokens: Tokens | None = None  # of the whole run, where there is nothing finer
    cost: float = 0


def _model(value: Any) -> str | None:
    return None if value == "default" else string(value)


def roles_in(stats: Any) -> dict[str, Any]:
    """Give the SDK's metrics by the role of each model."""
    return mapping(dig(stats, "usage_to_metrics") or dig(stats, "service_to_metrics"))


def accounts_of(metrics_by_role: dict[str, Any]) -> Accounts:
    accounts = Accounts()
    for role, metrics in metrics_by_role.items():
        usages, listed = mappings(dig(metrics, "token_usages")), dig(metrics, "costs")
        costs = [mapping(cost).get("cost", cost) for cost in listed] if isinstance(listed, list) else []
        aside = role.startswith(_SIDE_ROLES)
        # Older files list only costs, and a free call is not listed at all.
        if not usages:
            latencies = mappings(dig(metrics, "response_latencies"))
            usages = latencies if len(latencies) == len(costs) else [{} for _ in costs]
        for usage, cost in zip(
            usages, costs if len(costs) == len(usages) else [0] * len(usages), strict=True
        ):
            response, model = string(usage.get("response_id")), _model(usage.get("model"))
            accounts.charges.append(
                Charge(response, model, usage_tokens(usage), dollars(cost), _CONDENSER in role, aside)
            )
        accounts.cost += dollars(dig(metrics, "accumulated_cost")) or 0
    totals = [usage_tokens(dig(metrics, "accumulated_token_usage")) for metrics in metrics_by_role.values()]
    if any(totals):
        accounts.tokens = Tokens(*map(sum, zip(*map(astuple, filter(None, totals)), strict=True)))
    return accounts


class Charges:
    """Hands each charge out once: to the response that it names, or else to the next that no charge names."""

    def __init__(self, talk: Conversation, charges: list[Charge], events: list[Event]) -> None:
        self._talk = talk
        self._keys: set[str] = set()
        seen = {event.response for event in events if event.response}
        self._named: dict[str | None, deque[Charge]] = defaultdict(deque)
        self._spare: dict[bool, deque[Charge]] = defaultdict(deque)
        self._aside = [charge for charge in charges if charge.aside]
        for charge in (charge for charge in charges if not charge.aside):
            queue = (
                self._named[charge.response] if charge.response in seen else self._spare[charge.is_summary]
            )
            queue.append(charge)

    def call(self, event: Event) -> None:
        """Make the model call behind an event. A trim or a rejected reply counts only if charged."""
        named, spare = self._named[event.response], self._spare[event.kind == "compaction"]
        if named:
            self._make(named.popleft(), event)
        elif spare and not (event.response and spare[0].response):
            self._make(spare.popleft(), event)
        elif event.kind == "reply" or (event.kind == "compaction" and event.response and event.text):
            self._make(Charge(), event)

    def close(self) -> None:
        for queue in (*self._named.values(), *self._spare.values(), self._aside):
            for charge in queue:
                self._make(charge, Event(key=f"charge{len(self._keys)}"))

    def _make(self, charge: Charge, event: Event) -> None:
        model = charge.model or self._talk.model or event.model
        call = self._talk.call(model, charge.tokens or event.tokens, charge.cost)
        call.aside = charge.aside or charge.is_summary or event.kind == "compaction"
        if call.aside:
            self._talk.unsent.take_back(call)
        call.tier, call.searches = event.tier, event.searches
        # The accounts and the events can arrive in either order, and both know a response by its id.
        call.key = event.response or charge.response or event.key
        if call.key in self._keys:
            call.key += f"/{len(self._keys)}"
        self._keys.add(call.key)
