"""What the report needs to know of the reference values, beyond the tables."""

from dataclasses import dataclass

import numpy as np

from twinfer.stats.order_statistics import recording_step


@dataclass(frozen=True)
class Recording:
    step: float
    """The unit to which the values were rounded."""
    never_negative: bool

    @classmethod
    def of(cls, values: np.ndarray) -> "Recording":
        return cls(recording_step(np.sort(values)), bool(values.min() >= 0))


@dataclass(frozen=True)
class Mixing:
    by_group: dict[str, bool | None]
    """Whether values said to be healthy look mixed with ill ones. None if it cannot be told."""
