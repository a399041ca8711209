"""A family's likelihood on one basis, from which the classical fit and the posterior start."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from twinfer.bayes.modes import LogDensity
from twinfer.regression.basis import Basis
from twinfer.regression.likelihood.function import Likelihood, Maximum, maximise
from twinfer.regression.likelihood.separation import separated_rows
from twinfer.regression.likelihood.subsampling import subsampled

_GUESSED_FROM = 20_000
# Such a guess is right to two digits, and each of Newton's steps doubles them.
_STEPS_FROM_GUESS = 2


def glm(
    outcome: np.ndarray, rows: np.ndarray, family: str, alpha: float = 0, **options: Any
) -> Callable[[], Any]:
    """statsmodels' model, made on demand: the sampler's step has no use for its import."""

    def make() -> Any:
        from statsmodels.genmod import families
        from statsmodels.genmod.generalized_linear_model import GLM

        chosen = getattr(families, family)(**({"alpha": alpha} if alpha else {}))
        return GLM(outcome, rows, chosen, hasconst=False, **options)

    return make


@dataclass(frozen=True)
class Model:
    basis: Basis
    likelihood: Likelihood
    start: np.ndarray
    """The point at which no predictor matters."""
    glm: Callable[[], Any] | None = None
    """The same model as statsmodels' GLM, where it is one."""
    thresholds: dict[str, np.ndarray] = field(default_factory=dict)
    """These replace the intercept: each is minus it, plus this sum of the further parameters."""
    scale: str = ""
    """The name of a positive parameter whose log the sampler adds to the point."""
    centre: float = 0.0
    """Of the default prior on the linear predictor's mean."""
    near: np.ndarray | None = None
    """The maximum, or nearly, where making the model has already found it."""

    @property
    def names(self) -> list[str]:
        """Of the terms reported."""
        return [*self.thresholds, *self.basis.names[bool(self.thresholds) :]]

    def reported(self, directions: np.ndarray) -> np.ndarray:
        """From a direction for each coefficient that is not aliased, to one for each of `names`."""
        padded = np.pad(directions, [(0, 0), (0, len(self.start) - self.basis.rank)])
        cuts = [np.append(-directions[0], further) for further in self.thresholds.values()]
        return np.vstack([*cuts, padded[bool(cuts) :]])

    def for_sampler(self) -> "Model":
        return self

    def guess(self, brief: bool) -> np.ndarray:
        """Where to climb from. Some of very many rows show that, and save most of the steps."""
        if brief and self.near is not None:
            return self.near
        first, *others = self.likelihood.parts
        if (step := len(first.rows) // _GUESSED_FROM | 1) == 1:
            return self.start
        some = replace(first[::step], rows=first.rows[::step].copy("F"))
        top = maximise(Likelihood((replace(some, counts=some.counts * step), *others)), self.start)
        return top.point if top.proven_finite else self.start

    def climb(self, start: np.ndarray | None = None) -> Maximum:
        """statsmodels fits it. One more step proves that it did, or takes over where it failed."""
        start = self.start if start is None else start
        if self.glm:
            steps = 10 if start is self.start else _STEPS_FROM_GUESS
            options = {"full_output": False, "skip_hessian": True, "ridge_factor": 0, "disp": False}
            # Importing statsmodels turns its warnings on, so that comes first.
            made = self.glm()
            with warnings.catch_warnings(action="ignore"), suppress(np.linalg.LinAlgError):
                found = made.fit(start, steps, "newton", **options).params
                if (top := maximise(self.likelihood, found)).proven_finite:
                    return top
        return maximise(self.likelihood, start)

    def separates(self, free: np.ndarray) -> bool:
        """Whether the likelihood rises without end in the span of these orthonormal columns."""
        return bool(separated_rows(self.likelihood.rows @ free).any())

    def information(self, point: np.ndarray) -> np.ndarray | None:
        """That in each row of the first part, where standard errors do not use the curvature."""
        return None

    def density(
        self, centre: np.ndarray, root: np.ndarray | None, rng: np.random.Generator
    ) -> LogDensity:
        """The log likelihood for the sampler. Where the posterior is affects only its cost."""
        first, *others = self.likelihood.parts
        observed, rest = subsampled(first, centre, root, rng), Likelihood(tuple(others))
        return lambda points: observed(points, 1.0) + rest.values(points)
