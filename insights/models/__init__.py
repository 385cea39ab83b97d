from insights.models.accounts import Clearance, Invitation, PasswordTries, Token
from insights.models.analysis import Analysis, CallCounts, PatternTotals, Signal, Tuning
from insights.models.budgets import Budget, BudgetAlert
from insights.models.guard import LiveRun, LiveTrip, ReplayedColdStart, ReplayedTrip
from insights.models.inbox import UNRESOLVED, Alias, Event, Finding, Insight, Severity, Status
from insights.models.plans import Plan
from insights.models.rollups import (
    ALL_PROJECTS,
    Rolled,
    RolledCalls,
    RolledContext,
    RolledRunContext,
    RolledUsage,
    RolledWaste,
    Span,
)
from insights.models.spend import CallSpend, ContextSpend, StoredLayout, SubagentStart
from insights.models.stages import Pace, Redaction, StageRecord
from insights.models.team import Announcement, Chunk, TimeZone, Wait

__all__ = [
    "ALL_PROJECTS",
    "UNRESOLVED",
    "Alias",
    "Analysis",
    "Announcement",
    "Budget",
    "BudgetAlert",
    "CallCounts",
    "CallSpend",
    "Chunk",
    "Clearance",
    "ContextSpend",
    "Event",
    "Finding",
    "Insight",
    "Invitation",
    "LiveRun",
    "LiveTrip",
    "Pace",
    "PasswordTries",
    "PatternTotals",
    "Plan",
    "Redaction",
    "ReplayedColdStart",
    "ReplayedTrip",
    "Rolled",
    "RolledCalls",
    "RolledContext",
    "RolledRunContext",
    "RolledUsage",
    "RolledWaste",
    "Severity",
    "Signal",
    "Span",
    "StageRecord",
    "Status",
    "StoredLayout",
    "SubagentStart",
    "TimeZone",
    "Token",
    "Tuning",
    "Wait",
]
