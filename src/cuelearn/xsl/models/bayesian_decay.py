"""The model `bayesian_decay` of the R package XSLmodels."""

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.lanes import exp, log, zeros
from cuelearn.core.model import parameter
from cuelearn.engine.choice import softmax
from cuelearn.xsl.model import WordModel
from cuelearn.xsl.study import Study


@dataclass(frozen=True)
class BayesianDecay(WordModel):
    """Bayes' rule for which word names each object, with evidence that need not be decisive.

    P starts equal everywhere. On each trial:

        P[w, o] *= delta     if the word and the object are both present
        P[w, o] *= alpha     if only one of them is

    Each column of P is scaled to sum to 1. M is P^ch_dec, with each row scaled to sum to 1.

    If the words of each condition are equally frequent, only `ch_dec` and `delta / alpha²` matter,
    so a fit then leaves `delta` fixed, and counts two parameters.

    Args:
        alpha: The likelihood of meeting a word or its object without the other, above 0. Near 0,
            one such trial rules the pair out, and at 1 it counts for nothing.
        delta: The likelihood of meeting them together, above 0. The larger it is, the more each
            such trial counts for the pair.
        ch_dec: Decision consistency, above 0. Near 0 the learner guesses, at 1 it matches its
            choices to P, and when it is large it picks the likeliest object.

    References:
        This is `bayesian_decay` in the R package XSLmodels.

    Examples:
        The smaller `alpha` is, the nearer the learner comes to deducing each word's object.

        >>> from cuelearn import xsl
        >>> pairs = [[1, 2], [2, 3], [3, 1]]
        >>> for alpha in (0.5, 0.1):
        ...     run = xsl.run(xsl.BayesianDecay(alpha), xsl.Condition(pairs, pairs))
        ...     print(run.fits[0].p_correct.round(2))
        [0.67 0.67 0.67]
        [0.98 0.98 0.98]
    """

    alpha: float = parameter(above=True, fit=(1e-5, 10), default=0.5)
    delta: float = parameter(above=True, fit=(1e-5, 10), default=1.0)
    ch_dec: float = parameter(above=True, fit=(1e-5, 10), default=1.0)

    compiled = "lanes"

    def start(self, M: Floats) -> Any:
        return M, zeros(M, M.shape), zeros(M, (len(M),))

    def step(self, state: Any, words: Ints, objects: Ints, rng: Any) -> None:
        # The order of the trials makes no difference to P, so it is enough to count them.
        _, together, heard = state
        for w in words:
            heard[w] += 1
            for o in objects:
                together[w, o] += 1

    def strengths(self, state: Any) -> Floats:
        M, together, heard = state
        n_words, n_objects = M.shape
        log_alpha, log_delta = log(self.alpha), log(self.delta)
        for o in range(n_objects):
            for w in range(n_words):
                # The trials with o, which this leaves out, are the same all down the column.
                alone = heard[w] - 2 * together[w, o]
                M[w, o] = together[w, o] * log_delta + alone * log_alpha
            top, total = M[:, o].max(), 0.0
            for w in range(n_words):
                total += exp(M[w, o] - top)
            log_total = top + log(total)
            for w in range(n_words):
                M[w, o] -= log_total  # log P
        for w in range(n_words):
            per_unit = 1 / softmax(M[w], n_objects, self.ch_dec)
            for o in range(n_objects):
                M[w, o] *= per_unit
        return M

    def usual_free(self, data: Study) -> list[str]:
        words, starts = data.design.words, data.design.words.starts[data.design.first_trial]
        counts = (np.bincount(words.codes[first:end]) for first, end in itertools.pairwise(starts))
        unequal = any(len(set(n)) > 1 for n in counts)
        return [name for name in super().usual_free(data) if unequal or name != "delta"]
