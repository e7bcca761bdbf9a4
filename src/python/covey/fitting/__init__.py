"""From data to parameters. docs/guide/fitting.md is the manual."""

from covey.fitting._fit import Fit
from covey.fitting._likelihood import Likelihood
from covey.fitting._noise import Noise, additive, combined, log_additive, proportional
from covey.fitting._profile import Profile

__all__ = ["Fit", "Likelihood", "Noise", "Profile", "additive", "combined", "log_additive", "proportional"]
