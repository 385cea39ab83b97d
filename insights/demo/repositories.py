"""The team's repositories: what is in them, and what their tools print."""

from typing import NamedTuple


class Repository(NamedTuple):
    name: str
    source: str  # the path of a file; {topic} and {part} are filled in, as are {a}, {b}, {n} below
    topics: list[str]
    parts: list[str]
    code: list[str]
    test: str
    passed: str
    failed: str


_PYTHON = [
    "def {a}_for(account: Account, {b}: Decimal) -> Money:",
    "    {a} = repository.load_{b}(account.id, include_archived=False)",
    "    if {a} is None or {a}.{b} > settings.MAX_{n}:",
    '        raise ValidationError(f"no {b} for {{account.id}}", code={n})',
    '    logger.info("{a} updated", extra={{"{b}": {b}, "attempt": {n}}})',
    "    return round_half_even({a}.total * {b}.rate, places=2)",
]

BILLING = Repository(
    "billing-api",
    "billing/{topic}/{part}.py",
    [
        "invoices",
        "refunds",
        "proration",
        "coupons",
        "dunning",
        "payouts",
        "webhooks",
        "tax",
        "ledger",
        "trials",
        "receipts",
        "credits",
    ],
    ["models", "service", "views", "serializers", "tasks", "selectors", "events"],
    _PYTHON,
    "uv run pytest tests/{topic} -q",
    "..................................\n{n} passed in 4.{n}s",
    "FAILED tests/{topic}/test_{part}.py::test_{a}_with_{b} - AssertionError: assert {n} == 0\n1 failed",
)
STOREFRONT = Repository(
    "storefront",
    "apps/web/src/{topic}/{part}.tsx",
    [
        "cart",
        "checkout",
        "search",
        "wishlist",
        "reviews",
        "gallery",
        "filters",
        "signup",
        "shipping",
        "returns",
        "banners",
        "sizing",
    ],
    ["Page", "Form", "Summary", "hooks", "Drawer", "List", "store"],
    [
        "export function use_{a}({{ {b}, locale }}: Props): State {{",
        '  const {a} = useQuery({{ queryKey: ["{b}", locale], staleTime: {n}_000 }});',
        '  if (!{a}.data) return <Skeleton rows={{{n}}} aria-label="Loading {b}" />;',
        "  const onChange = useCallback((next) => dispatch({{ {a}: next.{b} }}), []);",
        '  return <Panel title={{t("{a}.{b}")}} gap={{{n}}} onChange={{onChange}} />;',
    ],
    "pnpm vitest run src/{topic}",
    " Test Files  4 passed (4)\n      Tests  {n} passed ({n})",
    " FAIL  src/{topic}/{part}.test.tsx > shows {a} with {b}\nAssertionError: expected {n} to be 0",
)
DISPATCH = Repository(
    "dispatch",
    "internal/{topic}/{part}.go",
    [
        "routing",
        "couriers",
        "geofence",
        "eta",
        "labels",
        "depots",
        "tracking",
        "manifests",
        "slots",
        "customs",
        "pickups",
        "zones",
    ],
    ["handler", "store", "worker", "client", "queue", "cache", "types"],
    [
        "func (s *Service) {a}For(ctx context.Context, {b} ID) (*Result, error) {{",
        "\t{a}, err := s.store.Find(ctx, {b}, WithLimit({n}))",
        '\tif err != nil {{ return nil, fmt.Errorf("load {a} of {b}: %w", err) }}',
        '\ts.metrics.Observe("{a}_{b}_seconds", time.Since(start).Seconds())',
        "\treturn &Result{{{a}: {b}, Retries: {n}}}, nil",
    ],
    "go test ./internal/{topic}/...",
    "ok  \texample.com/dispatch/internal/{topic}\t2.{n}s",
    "--- FAIL: Test_{a}_{b} (0.02s)\n    {part}_test.go:{n}: got {n}, want 0\nFAIL",
)
WAREHOUSE = Repository(
    "warehouse",
    "models/{topic}/{part}.sql",
    [
        "orders",
        "churn",
        "cohorts",
        "inventory",
        "margins",
        "sessions",
        "suppliers",
        "forecasts",
        "campaigns",
        "basket",
    ],
    ["staging", "daily", "snapshot", "rollup", "enriched", "latest", "history"],
    [
        "with {a} as (select * from {{{{ ref('stg_{b}') }}}} where not is_deleted),",
        "    sum({a}_cents) / 100.0 as {b}_total,",
        "    count(distinct {a}_id) filter (where {b}_days < {n}) as recent_{a},",
        "left join {a} on {a}.{b}_id = base.{b}_id and {a}.version = {n}",
        "qualify row_number() over (partition by {a}_id order by {b}_at desc) = 1",
    ],
    "dbt test --select {topic}",
    "Completed successfully\nDone. PASS={n} WARN=0 ERROR=0 SKIP=0",
    "Failure in test unique_{topic}_{a}_id\n  Got {n} results, configured to fail if != 0",
)
