"""The one sampler: emcee's Metropolis-Hastings move with a fitted independence proposal.

No walker's proposal depends on another walker, so they are independent chains and R-hat across
them is valid. They share the proposal's blind spots, so a model must supply all its modes.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from twinfer.bayes.adaptation import Batch, improve
from twinfer.bayes.convergence import Diagnostics, diagnose
from twinfer.bayes.modes import LogDensity, Mode
from twinfer.bayes.proposal import Proposal
from twinfer.errors import UserError
from twinfer.progress import Progress

Terms = dict[str, np.ndarray]

_BLOCK_POINTS = 8192
# Below this, rounding error in a log density would move acceptance rates.
_LOWEST_LOG_DENSITY = -1e13


@dataclass(frozen=True)
class Goal:
    """What every term must reach. Chance alone puts R-hat near 1 + chains / ESS."""

    ess: int
    r_hat: float
    chains: int


REPORTED = Goal(ess=10_000, r_hat=1.01, chains=64)


@dataclass(frozen=True)
class Target:
    """A posterior on unconstrained parameters. Points are rows: (points, parameters)."""

    log_density: LogDensity
    """Up to a constant, with Jacobians. NaN counts as impossible, and overflow is silenced."""
    modes: Sequence[Mode]
    """A rough normal approximation at every mode that matters, as from `find_modes`."""
    terms: Callable[[np.ndarray, np.random.Generator], Terms]
    """The reported terms at each point. Any that were integrated out are drawn here."""
    budget: int = 4_000_000
    """The most points at which to evaluate the density."""


@dataclass(frozen=True)
class Posterior:
    draws: Terms
    """By term, of shape (chains, draws)."""
    diagnostics: dict[str, Diagnostics]
    goal: Goal = REPORTED
    log_mass: float = math.nan
    """The log of the density's integral, by importance sampling."""
    left_out: Sequence[str] = ()
    """Independent parts that did not converge."""

    @classmethod
    def of(cls, draws: Terms, goal: Goal = REPORTED, log_mass: float = math.nan) -> "Posterior":
        return cls(draws, {term: diagnose(own) for term, own in draws.items()}, goal, log_mass)

    @property
    def ess(self) -> float:
        return min(found.ess_bulk for found in self.diagnostics.values())

    @property
    def r_hat(self) -> float:
        return max(found.r_hat for found in self.diagnostics.values())

    @property
    def converged(self) -> bool:
        return self.ess >= self.goal.ess and self.r_hat <= self.goal.r_hat


def sample_posterior(
    target: Target, seed: np.random.SeedSequence, goal: Goal = REPORTED
) -> Posterior:
    """Sample until every term meets the goal, or the budget is spent.

    The proposal is frozen while the chains run. If they mix much worse than it promised, they are
    discarded, and it is refitted to the points that held them up.
    """
    with np.errstate(all="ignore"):
        run = _Run(target, np.random.Generator(np.random.SFC64(seed)), goal)
        while True:
            run.adapt()
            posterior = run.walk()
            if posterior.converged or run.left < target.budget / 4:
                return posterior


def _require_computable(log_densities: np.ndarray) -> None:
    if not log_densities.max() > _LOWEST_LOG_DENSITY:
        raise UserError(
            "The priors are so narrow, or so far from the data, that the posterior cannot be "
            "computed. Check that they are in the data's unit, or leave them out.",
            "priors",
        )


