"""What a posterior step records for the wording."""

from dataclasses import dataclass

from twinfer.bayes.prior_spec import Prior


@dataclass(frozen=True)
class Sampling:
    priors: dict[str, dict[str, Prior | str]]
    """By set, then by what each is on, with the values that the defaults took."""


@dataclass(frozen=True)
class Ratios:
    """Terms whose draws are ratios, and so are rounded and drawn on a logarithmic scale."""

    terms: list[str]


@dataclass(frozen=True)
class Reweighted:
    """Some means and SDs came from importance sampling, and not from the saved draws."""


@dataclass(frozen=True)
class Exact:
    """The posterior is conjugate, so its draws are independent and there is no sampler."""


@dataclass(frozen=True)
class Unresolved:
    """The groups whose posteriors did not converge under some set of priors, and are left out."""

    parts: list[str]
