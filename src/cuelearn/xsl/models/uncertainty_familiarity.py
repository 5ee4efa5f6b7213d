"""Kachergis, Yu and Shiffrin (2012), Psychonomic Bulletin & Review 19, 317–324."""

from dataclasses import dataclass
from typing import Any

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.jit import inline
from cuelearn.core.lanes import exp, maximum, zeros
from cuelearn.core.model import parameter
from cuelearn.xsl.decay import decay, new_scale, settle, version
from cuelearn.xsl.entropies import Side, add, entropy, fill, meet, new_sides
from cuelearn.xsl.model import WordModel, softmax_parameter


@dataclass(frozen=True)
class UncertaintyFamiliarity(WordModel):
    """Attention goes to pairs that are already strong, and to words and objects that are uncertain.

    On a trial with words W and objects O:

    1. Zero cells of W × O, W × known objects and known words × O become 0.01.
    2. With H the entropy in bits of a word's row or an object's column, on W × O:

            s[w, o] = M[w, o] · exp(B · (H(w) + H(o)))

    3. M is multiplied by `C`, and `X · s / Σ s` is added on W × O.

    Args:
        X: The strength that a trial shares out, above 0. The larger it is beside the 0.01 that
            every pair starts with, the faster the learner commits to some pairs.
        B: The weight of uncertainty, at least 0. At 0 attention follows strength alone, and when
            it is large it goes to the words and objects about which least is known.
        C: The share of each association that survives a trial, above 0 and at most 1. At 1 nothing
            is forgotten, and the smaller it is, the more the latest trials count.
        phi: Decision consistency, at least 0, for softmax choice: at 0 the learner guesses, and
            when it is large the learner picks the strongest object. None is Luce's rule.

    References:
        Kachergis, G., Yu, C., and Shiffrin, R. M. (2012). An associative model of adaptive
        inference for learning word–referent mappings. *Psychonomic Bulletin & Review*, 19, 317–324.

    Examples:
        Pair 1 is known before pair 2 joins it. Uncertainty draws attention to the new pair.

        >>> from cuelearn import xsl
        >>> trials = [[1]] * 3 + [[1, 2]]
        >>> for B in (0, 5):
        ...     run = xsl.run(xsl.UncertaintyFamiliarity(B=B), xsl.Condition(trials, trials))
        ...     print(run.fits[0].p_correct[1].round(2))
        0.5
        0.9
    """

    X: float = parameter(above=True, fit=(0.001, 5), default=0.1)
    B: float = parameter(fit=(0.1, 15), default=0.98)
    C: float = parameter(0, 1, above=True, fit=(0.5, 1), default=1.0)
    phi: float | None = softmax_parameter()

    compiled = "lanes"
    takes_start_matrix = True
    signed = False

    def start(self, M: Floats) -> Any:
        biases = zeros(M, (M.shape[0],)), zeros(M, (M.shape[1],))
        return M, new_scale(M), new_sides(M), biases, zeros(M, M.shape)

    def step(self, state: Any, words: Ints, objects: Ints, rng: Any) -> None:
        M, scale, (rows, columns), (word_bias, object_bias), s = state
        meet(rows, words, columns, objects)
        fill(M, rows, words, columns, 0.01 / scale[0])
        fill(M.T, columns, objects, rows, 0.01 / scale[0])
        if len(words) and len(objects):
            _uncertainty(M, scale, rows, words, self.B, word_bias)
            _uncertainty(M.T, scale, columns, objects, self.B, object_bias)
        decay(M, scale, self.C)
        for w in words:
            for o in objects:
                s[w, o] = M[w, o] * word_bias[w] * object_bias[o]
        self.sample(s, words, objects, rng)
        total = 0.0
        for w in words:
            for o in objects:
                total += s[w, o]
        for w in words:
            for o in objects:
                add(M, rows, w, columns, o, s[w, o] / total * (self.X / scale[0]))

    def sample(self, s: Floats, words: Ints, objects: Ints, rng: Any) -> None:
        """Set s to 0 for the pairs that get no attention. In this model all of them get some."""

    def strengths(self, state: Any) -> Floats:
        return settle(state[0], state[1])


@inline
def _uncertainty(M: Floats, scale: Floats, side: Side, rows: Ints, B: float, bias: Floats) -> None:
    """bias[i] = exp(B · H(row i)), divided by the largest so that it cannot overflow."""
    largest = 0.0
    for i in rows:
        bias[i] = entropy(M, side, i, version(scale))
        largest = maximum(largest, bias[i])
    for i in rows:
        bias[i] = exp(B * (bias[i] - largest))
