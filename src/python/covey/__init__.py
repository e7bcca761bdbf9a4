"""Millions of small, independent ODEs, each stopping on its own. docs/guide/python.md is the manual."""

from importlib.metadata import version

from covey import _distributions
from covey._bound import BoundPlan
from covey._cells import AdvanceReport
from covey._distributions import *  # noqa: F403
from covey._events import Event, event
from covey._load import load
from covey._plan import Plan
from covey._records import Dose, Records, dose, records
from covey._result import Report, Result, Status
from covey._run import run
from covey._solve import solve
from covey._stops import Stop, crossing, steady, when
from covey._warnings import CoveyWarning
from covey.chemistry import from_cantera, from_musica
from covey.fitting import Fit, Likelihood, Profile, additive, combined, log_additive, proportional
from covey.imported import UnsupportedError
from covey.petab import from_petab
from covey.sbml import from_sbml
from covey.tracing import trace

__all__ = [
    "AdvanceReport",
    "BoundPlan",
    "CoveyWarning",
    "Dose",
    "Event",
    "Plan",
    "Records",
    "Report",
    "Result",
    "Status",
    "Stop",
    "UnsupportedError",
]
__all__ += ["crossing", "event", "from_cantera", "from_musica", "from_sbml", "load", "run", "solve", "when"]
__all__ += [
    "Fit",
    "Likelihood",
    "Profile",
    "additive",
    "combined",
    "from_petab",
    "log_additive",
    "proportional",
]
__all__ += ["dose", "records", "steady", "trace"]
__all__ += _distributions.__all__
__version__ = version("covey")
