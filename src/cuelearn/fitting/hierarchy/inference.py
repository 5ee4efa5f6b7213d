"""Fitting all the people at once."""

from typing import Any

from cuelearn.core.checks import check_count, check_number
from cuelearn.core.model import Model
from cuelearn.fitting.hierarchy import tables
from cuelearn.fitting.hierarchy.covariates import Covariates
from cuelearn.fitting.hierarchy.notes import write_notes
from cuelearn.fitting.hierarchy.posterior import Posterior
from cuelearn.fitting.hierarchy.priors import Priors
from cuelearn.fitting.hierarchy.sampling import sample
from cuelearn.fitting.hierarchy.target import Target
from cuelearn.fitting.space import Free


def fit_hierarchical(
    model: Model,
    data: Any,
    free: Free = None,
    by: str | None = None,
    covariates: Covariates = None,
    seed: int | None = 0,
    *,
    priors: Priors = None,
    level: float = 0.95,
    min_ess: int = 400,
    max_evaluations: int | None = None,
    executor: Any = None,
    **options: Any,
) -> Posterior:
    """Estimate each person's parameters, the population that they come from, and group effects.

    People inform each other's estimates, which makes them far less noisy than those of `fit_each`.
    For each free parameter, with its bounds `(low, high)`, person n has

        θ[n] = low + (high − low) · Φ(z[n]),    z[n] ~ N(mu + x[n]·b, sigma)

    where x holds their covariates. Four Markov chains sample the posterior. They need no
    gradients, and run until R-hat and the effective sample size (ESS) are good, or until
    `max_evaluations` is reached. The result says which.

    Args:
        model: The model. It supplies the parameters that are not free, and is not changed.
        data: People's single responses or ratings, as conditions or `Trials`.
        free: The parameters in which people differ, as in `fit`. Bounds are part of the prior.
            Each person also has a `lapse` rate or, for ratings, an `intercept`, `slope` and `sd`.
        by: The column that names the people, if a person is several learners or conditions.
        covariates: The name of a column that has one value for each person, or a list of them.
            Numbers are standardised. Text, truth values and categoricals are groups, which are
            compared with the first in sorted order. A mapping such as `{"group": "control"}` names
            the first group, and makes groups of a column of numbers.
        seed: The seed of the chains and of a stochastic model. None draws a fresh one.
        priors: A mapping from any free parameter to its `Prior`, or one `Prior` for all but the
            lapse rate. The default is mu ~ N(0, 1), b ~ N(0, 1) and sigma ~ half-N(0, 1), except
            that the lapse rate has mu ~ N(−2, 1), since most people seldom guess.
        level: The probability within each credible interval of the tables, from 0.5 to 0.999.
        min_ess: The bulk ESS that every mu, b and sigma must reach, with an R-hat of at most 1.01.
            Each person's z must reach a quarter of it, with an R-hat of at most 1.05.
        max_evaluations: The most candidates to score for each person. The time is in proportion.
            The default is 400,000, or 50,000 for a stochastic model.
        executor: A Dask client or a `concurrent.futures.Executor` on which to run the chains.
            By default they run on local threads. The result is the same.
        **options: `lapse`, from 0 to 1, holds everyone's lapse rate at that value, so `lapse=0`
            turns lapses off. `n_sim` (100) is the number of runs behind a stochastic model's
            likelihood. The others say how to read the data, as in `fit`.

    Returns:
        The tables `population`, `people`, `effects` and `groups`, the `draws`, and whether the
            chains `converged`.

    Raises:
        InputError: If the data have no single responses, fewer than three people have any, or a
            covariate is missing for a person or varies within one.
        DivergenceError: If the model diverges on a person for every candidate.

    Examples:
        >>> import cuelearn as cl
        >>> design = cl.category.studies.shepard(n_learners=4, n_blocks=2, types=[1])
        >>> people = cl.category.simulate(cl.category.Sustain(d=8), design).data
        >>> posterior = cl.fit_hierarchical(cl.category.Sustain(), people, ["d"], lapse=0)
        >>> posterior.converged, posterior.population.query("low < 8 < high").index.tolist()
        (True, ['d'])
    """
    level = check_number("level", level, 0.5, 0.999)
    target = Target.make(model, data, free, by, covariates, priors, seed, **options)
    return infer(target, executor, level, min_ess, max_evaluations)


def infer(
    target: Target,
    executor: Any,
    level: float = 0.95,
    min_ess: int = 400,
    max_evaluations: int | None = None,
) -> Posterior:
    if max_evaluations is None:
        max_evaluations = 50_000 if target.problem.model.stochastic else 400_000
    min_ess = check_count("min_ess", min_ess)
    found = sample(target, min_ess, check_count("max_evaluations", max_evaluations, 2000), executor)
    values = target.values(found.draws.z)
    people = tables.people(target, found, values)
    return Posterior(
        population=tables.population(target, found, level),
        people=people,
        effects=tables.effects(target, found, level),
        groups=tables.groups(target, found, level),
        draws=tables.tree(target, found.draws, values),
        converged=found.converged,
        notes=write_notes(target, found, people, min_ess),
        level=level,
        n_evaluations=found.n_evaluations,
        settings=target.settings(),
        target=target,
    )
