"""An insight's fix, and the proof that it worked."""

from datetime import datetime
from typing import TypedDict

import msgspec
from django.http import HttpResponse
from django.utils.http import content_disposition_header
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from insights.accounts.access import viewer_of
from insights.api.insights import insight_or_404
from insights.detectors.fix import Form
from insights.fixes import exports, fix_for
from insights.fixes.proof import proof_of
from insights.pipeline.evidence import agents_of
from insights.pipeline.verdict import Verdict
from insights.proving.force import Force


class FixFile(TypedDict):
    path: str
    text: str
    executable: bool


class FixSetting(TypedDict):
    file: str
    key: list[str]
    value: str | int | float | bool


class FixRecord(TypedDict):
    form: Form
    summary: str
    rule: str
    rule_files: list[str]
    agents: list[str]
    former_ids: list[str]
    files: list[FixFile]
    settings: list[FixSetting]
    cautions: list[str]
    saving: str
    prompt: str
    ticket: str


class RateRecord(TypedDict):
    runs: int
    affected: int
    rate: float | None
    low: float
    high: float


class CheckRecord(TypedDict):
    title: str
    force: Force
    runs: int
    kept: int


class MeasuredRecord(TypedDict):
    share: float
    low: float
    high: float


class SettingProofRecord(TypedDict):
    force: Force
    checks: list[CheckRecord]
    since: datetime
    runs_before: int
    runs_after: int
    predicted_low: float
    predicted_high: float
    measured: MeasuredRecord | None


class ProofRecord(TypedDict):
    verdict: Verdict
    explanation: str
    fixed_at: datetime
    reopened_at: datetime | None
    straddling_runs: int
    runs_needed: int | None
    setting: SettingProofRecord | None
    before: RateRecord
    after: RateRecord
    saved_usd: float | None
    saved_tokens: int
    script_runs: int | None


class ProofAnswer(TypedDict):
    proof: ProofRecord | None


class OneFix(APIView):
    @extend_schema(responses={200: FixRecord})
    def get(self, request: Request, id: str) -> Response:
        """The fix: a rule, files, settings or a habit. Also as a prompt for an agent, and as a ticket."""
        insight = insight_or_404(request, id)
        fix, address = fix_for(insight), request.build_absolute_uri(insight.get_absolute_url())
        return Response(
            msgspec.to_builtins(fix)
            | {
                "rule_files": exports.rule_files(insight, fix),
                "agents": sorted(agents_of(insight)),
                "former_ids": sorted(insight.former_ids()),
                "prompt": exports.as_prompt(insight, fix),
                "ticket": exports.as_ticket(insight, fix, address, viewer_of(request)),
            }
        )


class FixDownload(APIView):
    @extend_schema(
        responses={(200, "application/zip"): OpenApiTypes.BINARY, (200, "text/markdown"): OpenApiTypes.STR}
    )
    def get(self, request: Request, id: str) -> HttpResponse:
        """A fix's files as an archive to unpack in the repository. Any other fix as Markdown."""
        insight = insight_or_404(request, id)
        name, content_type, data = exports.as_download(insight, fix_for(insight))
        headers = {"Content-Disposition": content_disposition_header(True, name)}
        return HttpResponse(data, content_type, headers=headers)


class OneProof(APIView):
    @extend_schema(responses={200: ProofAnswer})
    def get(self, request: Request, id: str) -> Response:
        """Whether the fix worked: by the problem's rate, or by cost. Null until it is marked as fixed."""
        return Response({"proof": msgspec.to_builtins(proof_of(insight_or_404(request, id)))})
