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
    "Piece",
    "Place",
    "Price",
    "Project",
    "ProjectMove",
    "Run",
    "Step",
    "StepPack",
    "Usage",
]
