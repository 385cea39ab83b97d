from ingest.models.imports import Assembly, Cursor, Import, ImportedFile, Job, Piece
from ingest.models.runs import ErasedRun, ModelCall, Part, Price, Project, Run, Step, Usage

__all__ = [
    "Assembly",
    "Cursor",
    "ErasedRun",
    "Import",
    "ImportedFile",
    "Job",
    "ModelCall",
    "Part",
    "Piece",
    "Price",
    "Project",
    "Run",
    "Step",
    "Usage",
]
