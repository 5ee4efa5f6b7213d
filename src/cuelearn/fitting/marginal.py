"""A person's evidence for a model, as their likelihood averaged over its bounds.

BIC approximates this for many responses. With few, the likelihood is nearly flat, and BIC charges
in full for parameters that the data cannot have used. The average is then easy to take directly.
"""

from typing import Any

import numpy as np
from scipy.special import logsumexp

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.errors import InputError
from cuelearn.core.random import derive_seed
from cuelearn.core.tasks import map_tasks
from cuelearn.fitting.estimation import Fitter
from cuelearn.fitting.panel import Panel

_FIRST, _MOST = 2**9, 2**17  # points
_ENOUGH, _TOO_FEW = 200, 10  # effective points; n of them give an error of at most about 1 / √n


def marginal_losses(fitter: Fitter, people: Ints, by: str | None, executor: Any) -> Floats:
    """−log of each person's marginal likelihood, with every value within the bounds as likely."""
    if fitter.problem.solved:
        raise InputError(
            f"the marginal likelihood needs bounds for {', '.join(fitter.problem.solved)}; "
            "give them in free"
        )
    panel = Panel.of_each(fitter.searched, people, by)
    batches = panel.batches(np.arange(len(people)), executor)
    done = map_tasks(_average, (fitter, panel), batches, executor=executor, label="evidence")
    return np.concatenate(done)


def _average(shared: tuple[Fitter, Panel], parts: Ints) -> Floats:
    """Sobol' points are doubled for each person until enough of them carry weight."""
    from scipy.stats.qmc import Sobol

    (fitter, panel), space = shared, shared[0].space
    if not space.size:
        return np.array([panel.problem(part).fresh().own_loss() for part in parts.tolist()])
    points = Sobol(space.size, rng=derive_seed(fitter.problem.seed, 6))
    log_sums, n = np.full((2, len(parts)), -np.inf), np.zeros(len(parts))  # of L, and of L²
    going, size = np.arange(len(parts)), _FIRST
    while len(going) and points.num_generated < _MOST:
        varied = space.values(np.tile(points.random(size).T, len(going)))
        losses = panel.losses(varied, parts[going].repeat(size)).reshape(-1, size)
        added = logsumexp([-losses, -2 * losses], axis=2)
        log_sums[:, going], n[going] = np.logaddexp(log_sums[:, going], added), n[going] + size
        with np.errstate(invalid="ignore"):  # every candidate so far has diverged
            effective = np.exp(2 * log_sums[0] - log_sums[1])
        going, size = np.flatnonzero(~(effective >= _ENOUGH)), points.num_generated
    if not (effective >= _TOO_FEW).all():
        raise InputError(
            f"the likelihood of {type(fitter.problem.model).__name__} is too sharp to average over "
            'its bounds, as it is where people give many responses; use score="bic"'
        )
    return np.log(n) - log_sums[0]
