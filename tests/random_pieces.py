"""Random traces and Claude Code sessions as pieces, and the batches in which they might arrive."""

import msgspec
from msgspec.structs import replace

from ingest.formats.otlp.claude_code.events import Event, Sort
from ingest.formats.shared.additions import SYSTEM_PROMPT, TOOL_DEFINITIONS, sized
from ingest.formats.shared.spans.span import Content, Role, Span, piece_of
from ingest.trace import Kind, ModelCall, Outcome, Piece, Tokens
from tests.spans import START, TRACE


def _maybe(rng, value, chance=0.5):
    return value if rng.random() < chance else None


def _request(rng, **fields):
    number = rng.randrange(4)
    about = {"id": _maybe(rng, f"c{number}"), "arguments": _maybe(rng, {"order": number}, 0.8)}
    return Content(Kind.TOOL, tool=rng.choice(["find", "ship"]), **about, **fields)


def _fill(rng, span):
    span.scope, span.service = rng.choice("aab"), _maybe(rng, rng.choice(["shop", "bank"]), 0.3)
    span.name, span.error = f"span {span.id}", _maybe(rng, "failed", 0.1)
    if span.role is Role.TOOL:
        span.ran = _request(rng, result=_maybe(rng, f"result {span.id}"), failed=bool(span.error))
        return
    span.prompt = _maybe(rng, rng.choice(["Where is it?", "And now?", "Use token=" + "a1B2c3D4" * 4]), 0.4)
    span.usage = _maybe(rng, Tokens(rng.randrange(1, 900), output=rng.choice([5, 7])), 0.6)
    span.cost, span.model = _maybe(rng, 0.25, 0.2), _maybe(rng, "gpt-4o", 0.8)
    if span.role is Role.MODEL:
        reply = Content(Kind.REPLY, rng.choice(["Done.", "```bash\nls\n```"]))
        span.output = [rng.choice([reply, _request(rng)]) for _ in range(rng.randrange(3))]
        span.results = [_request(rng, result="told", failed=rng.random() < 0.2)] * rng.randrange(2)
        span.prompts, span.follow_up = rng.randrange(3), rng.random() < 0.3
        span.response_id, span.reasoning = _maybe(rng, "r1", 0.2), 2
        span.reasoning_apart = _maybe(rng, True, 0.02)
        span.instructions = sized({rng.choice([SYSTEM_PROMPT, TOOL_DEFINITIONS]): rng.randrange(9)})
        if rng.random() < 0.1:
            span.side_calls = [ModelCall(f"{span.id}:side", "gpt-4o", tokens=Tokens(9), aside=True)]


def trace(rng, size):
    """Spans that nest, overlap and repeat each other. Some lack their parent, and a few form rings."""
    spans, at, nesting = [], START, rng.choice([0.1, 0.5, 0.9])
    for number in range(size):
        at += rng.choice([0, 0.05, 1, 30])
        role = rng.choice([Role.MODEL, Role.MODEL, Role.TOOL, Role.WRAPPER, Role.PLAIN]) if number else None
        parent = max(number - rng.randint(1, 3), 0) if rng.random() < nesting else 0
        parent = rng.randrange(size + 1) if rng.random() < 0.02 else parent
        end = at + rng.choice([0.05, 1, 1, 100])
        span = Span(role, f"s{number}", f"s{parent}", at, end)
        if not number:
            span = Span(Role.WRAPPER, "s0", None, at, at + 30 * size)
        if span.role is not Role.PLAIN:
            _fill(rng, span)
        spans.append(span)
    return [piece_of("otlp", TRACE, span) for span in spans]


def session(rng, size):
    """Log events and spans that tell of the same things, by ids or without."""
    pieces, with_ids, of_spans = [], rng.choice([0.5, 1, 1]), rng.choice([0, 0.5, 0.5])
    for number in range(size):
        sort, near = rng.choice([*Sort, Sort.CALL, Sort.TOOL]), number // 5 + rng.randrange(2)
        start = START + number + rng.randrange(-3, 3)
        event = Event(sort, f"e{number}", _maybe(rng, start, 0.97), start + rng.randrange(4))
        event.span, event.id = _maybe(rng, f"s{near}", of_spans), _maybe(rng, f"r{near}", with_ids)
        event.repository, event.aside = _maybe(rng, f"team/p{near % 2}", 0.05), _maybe(rng, True, 0.1)
        if sort is Sort.CALL:
            cached = 1000 * (near > 1)
            event.model, event.tokens = "claude-sonnet-4-5", Tokens(near + 1, cached, output=number + 1)
        else:
            event.request, event.text = _maybe(rng, f"r{near + rng.randrange(-2, 3)}"), f"said {number}"
        if sort is Sort.TOOL:
            event.tool, event.result = _maybe(rng, rng.choice(["Bash", "Task"]), 0.9), _maybe(rng, "done")
            event.outcome = _maybe(rng, rng.choice(list(Outcome)))
        pieces.append(Piece("otlp", "claude-code:s1", event.key, msgspec.to_builtins(event), event.end))
    return pieces


def in_batches(rng, pieces, largest=6):
    """Mostly in the order of their starts or their ends. Some come late or twice, or first unfinished."""
    lateness, by_end = rng.choice([0, 0, 3, len(pieces)]), rng.random() < 0.6
    ordered = sorted(pieces, key=lambda piece: piece.revision) if by_end else pieces
    arrivals = []
    for place, piece in enumerate(ordered):
        place += rng.random() * lateness
        arrivals.append((place, piece))
        if rng.random() < 0.02:
            arrivals.append((place + 3, piece))
        if rng.random() < 0.02:
            arrivals.append((place - 3, replace(piece, revision=0, data=piece.data | {"end": 0})))
    waiting = [piece for _, piece in sorted(arrivals, key=lambda pair: pair[0])]
    while waiting:
        size = rng.randint(1, largest)
        yield waiting[:size]
        del waiting[:size]
