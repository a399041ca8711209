import numpy as np
import pytest

from twinfer.kinds.two_groups.pairwise_sums import PairwiseSums

SHAPES = {
    "continuous": lambda z: z,
    "rounded": lambda z: z.round(2),
    "few values": np.sign,
    "constant": np.ones_like,
    "mostly zero": lambda z: np.where(z < 0.5, 0, z),
    "gross errors": lambda z: np.where(z > 2.5, 1e18 * z, z),
    "far from zero": lambda z: 1.7e12 + z,
    "barely different": lambda z: 1e16 + z,
    "tiny": lambda z: 1e-200 * z,
}


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
@pytest.mark.parametrize("sizes", [(2, 3), (5, 4000), (700, 500)])
@pytest.mark.parametrize("sign", [1, -1])
def test_sums_by_rank_are_those_of_the_sorted_sums(shape, sizes, sign):
    rng = np.random.default_rng(1)
    a, b = (shape(rng.normal(size=size)) for size in sizes)
    b = sign * b
    extra = np.sort(a + b[0])
    expected = np.sort(np.r_[np.add.outer(a, b).ravel(), extra])
    ranks = [1, len(expected), *rng.integers(1, len(expected), 10)]
    sums = PairwiseSums(a, b, extra)
    found = [sums.at(rank) for rank in ranks]
    np.testing.assert_allclose(found, expected[np.subtract(ranks, 1)], rtol=1e-15)
