"""Uploads, and what became of every import and its files."""

from collections.abc import Sequence
from datetime import datetime
from typing import TypedDict

from django.db.models import Count, Q, QuerySet, Sum
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.exceptions import ParseError
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from ingest.formats.pushed import records as pushed
from ingest.imports import uploads
from ingest.models import Import, ImportedFile
from ingest.models.imports import Status
from ingest.trace import limits
from insights.accounts.access import Need, viewer_of
from insights.api.filters import Input
from insights.api.paging import PageQuery, page, page_of
from insights.api.protocol import TooLarge


class Progress(TypedDict):
    expected: int
    done: int
    read: int
    known: int
    skipped: int


class ImportRecord(TypedDict):
    id: int
    source: Import.Source
    name: str
    status: Status
    error: str | None
    created_at: datetime
    finished_at: datetime | None
    runs: int
    files: Progress


class FileRecord(TypedDict):
    name: str
    result: ImportedFile.Result
    reason: str
    format: str
    runs: int
    changed_runs: int
    notes: dict[str, int]


@extend_schema_field(OpenApiTypes.BINARY)
class _File(serializers.FileField):
    pass


class Upload(Input):
    # An empty file is taken, and skipped with its reason like any other.
    file = _File(allow_empty_file=True, help_text="A trace file or an archive of them.")


class ImportQuery(PageQuery):
    status = serializers.ChoiceField(Status.values, required=False)


class FileQuery(PageQuery):
    result = serializers.ChoiceField(ImportedFile.Result.values, required=False)


class Imports(APIView):
    parser_classes = [MultiPartParser]

    @extend_schema(operation_id="imports_list", parameters=[ImportQuery], responses=page_of(ImportRecord))
    def get(self, request: Request) -> Response:
        """Imports, newest first."""
        arrivals = _visible(request).order_by("-id")
        if status := ImportQuery.read(request.query_params).get("status"):
            arrivals = arrivals.filter(status=status)
        return page(request, arrivals, _records)

    @extend_schema(request=Upload, responses={202: ImportRecord})
    def post(self, request: Request) -> Response:
        """Upload a file or an archive. A worker reads it: follow `Location` until it is done or failed."""
        if int(request.META.get("CONTENT_LENGTH") or 0) > limits.FILE_BYTES:
            raise TooLarge(f"The upload is over {limits.FILE_BYTES // limits.GB} GB: split it.")
        if why := pushed.refusal(request.headers.get(pushed.VERSION_HEADER, "1")):
            raise ParseError(why)
        file = Upload.read(request.data)["file"]
        if sum(len(each) for _, each in request.FILES.lists()) > 1:
            raise serializers.ValidationError({"file": ["Send one file a request, or an archive of them."]})
        arrival = uploads.receive(file, file.name, viewer_of(request).person)
        return Response(_records([arrival])[0], 202, headers={"Location": f"{request.path}{arrival.id}/"})


class OneImport(APIView):
    @extend_schema(responses={200: ImportRecord})
    def get(self, request: Request, id: int) -> Response:
        """An import and its progress. `done` means analysed too. `files.expected` is 0 until counted."""
        record = _records([get_object_or_404(_visible(request), id=id)])[0]
        if Need.READ not in viewer_of(request).may:  # a send token learns only how its owner's upload went
            record["name"] = ""
        return Response(record)


class ImportFiles(APIView):
    @extend_schema(parameters=[FileQuery], responses=page_of(FileRecord))
    def get(self, request: Request, id: int) -> Response:
        """What became of each file: read, already known, or skipped and why."""
        files = get_object_or_404(_visible(request), id=id).files.order_by("id")
        if result := FileQuery.read(request.query_params).get("result"):
            files = files.filter(result=result)
        return page(request, files.values(*FileRecord.__annotations__), list)


def _visible(request: Request) -> QuerySet[Import]:
    return viewer_of(request).imports(Import.objects.all())


def _records(arrivals: Sequence[Import]) -> list[ImportRecord]:
    counts = {result: Count("id", filter=Q(result=result)) for result in ImportedFile.Result.values}
    files = ImportedFile.objects.filter(arrival__in=arrivals).values("arrival")
    sums = {row["arrival"]: row for row in files.annotate(Sum("runs"), done=Count("id"), **counts)}
    records = []
    for arrival in arrivals:
        own = sums.get(arrival.id, {})
        read, known, skipped, done = (own.get(name, 0) for name in ("read", "known", "skipped", "done"))
        records.append(
            ImportRecord(
                id=arrival.id,
                source=Import.Source(arrival.source),
                name=arrival.name,
                status=Status(arrival.status),
                error=arrival.error or None,
                created_at=arrival.created_at,
                finished_at=arrival.finished_at,
                runs=own.get("runs__sum", 0),
                files=Progress(
                    expected=arrival.files_expected, done=done, read=read, known=known, skipped=skipped
                ),
            )
        )
    return records
