"""The posterior predictive check: do samples from the fitted model look like the data?"""

from statistics import NormalDist

import numpy as np

from twinfer import formatting as fmt
from twinfer.kinds.two_groups.phrases import Comparison
from twinfer.kinds.two_groups.samples import Samples
from twinfer.plotting.canvas import characters, label_axes, legend, new_figure, plain
from twinfer.plotting.chart import Chart
from twinfer.plotting.style import BAYESIAN, INK
from twinfer.present import posterior as bayes

_REPLICATES = 400
_RANKS = 80


def predictive_check(c: Comparison, samples: Samples) -> Chart:
    prior = bayes.prior_names(c.view.results)[0]
    draws, level = c.view.results.draws[prior], c.settings.confidence
    if samples.paired:
        mean = np.log(draws["difference"]) if c.settings.log else draws["difference"]
        panels = [(c.contrast, samples.differences, mean, draws["sd"])]
    else:
        groups = zip(samples.levels, (samples.reference, samples.other), strict=True)
        panels = [(g, values, draws[f"mean[{g}]"], draws[f"sd[{g}]"]) for g, values in groups]
    subtitle = f"{c.view.sizes}; the data beside samples from the model {bayes.under(prior)}"
    figure = new_figure(f"{c.outcome}: posterior predictive check", subtitle, lines=15)
    row = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    label = (
        f"log of {c.outcome}" if c.settings.log else c.outcome + (f" ({c.unit})" if c.unit else "")
    )
    if samples.paired:
        label = f"Paired difference in {label}"
    for axes, (name, values, mean, sd) in zip(row, panels, strict=True):
        ranks = np.unique(np.linspace(1, len(values), _RANKS).round().astype(int))
        replicated = _replicated(ranks, len(values), mean.ravel(), sd.ravel())
        low, high = np.quantile(replicated, [(1 - level) / 2, (1 + level) / 2], axis=0)
        shares = ranks / len(values)
        band = axes.fill_betweenx(shares, low, high, color=BAYESIAN, alpha=0.25, linewidth=0)
        [seen] = axes.plot(np.sort(values)[ranks - 1], shares, ".", color=INK, markersize=4)
        axes.set_title(plain(name, characters(0.8 / len(panels)), lines=2))
        axes.locator_params(nbins=5)
        label_axes(axes, label, share=0.8 / len(panels))
    row[0].set_ylabel("Cumulative share")
    legend(figure, [seen, band], ["Observed", f"{fmt.level_percent(level)} of simulated samples"])
    caption = (
        "Each ordered value, against where it falls in samples of the same size simulated from the "
        "posterior. A run of points outside the band means that the normal model misses the shape."
    )
    return Chart("predictive", figure, caption, "diagnostic")


def _replicated(ranks: np.ndarray, n: int, mean: np.ndarray, sd: np.ndarray) -> np.ndarray:
    """Order statistics of new samples. Uniform ones are sums of gammas, at any sample size."""
    rng = np.random.default_rng(0)
    gaps = rng.dirichlet(np.diff(ranks, prepend=0, append=n + 1), _REPLICATES)
    scores = np.vectorize(NormalDist().inv_cdf)(gaps.cumsum(axis=1)[:, :-1])
    chosen = rng.integers(len(mean), size=(_REPLICATES, 1))
    return mean[chosen] + sd[chosen] * scores
