"""The model `uncfam_sampling` of the R package XSLmodels."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.checks import check_count
from cuelearn.core.lanes import any_lane, where
from cuelearn.core.model import Candidates, parameter
from cuelearn.core.random import start_stream, uniform
from cuelearn.xsl.model import softmax_parameter
from cuelearn.xsl.models.uncertainty_familiarity import UncertaintyFamiliarity


@dataclass(frozen=True)
class UncertaintySampling(UncertaintyFamiliarity):
    """`UncertaintyFamiliarity`, for a learner who attends to only a sample of a trial's pairs.

    Between that model's steps 2 and 3, each word of the trial draws K of its objects, with
    replacement and in proportion to s[w, o]. A pair that is never drawn gets s = 0.

    Args:
        X: The strength that a trial shares out, above 0, as in `UncertaintyFamiliarity`.
        B: The weight of uncertainty against familiarity, at least 0, likewise.
        C: The share of each association that survives a trial, above 0 and at most 1.
        K: The number of draws for each word, a whole number from 1 to 1,000. At 1 a word attends
            to one object, and when it is large to nearly all, as without sampling. A fit leaves
            it fixed, so sweep it, or compare fits with several values; 1 to 20 is usual.
        phi: Decision consistency, at least 0, for softmax choice. None is Luce's rule.

    References:
        This is `uncfam_sampling` in the R package XSLmodels, and also its `multi_sampling`. The
        model without sampling is that of Kachergis, Yu and Shiffrin (2012).

    Examples:
        With one draw, a learner strengthens only one of the objects that it sees with a word.

        >>> from cuelearn import xsl
        >>> condition = xsl.Condition([["bim"]], [["cup", "dog"]])
        >>> for K in (1, 50):
        ...     M = xsl.run(xsl.UncertaintySampling(K=K), condition, n_sim=1).fits[0].matrix
        ...     print(sorted(M.values[0].round(2).tolist()))
        [0.01, 0.11]
        [0.06, 0.06]
    """

    K: float = parameter(1, 1000, default=1)
    _: KW_ONLY
    phi: float | None = softmax_parameter()

    stochastic = True

    def sample(self, s: Floats, words: Ints, objects: Ints, rng: Any) -> None:
        for w in words:
            total = 0.0
            for o in objects:
                total += s[w, o]
            # The draws have a stream of their own, so that later ones do not depend on K.
            key, after = int(uniform(rng) * 2**53), rng[0]
            start_stream(rng, key, 0, 0)
            k = 0
            while any_lane(k < self.K):
                point, below = where(k < self.K, uniform(rng) * total, -1.0), 0.0
                for o in objects:
                    size = abs(s[w, o])
                    drawn = (below <= point) & (point < below + size)
                    s[w, o] = where(drawn, -size, s[w, o])  # the sign marks what has been drawn
                    below += size
                k += 1
            for o in objects:
                s[w, o] = where(s[w, o] < 0, -s[w, o], 0.0)
            rng[0] = after

    def __post_init__(self) -> None:
        super().__post_init__()
        self.candidates()

    def candidates(self, varied: Mapping[str, Floats] | None = None) -> Candidates:
        table = super().candidates(varied)
        for K in np.unique(table["K"]).tolist():
            check_count("K", K)
        return table
