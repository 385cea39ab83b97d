"""Uploads, and what became of every import and its files."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial
from typing import Any, NotRequired, TypedDict

from django.core.files.uploadedfile import UploadedFile
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.exceptions import NotFound, ParseError
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from ingest.formats.pushed import records as pushed
from ingest.formats.shared.refusals import Refusal
from ingest.imports import following, uploads
from ingest.imports.files import lacks, shown_name
from ingest.models import Import
from ingest.models.imports import Status
from ingest.store.extending import Extender
from ingest.trace import limits
from insights import pipeline
from insights.accounts.access import viewer_of
from insights.api.filters import Input
from insights.api.paging import PageQuery, page, page_of
from insights.api.protocol import TooLarge
from insights.models import Redaction
from insights.queries import imports
from insights.queries.imports import ImportAccount, Outcome

_EXTENDER = Extender()


class FileCounts(TypedDict):
    expected: int
    done: int
    read: int
    known: int
    skipped: int
    deleted: NotRequired[int]  # only where all the runs of some have been deleted


class ImportRecord(TypedDict):
    id: int
    source: Import.Source
    name: str
    status: Status
    error: str | None
    warning: str | None
    created_at: datetime
    finished_at: datetime | None
    runs: int
    deleted_runs: int
    files: FileCounts


class ImportDetail(ImportRecord):
    refused: list[Refusal]


class FileRecord(TypedDict):
    name: str
    result: Outcome
    reason: str
    format: str
    runs: int
    changed_runs: int
    deleted_runs: int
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
    result = serializers.ChoiceField(Outcome.values, required=False)


class Imports(APIView):
    parser_classes = [MultiPartParser]

    @extend_schema(operation_id="imports_list", parameters=[ImportQuery], responses=page_of(ImportRecord))
    def get(self, request: Request) -> Response:
        """Imports, newest first."""
        status = ImportQuery.read(request.query_params).get("status")
        return page(request, imports.newest_imports(viewer_of(request), status), partial(_records, request))

    @extend_schema(request=Upload, responses={202: ImportRecord, 204: None})
    def post(self, request: Request) -> Response:
        """Upload a file or an archive. A worker reads it: follow `Location` until it is done or failed."""
        if int(request.META.get("CONTENT_LENGTH") or 0) > limits.FILE_BYTES:
            raise TooLarge(f"The upload is over {limits.FILE_BYTES // limits.GB} GB: split it.")
        if why := pushed.refusal(request.headers.get(pushed.VERSION_HEADER, "1")):
            raise ParseError(why)
        if pushed.VERSION_HEADER in request.headers and not request.data:
            return Response(status=204)  # `push` has nothing new, and only asks whether it may send
        file = Upload.read(request.data)["file"]
        if sum(len(each) for _, each in request.FILES.lists()) > 1:
            raise serializers.ValidationError({"file": ["Send one file a request, or an archive of them."]})
        if pushed.AT_ONCE_HEADER in request.headers and _take_at_once(file, viewer_of(request).person):
            return Response(status=204)
        arrival = uploads.receive(file, file.name, viewer_of(request).person)
        (record,) = _records(request, [arrival])
        return Response(record, 202, headers={"Location": f"{request.path}{arrival.id}/"})


class OneImport(APIView):
    @extend_schema(responses={200: ImportDetail})
    def get(self, request: Request, id: int) -> Response:
        """An import and its progress. `done` means analysed too. `files.expected` is 0 until counted.

        One that is done has a `warning` if an archive ended early or is damaged.
        """
        arrival = _import_or_404(request, id)
        (record,) = _records(request, [arrival])
        return Response(ImportDetail(**record, refused=imports.refusals(arrival, viewer_of(request))))


class ImportFiles(APIView):
    @extend_schema(parameters=[FileQuery], responses=page_of(FileRecord))
    def get(self, request: Request, id: int) -> Response:
        """What became of each file: read, already known, skipped and why, or deleted with its runs."""
        arrival = _import_or_404(request, id)
        files = imports.files(arrival, viewer_of(request), FileQuery.read(request.query_params).get("result"))
        return page(request, files, lambda shown: list(map(_file_record, shown)))


def _take_at_once(file: UploadedFile, person: int | None) -> bool:
    """Add the next steps from `push --watch` to their run, so that they wait for no worker."""
    if (file.size or 0) > following.PUSHED_BYTES or not Redaction.is_hidden():
        return False
    packed = file.read()
    file.seek(0)
    return following.take_pushed(packed, person, _EXTENDER, partial(pipeline.follow_up, here=False))


def _import_or_404(request: Request, id: int) -> Import:
    if arrival := imports.find_import(id, viewer_of(request)):
        return arrival
    raise NotFound("There is no such import.")


def _records(request: Request, arrivals: Sequence[Import]) -> list[ImportRecord]:
    return list(map(_record, imports.accounts_of(arrivals, viewer_of(request))))


def _record(account: ImportAccount) -> ImportRecord:
    arrival = account.arrival
    record = ImportRecord(
        id=arrival.id,
        source=Import.Source(arrival.source),
        name=account.title,
        status=Status(arrival.status),
        error=arrival.error or None,
        warning=account.warning or None,
        created_at=arrival.created_at,
        finished_at=arrival.finished_at,
        runs=account.runs,
        deleted_runs=account.deleted_runs,
        files=FileCounts(
            expected=arrival.files_expected,
            done=account.done,
            read=account.read,
            known=account.known,
            skipped=account.skipped,
        ),
    )
    if account.deleted:
        record["files"]["deleted"] = account.deleted
    return record


def _file_record(file: Any) -> FileRecord:
    return FileRecord(
        name=shown_name(file.name),
        result=file.outcome,
        reason=file.reason,
        format=file.format,
        runs=file.kept_runs,
        changed_runs=min(file.changed_runs, file.kept_runs),
        deleted_runs=file.deleted_runs,
        notes=lacks(file.notes),
    )
