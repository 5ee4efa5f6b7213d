"""The result of a hierarchical fit."""

from dataclasses import dataclass, field

import pandas as pd
import xarray as xr

from cuelearn.fitting.hierarchy.target import Target


@dataclass(frozen=True, eq=False)
class Posterior:
    """The result of `fit_hierarchical`. Printing it shows the population, effects and `notes`.

    Attributes:
        population: By parameter, the value of the `median` person, with its credible interval
            from `low` to `high`.
        people: As the table of `fit_each`, with posterior means.
        effects: By parameter and covariate, the `mean` of b, with its interval.
        groups: By parameter and group, the `median` person.
        draws: What ArviZ reads.
        converged: Whether R-hat and ESS were good before the limit was reached.

    Examples:
        >>> import cuelearn as cl
        >>> design = cl.category.studies.shepard(n_learners=4, n_blocks=2, types=[1])
        >>> people = cl.category.simulate(cl.category.Sustain(d=8), design).data
        >>> posterior = cl.fit_hierarchical(cl.category.Sustain(), people, ["d"], lapse=0)
        >>> posterior.draws.posterior["d"].dims, len(posterior.people)
        (('chain', 'draw', 'person'), 4)
    """

    population: pd.DataFrame
    people: pd.DataFrame
    effects: pd.DataFrame
    groups: pd.DataFrame
    draws: xr.DataTree
    converged: bool
    notes: list[str]
    level: float
    n_evaluations: int
    target: Target | None = field(default=None)

    def __repr__(self) -> str:
        return "\n".join([self.population.to_string(), *self.notes])
