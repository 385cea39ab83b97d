from ingest.models.handovers import Handover
from ingest.models.imports import Assembly, Cursor, Import, ImportedFile, Job, Piece
from ingest.models.prices import DownloadedList, Price
from ingest.models.runs import (
    UNDATED,
    Dated,
    ErasedRun,
    ModelCall,
    Place,
    Project,
    ProjectMove,
    Run,
    StaleDay,
    Step,
    StepPack,
    Usage,
)
from ingest.models.search import GramFilter, PairFilter, SearchEntry, UnindexedRun

__all__ = [
    "UNDATED",
    "Assembly",
    "Cursor",
    "Dated",
    "DownloadedList",
    "ErasedRun",
    "GramFilter",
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
    "StaleDay",
    "Step",
    "StepPack",
    "UnindexedRun",
    "Usage",
]
