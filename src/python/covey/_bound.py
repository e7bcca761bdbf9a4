import threading

from covey import _core, _warnings
from covey._addresses import Addresses
from covey._result import Report, Result, warn_of_failures


class BoundPlan:
    """A plan on fixed arrays, from `Plan.bind`. They are checked once, so a run costs little."""

    __slots__ = ("_addresses", "_core", "_lock", "result")

    def __init__(self, core: _core.Plan, result: Result, addresses: Addresses) -> None:
        self._addresses = addresses
        self._core = core
        self._lock = threading.RLock()
        self.result = result

    def run(self) -> Result:
        """Integrates what the inputs hold now, into the arrays of `result`."""
        with self._lock:
            self._addresses.check()
            self.result._summary = None
            may_have_failures = self._core.run(False, None)
            if warnings := self._core.warnings():
                _warnings.warn(warnings)
            if may_have_failures:
                warn_of_failures(self.result["status"], warnings)
        return self.result

    @property
    def report(self) -> Report | None:
        """Of the last run."""
        with self._lock:
            fields = self._core.report()
        return Report(*fields) if fields else None
