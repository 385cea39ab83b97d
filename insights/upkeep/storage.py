"""Django's storage in the database, which every worker of a team reaches without sharing a disk."""

import tempfile
from datetime import datetime
from typing import Any

from django.core.files import File
from django.core.files.storage import Storage
from django.db.models import Sum
from django.db.models.functions import Length

from ingest.trace.limits import MB
from insights.models import Chunk


class DatabaseStorage(Storage):
    """A file is held in memory a chunk at a time. It has no folders."""

    def _save(self, name: str, content: "File[Any]") -> str:
        # The first chunk is empty, so that an empty file exists too.
        Chunk.objects.create(name=name, number=0, data=b"")
        for number, data in enumerate(content.chunks(MB), 1):
            Chunk.objects.create(name=name, number=number, data=data)
        return name

    def _open(self, name: str, mode: str = "rb") -> "File[Any]":
        chunks = list(Chunk.objects.filter(name=name).order_by("number").values_list("id", flat=True))
        if not chunks:
            raise FileNotFoundError(name)
        copy = tempfile.TemporaryFile()  # noqa: SIM115 (the caller closes it)
        for chunk in chunks:
            copy.write(Chunk.objects.get(id=chunk).data)
        copy.seek(0)
        return File(copy, name)

    def exists(self, name: str) -> bool:
        return Chunk.objects.filter(name=name).exists()

    def size(self, name: str) -> int:
        size: int | None = Chunk.objects.filter(name=name).aggregate(size=Sum(Length("data")))["size"]
        if size is None:
            raise FileNotFoundError(name)
        return size

    def delete(self, name: str) -> None:
        Chunk.objects.filter(name=name).delete()

    def listdir(self, path: str) -> tuple[list[str], list[str]]:
        return [], list(Chunk.objects.filter(number=0).values_list("name", flat=True))

    def get_modified_time(self, name: str) -> datetime:
        first = Chunk.objects.filter(name=name, number=0).first()
        if first is None:
            raise FileNotFoundError(name)
        return first.created_at
