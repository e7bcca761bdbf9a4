import sys
import time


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
