"""How often the 95% interval for Cramér's V holds the true value. Prints a table for the docs."""

import numpy as np

from twinfer.kinds.independence.contingency import associate, cramers_v

SAMPLES = 1500
SIZES = (50, 200, 2000)


def by_rates(sizes: list[float], rates: list[float]) -> np.ndarray:
    return (np.array([1 - np.array(rates), rates]) * sizes / sum(sizes)).T


def agreeing(weight: float) -> np.ndarray:
    shares = np.array([0.5, 0.3, 0.15, 0.05])
    return (1 - weight) * np.outer(shares, shares) + weight * np.diag(shares)


POPULATIONS = {
    "2 × 2, independent": by_rates([1, 1], [0.5, 0.5]),
    "2 × 2, rates 35% and 65%": by_rates([1, 1], [0.35, 0.65]),
    "2 × 2, rates 10% and 90%": by_rates([1, 1], [0.1, 0.9]),
    "2 × 2, rates 5% and 40%, the second level 10% of rows": by_rates([9, 1], [0.05, 0.4]),
    "2 × 2, rates 5% and 60%, the second level 2% of rows": by_rates([49, 1], [0.05, 0.6]),
    "3 × 2, rates 10%, 10% and 70%, the third level rare": by_rates([10, 10, 1], [0.1, 0.1, 0.7]),
    "5 × 2, unequal levels": by_rates([5, 4, 3, 2, 1], [0.1, 0.15, 0.2, 0.4, 0.6]),
    "20 × 2, rates 20% to 60%": by_rates([1] * 20, list(np.linspace(0.2, 0.6, 20))),
    "4 × 4, unequal levels, weak": agreeing(0.1),
    "4 × 4, unequal levels, strong": agreeing(0.7),
}


def true_v(chances: np.ndarray) -> float:
    independent = np.outer(chances.sum(axis=1), chances.sum(axis=0))
    return np.sqrt(((chances - independent) ** 2 / independent).sum() / (min(chances.shape) - 1))


def coverage(chances: np.ndarray, n: int, rng: np.random.Generator) -> float:
    """Levels that a sample lacks are dropped, as in an analysis."""
    truth, covered, seed = true_v(chances), [], np.random.SeedSequence(1)
    for drawn in rng.multinomial(n, chances.ravel(), SAMPLES).reshape(-1, *chances.shape):
        counts = drawn[drawn.any(axis=1)][:, drawn.any(axis=0)]
        if min(counts.shape) > 1:
            _, lower, upper = cramers_v(counts, associate(counts), 0.95, seed)
            covered.append(lower <= truth <= upper)
    return float(np.mean(covered))


if __name__ == "__main__":
    generator = np.random.default_rng(1)
    print("| Population | V |", " | ".join(f"n = {n:,}" for n in SIZES), "|")
    print("|---" * (2 + len(SIZES)) + "|")
    for name, population in POPULATIONS.items():
        shares = [f"{coverage(population, n, generator):.1%}" for n in SIZES]
        print(f"| {name} | {true_v(population):.2f} |", " | ".join(shares), "|")