class _Run:
    """The proposal so far, the latest evidence on its fit, and what is left of the budget."""

    def __init__(self, target: Target, rng: np.random.Generator, goal: Goal) -> None:
        self.target, self.rng, self.goal, self.left = target, rng, goal, target.budget
        heights = target.log_density(np.array([mode.centre for mode in target.modes]))
        _require_computable(heights)
        self.proposal = Proposal.at_modes(target.modes, heights)
        self.size = len(target.modes[0].centre)
        self.trial_points = 1000 + 100 * (self.size + len(target.modes))
        self.batches = [self.draw(self.proposal.guarded(), self.trial_points)]

    def draw(self, proposal: Proposal, count: int) -> Batch:
        self.left -= count
        points = proposal.draw(self.rng, count)
        heights = self.target.log_density(points.T)
        heights = np.where(np.isfinite(heights), heights, -np.inf)
        _require_computable(heights)
        return Batch(points, heights - proposal.log_density(points))

    def adapt(self) -> None:
        """Refit while the likely saving in the run exceeds the cost of another trial."""
        best = self.proposal, self.batches[-1]
        spent = 0
        while self.left > self.target.budget / 2:
            saving = self.goal.ess * (self.batches[-1].steps_per_draw - 1.4) / 2
            if saving < spent + self.trial_points:
                return
            self.proposal = improve(self.proposal, self.batches, self.rng)
            count = max(self.trial_points, spent // 8)
            self.batches = [*self.batches[-3:], self.draw(self.proposal.guarded(), count)]
            spent += count
            if self.batches[-1].steps_per_draw < best[1].steps_per_draw:
                best = self.proposal, self.batches[-1]
        self.proposal = best[0]
        self.batches.append(best[1])

    def walk(self) -> Posterior:
        trial = self.batches[-1]
        expected = min(1.05 * self.goal.ess * trial.steps_per_draw, self.left / 2)
        thin = max(1, int(expected / self.goal.ess / 1.5))
        chains = _Chains(self, self.goal.chains, thin)
        wanted = expected
        while True:
            posterior = chains.extend(wanted)
            if posterior.converged:
                return posterior
            shortfall = max(1.08 * self.goal.ess / max(posterior.ess, 1), 1.1)
            if posterior.r_hat > self.goal.r_hat:
                shortfall = max(shortfall, 1.3)
            wanted = chains.points * (shortfall - 1)
            if wanted > self.left or chains.points + wanted > 4 * expected:
                self.batches = [*self.batches[-3:], chains.hardest]
                return posterior


class _Chains:
    """Walkers under one frozen proposal.

    An independence proposal ignores where the walkers are, so many steps' candidates are drawn
    and evaluated in one call, and handed to emcee's move a step at a time. `EnsembleSampler`
    would spend most of each step on chores: looping over walkers, and copying its random state.
    Each point's `log_prob` is less the proposal's log density, which is the Hastings correction.
    """

    def __init__(self, run: _Run, walkers: int, thin: int) -> None:
        import emcee  # It brings in scipy.stats and h5py, which a classical run does not need.

        self.run, self.walkers, self.thin = run, walkers, thin
        self.proposal = run.proposal.guarded()
        self.hardest = trial = run.batches[-1]
        self.points = 0
        self.log_masses: list[float] = []
        self.draws: Terms = {}
        # Resampling by weight starts the walkers close to equilibrium.
        chosen = run.rng.choice(len(trial.log_ratios), walkers, p=trial.weights())
        self.offer = trial.points.T[chosen], trial.log_ratios[chosen]
        self.state = emcee.State(*self.offer)
        self.move = emcee.moves.MHMove(lambda *_: (self.offer[0], 0.0))
        random = np.random.RandomState(run.rng.bit_generator)
        self.model = emcee.model.Model(None, lambda _: (self.offer[1], None), map, random)

    def _offers(self, steps: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        blocks = math.ceil(steps * self.walkers / _BLOCK_POINTS)
        advance = Progress(blocks, f"{steps * self.walkers:,} steps of the sampler")
        for _ in range(blocks):
            batch = self.run.draw(self.proposal, math.ceil(steps / blocks) * self.walkers)
            advance()
            top = batch.log_ratios.max()
            self.log_masses.append(top + math.log(np.exp(batch.log_ratios - top).mean()))
            if top > self.hardest.log_ratios.max():
                self.hardest = batch
            points = batch.points.T.reshape(-1, self.walkers, self.run.size)
            yield from zip(points, batch.log_ratios.reshape(-1, self.walkers), strict=True)

    def extend(self, points: float) -> Posterior:
        """Take about this many more steps, over all walkers, and diagnose everything kept."""
        length = 2 * max(4, math.ceil(points / self.walkers / self.thin / 2))
        warm_up = 0 if self.draws else 8
        offers = self._offers((warm_up + length) * self.thin)
        path = np.empty((self.run.size, self.walkers, warm_up + length))
        for step in range(warm_up + length):
            for _ in range(self.thin):
                self.offer = next(offers)
                self.state, _ = self.move.propose(self.model, self.state)
            path[:, :, step] = self.state.coords.T
        self.points += length * self.thin * self.walkers
        kept = path[:, :, warm_up:].reshape(self.run.size, -1).T
        for term, values in self.run.target.terms(kept, self.run.rng).items():
            new, earlier = values.reshape(self.walkers, length), self.draws.get(term)
            self.draws[term] = new if earlier is None else np.hstack([earlier, new])
        log_mass = np.logaddexp.reduce(self.log_masses) - math.log(len(self.log_masses))
        return Posterior.of(dict(self.draws), self.run.goal, log_mass)
