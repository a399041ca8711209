"""How far a long step has got. A run passes the latest line of the step's log on to the user."""

import sys
import time

_QUIET_SECONDS = 3
_SECONDS_BETWEEN = 2


class Progress:
    """Call it with each amount of work done. It says nothing of work that ends soon."""

    def __init__(self, total: float, what: str) -> None:
        """`what` follows the percentage: `10,000 resamples`."""
        self.total, self.what, self.done = total, what, 0.0
        self.due = time.monotonic() + _QUIET_SECONDS

    def __call__(self, amount: float = 1) -> None:
        self.done += amount
        if time.monotonic() >= self.due and self.done < self.total:
            print(
                f"{int(100 * self.done / self.total)}% of {self.what}", file=sys.stderr, flush=True
            )
            self.due = time.monotonic() + _SECONDS_BETWEEN
