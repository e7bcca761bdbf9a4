"""Estimation problems in PEtab. docs/guide/fitting.md is the manual."""

from covey.petab._problem import Problem, from_petab

__all__ = ["Problem", "from_petab"]
