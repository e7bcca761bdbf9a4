import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Progress = bool | Callable[[float], object]


class ProgressBar:
    """On standard error, once a run has lasted long enough to want one."""

    WIDTH = 30
    PATIENCE = 0.5

    def __init__(self) -> None:
        self._start = time.monotonic()
        self._is_shown = False

    def __call__(self, share: float) -> None:
        if time.monotonic() - self._start < self.PATIENCE:
            return
        self._is_shown = True
        bar = "#" * int(share * self.WIDTH)
        print(f"\rcovey [{bar:<{self.WIDTH}}] {share:4.0%}", end="", file=sys.stderr, flush=True)

    def close(self) -> None:
        if self._is_shown:
            print(file=sys.stderr)


@contextmanager
def listening(progress: Progress) -> Iterator[Callable[[float], object] | None]:
    """The function to tell of a run's progress, if any. It hears 1 once the run is complete."""
    listener = ProgressBar() if progress is True else progress or None
    if listener is not None and not callable(listener):
        raise TypeError("progress is True, False, or a function of the share that is done")
    try:
        yield listener
        if listener is not None:
            listener(1.0)
    finally:
        if isinstance(listener, ProgressBar):
            listener.close()
