"""A client of Yesonce, the gate between AI agents and the writes they cannot undo."""

from .answers import Action, Answer, Result
from .client import Client
from .errors import (
    Failed,
    GateError,
    NoResult,
    NotApplied,
    Problem,
    Refused,
    ResultLost,
    Uncertain,
    Undecided,
    Unreachable,
)
from .gate import AsyncGate, Gate

__all__ = [
    "Action",
    "Answer",
    "AsyncGate",
    "Client",
    "Failed",
    "Gate",
    "GateError",
    "NoResult",
    "NotApplied",
    "Problem",
    "Refused",
    "Result",
    "ResultLost",
    "Uncertain",
    "Undecided",
    "Unreachable",
]
