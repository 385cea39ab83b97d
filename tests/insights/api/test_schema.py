import io

import pytest
import schemathesis
from django.core.management import call_command
from django.core.wsgi import get_wsgi_application
from drf_spectacular.management.commands.spectacular import Command
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from ingest.imports import uploads
from tests.builder import START
from tests.insights.api.samples import listed, looping
from tests.logs import claude_code_log
from tests.stored import work

CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]


def test_the_schema_is_valid_and_describes_every_route(db):
    written = io.StringIO()
    call_command(Command(), validate=True, fail_on_warn=True, stdout=written)
    assert "/api/v1/runs/{id}/steps/" in written.getvalue()


@pytest.fixture
def stored_ids(api, transactional_db):
    """By resource, the id of a real record, so that answers other than 404 are checked too."""
    for n in range(3):
        run = looping(at=START + n).bash("git add .").bash("git commit -m done").bash("git push")
        uploads.receive(io.BytesIO(claude_code_log(run).encode()), f"{n}.jsonl", None)
    work()
    return {name: listed(api, name)[0]["id"] for name in ("imports", "insights", "runs")}


def test_schemathesis_finds_no_server_error_and_no_departure_from_the_schema(stored_ids):
    site = get_wsgi_application()

    def on_loopback(environ, respond):
        return site(environ | {"REMOTE_ADDR": "127.0.0.1"}, respond)

    schema = schemathesis.openapi.from_wsgi("/api/v1/schema/", on_loopback)
    operations = [result.ok() for result in schema.get_all_operations()]
    answered = set()
    for operation in sorted(operations, key=lambda each: each.method.upper() == "DELETE"):
        real = stored_ids.get(operation.path.split("/")[3]) if "{id}" in operation.path else None
        modes = [schemathesis.GenerationMode.POSITIVE]
        if operation.query or operation.body:
            modes.append(schemathesis.GenerationMode.NEGATIVE)

        @settings(max_examples=12, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
        @given(st.one_of([operation.as_strategy(generation_mode=mode) for mode in modes]), st.booleans())
        def holds(real, case, made_up):
            if real and not made_up:
                case.path_parameters = {**case.path_parameters, "id": real}
            if case.call_and_validate(checks=CHECKS).status_code < 300:
                answered.add(case.operation.label)

        holds(real)
    assert {f"GET /api/v1/{name}/{{id}}/" for name in stored_ids} <= answered
