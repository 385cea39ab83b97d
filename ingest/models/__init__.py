from ingest.models.handovers import Handover
from ingest.models.imports import Assembly, Cursor, Import, ImportedFile, Job, Piece
from ingest.models.prices import DownloadedList, Price
from ingest.models.runs import (
    ErasedRun,
    ModelCall,
    Place,
    Project,
    ProjectMove,
    Run,
    Step,
    StepPack,
    Usage,
)
from ingest.models.search import PairFilter, SearchEntry, UnindexedRun

__all__ = [
    "Assembly",
    "Cursor",
    "DownloadedList",
    "ErasedRun",
    "Handover",
    "Import",
    "ImportedFile",
    "Job",
    "ModelCall",
    "PairFilter",
    "Piece",
    "Place",
    "Price",
    "Project",
    "ProjectMove",
    "Run",
    "SearchEntry",
    "Step",
    "StepPack",
    "UnindexedRun",
    "Usage",
]
