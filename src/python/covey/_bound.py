import threading
from collections.abc import Callable
from typing import Any

from covey import _core, _warnings
from covey._addresses import Addresses
from covey._result import Report, Result, warn_of_failures
from covey._versions import VersionCounters


class BoundPlan:
    """A plan on fixed arrays, from `Plan.bind`. They are checked once, so a run costs little."""

    __slots__ = ("_addresses", "_bind_again", "_core", "_lock", "_versions", "result")

    def __init__(
        self, core: _core.Plan, result: Result, addresses: Addresses, bind_again: Callable[[], "BoundPlan"]
    ) -> None:
        self._addresses = addresses
        self._bind_again = bind_again
        self._core = core
        self._lock = threading.RLock()
        self._versions = VersionCounters(result.columns.values())
        self.result = result

    def __reduce__(self) -> tuple[Any, ...]:
        """The copy is bound to the copies of the arrays."""
        return self._bind_again, ()

    def run(self) -> Result:
        """Integrates what the inputs hold now, into the arrays of `result`."""
        with self._lock:
            self._addresses.check()
            self.result._summary = None
            self._versions.increment()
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
