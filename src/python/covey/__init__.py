"""Millions of small, independent ODEs, each stopping on its own. docs/python.md is the manual."""

from importlib.metadata import version

from covey._bound import BoundPlan
from covey._load import load
from covey._plan import Plan, solve
from covey._result import Report, Result, Status
from covey._stops import Stop, crossing, when

__all__ = ["BoundPlan", "Plan", "Report", "Result", "Status", "Stop", "crossing", "load", "solve", "when"]
__version__ = version("covey")
