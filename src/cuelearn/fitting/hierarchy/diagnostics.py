"""Whether the chains have converged, by ArviZ's measures (Vehtari and colleagues, 2021)."""

from typing import NamedTuple, Self

import numpy as np

from cuelearn.core.arrays import Floats
from cuelearn.fitting.hierarchy.chains import Draws

R_HAT, PERSON_R_HAT = 1.01, 1.05
"""Among hundreds of people's values, some pass 1.01 by chance in chains that have converged."""


class Checks(NamedTuple):
    """R-hat and the effective sample size of each quantity."""

    r_hat: Floats
    ess: Floats

    @classmethod
    def of_population(cls, draws: Draws) -> Self:
        """Rank-normalised R-hat and bulk ESS, as (1 + terms + 1) × axes, with sigma last."""
        both = np.concatenate([draws.beta, draws.sigma[:, :, None]], axis=2)
        return cls._of(both, "rank", "bulk")

    @classmethod
    def of_people(cls, draws: Draws) -> Self:
        """Split R-hat and the ESS of the mean, as people × axes. z has no need of ranks."""
        return cls._of(draws.z, "split", "mean")

    @classmethod
    def _of(cls, values: Floats, r_hat: str, ess: str) -> Self:
        from arviz_stats.base import array_stats

        values = np.ascontiguousarray(np.moveaxis(values, (0, 1), (-2, -1)))
        with np.errstate(all="ignore"):  # chains that never moved
            found = array_stats.rhat(values, method=r_hat), array_stats.ess(values, method=ess)
        return cls(np.nan_to_num(found[0], nan=np.inf, posinf=np.inf), np.nan_to_num(found[1]))

    def shortfall(self, r_hat: float, ess: float) -> float:
        """About how many times as many draws it would take to reach these. At most 1 if met."""
        return max((self.r_hat.max() - 1) / (r_hat - 1), ess / max(self.ess.min(), 1))
