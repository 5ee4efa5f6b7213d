"""How common each model is among people, who need not all use the same one.

The method is that of Stephan, Penny, Daunizeau, Moran and Friston (2009), with the protection of
Rigoux, Stephan, Friston and Daunizeau (2014). L[n, k] is person n's log evidence for model k.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from cuelearn.core.arrays import Floats
from cuelearn.core.errors import InputError


def model_frequencies(log_evidence: Any) -> pd.DataFrame:
    """Estimate the share of people who use each model, from each person's evidence for each.

    Summed BIC takes everyone to use one model, so a single extreme person can decide it. Here each
    person counts once. `compare_each` fits the models and calls this, so you need it only for
    evidence from elsewhere.

    Args:
        log_evidence: A DataFrame or an array, with a row for each person and a column for each
            model. Higher must mean better, so give −BIC / 2, or the log likelihood of held-out
            responses. Minus infinity rules a model out for that person.

    Returns:
        A row for each `model`, in the order given. `frequency` is its expected share of the
            population. `exceedance` is the probability that no model is more common.
            `protected_exceedance` also allows that all are equally common and differ by chance, so
            it is the one to report. With K models, 1 / K means no evidence.

    Raises:
        InputError: If there are fewer than two models, or a value is missing or is not a number.

    References:
        Stephan, K. E., Penny, W. D., Daunizeau, J., Moran, R. J., and Friston, K. J. (2009).
        Bayesian model selection for group studies. *NeuroImage*, 46, 1004–1017.

        Rigoux, L., Stephan, K. E., Friston, K. J., and Daunizeau, J. (2014). Bayesian model
        selection for group studies – revisited. *NeuroImage*, 84, 971–985.

    Examples:
        Six people clearly use a rule, and two clearly use exemplars.

        >>> import cuelearn as cl
        >>> evidence = {"rule": [-50] * 6 + [-90] * 2, "exemplars": [-70] * 8}
        >>> cl.model_frequencies(evidence).round(2)
               model  frequency  exceedance  protected_exceedance
        0       rule        0.7        0.91                  0.71
        1  exemplars        0.3        0.09                  0.29
    """
    table = _checked(log_evidence)
    L = table.to_numpy(float)
    L = L - L.max(axis=1, keepdims=True)  # only a person's differences matter
    K, (alpha, g) = L.shape[1], attributions(L)
    F_0 = special.logsumexp(L, axis=1, b=1 / K).sum()
    F_1 = (g * np.where(g > 0, L, 0) + special.entr(g)).sum()
    F_1 += special.gammaln(K) - special.gammaln(alpha.sum()) + special.gammaln(alpha).sum()
    b, exceedance = special.expit(F_0 - F_1), _exceedance(alpha)
    return pd.DataFrame(
        {
            "model": table.columns,
            "frequency": alpha / alpha.sum(),
            "exceedance": exceedance,
            "protected_exceedance": exceedance * (1 - b) + b / K,
        }
    )


def attributions(L: Floats) -> tuple[Floats, Floats]:
    """The α of the shares' Dirichlet, and the probability g[n, k] that person n uses model k."""
    alpha = np.ones(L.shape[1])
    while True:
        g = special.softmax(L + special.digamma(alpha), axis=1)
        before, alpha = alpha, 1 + g.sum(axis=0)
        if abs(alpha - before).max() < 1e-12 * alpha.sum():
            return alpha, g


def _exceedance(alpha: Floats) -> Floats:
    """Dirichlet shares are gamma variables over their sum, so one of those must top the rest."""
    from scipy.integrate import quad_vec

    def others_below(quantile: float) -> Floats:
        below = special.gammainc(alpha, special.gammaincinv(alpha, quantile)[:, None])
        np.fill_diagonal(below, 1)
        return below.prod(axis=1)

    p = quad_vec(others_below, 0, 1, epsabs=1e-10)[0]
    return p / p.sum()


def _checked(log_evidence: Any) -> pd.DataFrame:
    form = "log_evidence needs a row for each person, and a column for each of two or more models"
    try:
        table = pd.DataFrame(getattr(log_evidence, "to_pandas", lambda: log_evidence)())
    except (ValueError, TypeError) as error:
        raise InputError(f"{form} ({error})") from None
    if table.empty or table.shape[1] < 2:
        raise InputError(f"{form}, and has the shape {table.shape}")
    for name, column in table.items():
        if column.dtype.kind not in "fiu":
            raise InputError(f"{form}; the column {name!r} is not numbers, so make it the index")
    L = table.to_numpy(float, na_value=np.nan)
    for row in np.flatnonzero(~np.isfinite(L.max(axis=1)))[:1]:
        raise InputError(
            f"log_evidence has {L[row].tolist()} in row {table.index[row]}; a person needs a "
            "number for every model, and the highest must be finite"
        )
    return table
