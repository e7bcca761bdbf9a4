"""Turns a right side that was written for SciPy into the text of its equations."""

from covey.tracing import _functions  # noqa: F401
from covey.tracing._trace import trace

__all__ = ["trace"]
