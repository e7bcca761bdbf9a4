import sys
import warnings
from collections.abc import Iterable
from types import FrameType


class CoveyWarning(RuntimeWarning):
    """A run has ended, but some of its results are missing or doubtful."""


def warn(messages: Iterable[str]) -> None:
    """At the line that called covey."""
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame is not None and str(frame.f_globals.get("__package__")).partition(".")[0] == "covey":
        frame, level = frame.f_back, level + 1
    for message in messages:
        warnings.warn(message, CoveyWarning, stacklevel=level)
