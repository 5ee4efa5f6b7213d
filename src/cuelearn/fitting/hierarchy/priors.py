"""What is believed about the population before its data are seen."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass

import numpy as np

from cuelearn.core.arrays import Floats
from cuelearn.core.checks import check_number
from cuelearn.core.errors import InputError


@dataclass(frozen=True)
class Prior:
    """The prior of one parameter's population in `fit_hierarchical`.

    It is on the scale of z, where a person's parameter is low + (high − low) · Φ(z). So z = 0 is
    the middle of the bounds, and ±1 is 16% of their range from either end. By default, the median
    person is equally likely to be anywhere within the bounds.

    Args:
        mu: The mean of the normal prior of mu, which is the median person's z.
        mu_sd: The standard deviation of that prior.
        b_sd: The standard deviation of the normal prior, around 0, of each covariate's effect.
        sigma_sd: The scale of the half-normal prior of sigma, the spread of z among people.

    Raises:
        InputError: If `mu` is not from −8 to 8, or another value is not from 0.001 to 100.

    Examples:
        Here people are expected to be alike, and low in the bounds.

        >>> import cuelearn as cl
        >>> cl.Prior(mu=-1, sigma_sd=0.3)
        Prior(mu=-1.0, mu_sd=1.0, b_sd=1.0, sigma_sd=0.3)
    """

    mu: float = 0.0
    mu_sd: float = 1.0
    b_sd: float = 1.0
    sigma_sd: float = 1.0

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            limits = (-8, 8) if name == "mu" else (0.001, 100)
            object.__setattr__(self, name, check_number(f"a prior's {name}", value, *limits))


Priors = Prior | Mapping[str, Prior] | None

LAPSE_PRIOR = Prior(mu=-2.0)
"""The median person lapses on 2% of trials, and with probability 0.95 on less than 36%.

Guessing and weak learning look alike. Under a flat prior, which says that the median person
guesses half of the time, data that say little would make people seem sharper than they are.
"""


def prior_table(priors: Priors, axes: Sequence[str], lapses: bool) -> Floats:
    """The fields of each axis's prior. `lapses` is whether `lapse` is a rate from 0 to 1."""
    chosen = {name: LAPSE_PRIOR if lapses and name == "lapse" else Prior() for name in axes}
    if isinstance(priors, Prior):
        priors = {name: priors for name in axes if not (lapses and name == "lapse")}
    if not isinstance(priors, Mapping | None):
        raise InputError(f"priors must be a Prior, or map parameters to them, not {priors!r}")
    for key, prior in (priors or {}).items():
        if not (names := [name for name in axes if key in (name, name.partition("[")[0])]):
            raise InputError(f"priors names {key!r}, but only {', '.join(axes)} have priors")
        if not isinstance(prior, Prior):
            raise InputError(f"the prior of {key} must be a cuelearn.Prior, not {prior!r}")
        chosen |= dict.fromkeys(names, prior)
    return np.array([astuple(prior) for prior in chosen.values()])
