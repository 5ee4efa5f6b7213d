"""Dayan and Kakade (2001), NIPS 13, 451–457."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.jit import inline
from cuelearn.core.lanes import any_lane, zeros
from cuelearn.core.model import option, parameter
from cuelearn.xsl.model import WordModel, softmax_parameter


@dataclass(frozen=True)
class Kalman(WordModel):
    """Error-driven learning whose rate is the learner's uncertainty.

    Every variance grows by `tau2` on each trial. Then, for each object o that is updated, with
    y = 1 if it is present and 0 if not, and x the 0/1 vector of the trial's words:

        independent:  k = v / (v + sigma2_obs);  M[w, o] += k · (y − M[w, o]);  v *= 1 − k
        full:         u = S x;  k = u / (xᵀu + sigma2_obs)
                      M[:, o] += k · (y − xᵀM[:, o]);  S −= k uᵀ

    Args:
        tau2: The variance that each trial adds, at least 0. At 0 learning slows down for good,
            and the larger it is, the more the latest trials count.
        sigma2_obs: The variance of an observation, above 0. The larger it is, the less the learner
            trusts a trial, and so the slower it learns.
        sigma2_0: The variance before the first trial, above 0. The larger it is, the faster the
            first trials are learned. Only the ratios of the three matter, so fits leave it fixed.
        covariance: `"independent"` keeps a variance v for each cell. `"full"` keeps a word × word
            covariance S for each object, so that words compete, and even absent ones change.
        outcomes: `"present"` updates the trial's objects, and `"all"` the absent ones as well.
        phi: Decision consistency, at least 0, for softmax choice: at 0 the learner guesses, and
            when it is large the learner picks the strongest object. None is Luce's rule.

    References:
        Dayan, P., and Kakade, S. (2001). Explaining away in weight space. *Advances in Neural
        Information Processing Systems*, 13, 451–457.

    Examples:
        Backward blocking: once "bim" alone is heard with the cup, the absent "tol" loses strength.

        >>> from cuelearn import xsl
        >>> condition = xsl.Condition([["bim", "tol"], ["bim"]], [["cup"], ["cup"]])
        >>> run = xsl.run(xsl.Kalman(tau2=0, covariance="full"), condition, trajectory=True)
        >>> run.fits[0].trajectory.sel(word="tol", object="cup").values.round(2).tolist()
        [0.33, 0.2]
    """

    tau2: float = parameter(fit=(1e-6, 1), default=0.01)
    sigma2_obs: float = parameter(above=True, fit=(0.01, 2000), default=1.0)
    sigma2_0: float = parameter(above=True, default=1.0)
    covariance: str = option("independent", "full")
    outcomes: str = option("present", "all")
    phi: float | None = softmax_parameter()

    compiled = "lanes"

    def state_size(self, n_words: int, n_objects: int) -> int:
        n_filters = 1 if self.outcomes == "all" else n_objects
        return n_words * (2 * n_objects + n_filters * (n_words if self.covariance == "full" else 1))

    def start(self, M: Floats) -> Any:
        n_words, n_objects = M.shape
        # Objects that are always updated together have the same variances, and share a filter.
        n_filters = 1 if self.outcomes == "all" else n_objects
        S = zeros(M, (n_filters, n_words, n_words if self.covariance == "full" else 1))
        # What every variance has in common is kept apart, so that adding tau2 is one addition.
        common = zeros(M, (1,))
        common[0] = self.sigma2_0
        return M, S, common, np.zeros(n_objects), zeros(M, (n_words,)), zeros(M, (n_objects,))

    def step(self, state: Any, words: Ints, objects: Ints, rng: Any) -> None:
        M, S, common, y, u, error = state
        common[0] += self.tau2
        for o in objects:
            y[o] = 1
        for i in range(1 if self.outcomes == "all" else len(objects)):
            first = 0 if self.outcomes == "all" else np.int64(objects[i])
            updated = range(first, M.shape[1] if self.outcomes == "all" else first + 1)
            if self.covariance == "full":
                _full(M, S[first], common[0], self.sigma2_obs, words, updated, y, u, error)
            else:
                _independent(M, S[first], common[0], self.sigma2_obs, words, updated, y)
        for o in objects:
            y[o] = 0

    def strengths(self, state: Any) -> Floats:
        return state[0]


@inline
def _independent(
    M: Floats, own: Floats, common: float, sigma2_obs: float, words: Ints, updated: range, y: Floats
) -> None:
    for w in words:
        v = own[w, 0] + common
        k = v / (v + sigma2_obs)
        for o in updated:
            M[w, o] += k * (y[o] - M[w, o])
        own[w, 0] -= k * v


@inline
def _full(
    M: Floats,
    S: Floats,
    common: float,
    sigma2_obs: float,
    words: Ints,
    updated: range,
    y: Floats,
    u: Floats,
    error: Floats,
) -> None:
    n = len(S)
    for i in range(n):
        u[i] = 0.0
    for o in updated:
        error[o] = y[o]
    for w in words:
        for i in range(n):
            u[i] += S[w, i]
        u[w] += common
        for o in updated:
            error[o] -= M[w, o]
    variance = sigma2_obs
    for w in words:
        variance += u[w]
    precision = 1 / variance
    for i in range(n):
        if any_lane(u[i] != 0):  # most words have never been heard with a given object
            k = u[i] * precision
            for o in updated:
                M[i, o] += k * error[o]
            for j in range(n):
                S[i, j] -= k * u[j]
