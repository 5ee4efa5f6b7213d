"""The result of a hierarchical fit."""

import dataclasses
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import xarray as xr

from cuelearn.core.arrays import Floats
from cuelearn.core.checks import check_count
from cuelearn.core.errors import InputError
from cuelearn.core.model import Model
from cuelearn.core.random import check_seed
from cuelearn.fitting.hierarchy import predictive, storage, tables
from cuelearn.fitting.hierarchy.marginal import marginal_log_likelihood
from cuelearn.fitting.hierarchy.target import Target

_LOO_DRAWS = 250  # of each chain


@dataclass(frozen=True, eq=False)
class Posterior:
    """The result of `fit_hierarchical`. Printing it shows the population, effects and `notes`.

    Intervals are equal-tailed, and hold the probability `level`.

    Attributes:
        population: By parameter, the value of the `median` person, with its interval from `low` to
            `high`. With covariates, that person is of the first group and of average numbers. Then
            come the means of `mu` and `sigma`, which are on the scale of z, the interval of
            `sigma`, and the worse `r_hat` and bulk `ess` of the two.
        people: A row for each person, as from `fit_each`, with their posterior means. `run` and
            `simulate` take it as `params`. It also has the `loss` at those means, the person's
            worst `r_hat` and `ess`, `notes`, and their covariates. The means are drawn towards
            their group's, so a t-test on them is not valid. Read `effects` instead.
        effects: By parameter and covariate, the `mean` of b on the scale of z, with its interval
            from `low` to `high`. `change`, `change_low` and `change_high` are what it does to the
            median person, in the parameter's own units, and `p_positive` is the probability of a
            rise. A group is compared with the `reference`, and a number rises by one SD.
        groups: By parameter and group, the `median` person with `low` and `high`, and the number
            `n` of people.
        draws: An `xarray.DataTree`, which ArviZ reads. Its `posterior` has `mu` and `sigma` over
            (chain, draw, parameter), `b` if there are covariates, and a variable for each free
            parameter over (chain, draw, person). A model's own `mu`, `sigma` or `b` is named
            `person_mu` and so on. The last of a vector of shares follows from the rest, so it has
            no mu, sigma or b.
        converged: True if R-hat and ESS became good, and False if the limit came first.
        notes: What to know before trusting the result, in words.
        level: The probability within each interval.
        n_evaluations: The number of candidates that were scored for each person.
        settings: The model, bounds, priors, seed and other choices of the fit.

    Examples:
        >>> import cuelearn as cl
        >>> design = cl.category.studies.shepard(n_learners=4, n_blocks=2, types=[1])
        >>> people = cl.category.simulate(cl.category.Sustain(d=8), design).data
        >>> posterior = cl.fit_hierarchical(cl.category.Sustain(), people, ["d"], lapse=0)
        >>> posterior.draws.posterior["d"].dims
        ('chain', 'draw', 'person')
        >>> list(posterior.predict("block"))
        ['block', 'observed', 'predicted', 'low', 'high', 'n']
        >>> posterior.save("posterior.nc")
        >>> cl.load("posterior.nc").population.equals(posterior.population)
        True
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
    settings: dict[str, Any]
    target: Target | None = None

    def predict(
        self, by: str | Sequence[str] | None = None, *, n: int = 500, seed: int | None = 0
    ) -> pd.DataFrame:
        """Set people's accuracy, or mean rating, beside what the posterior predicts for them.

        For each of `n` draws, the same people answer the same trials again. Where people's own
        mean is often outside the interval of those, the model misses something in the data.

        Args:
            by: The columns whose values each get a row, such as `["group", "block"]`.
                `"response_number"` counts each person's responses.
            n: The number of draws.
            seed: The seed of the draws.

        Returns:
            A table with the columns of `by`, people's `observed` mean, the `predicted` one with its
                interval from `low` to `high`, and the number `n` of responses.

        Raises:
            InputError: If there is no such column, or no response has a right answer.
        """
        names = [by] if isinstance(by, str) else list(by or ())
        return predictive.summarise(*self._replicate(n, seed), names, self.level)

    def replicate(self, n: int = 500, seed: int | None = 0) -> xr.DataArray:
        """Return the draws behind `predict`, for a check of your own.

        Args:
            n: The number of draws.
            seed: The seed of the draws.

        Returns:
            An array over (draw, row) of ratings or else of 1 for right, 0 for wrong and NaN where
                there is no right answer. Its coordinates are the columns of the table of
                responses, and people's `observed` scores.
        """
        table, observed, scores = self._replicate(n, seed)
        named = table.rename(columns={name: f"{name}_key" for name in ("draw", "row", "observed")})
        coords = {name: ("row", column.to_numpy()) for name, column in named.items()}
        return xr.DataArray(scores, coords | {"observed": ("row", observed)}, ("draw", "row"))

    def draw_people(self, seed: int | None = None) -> pd.DataFrame:
        """Return one draw of everyone's parameters, for the `params` of `run` or `simulate`.

        Many such runs carry the uncertainty of the fit into anything that a model computes, such
        as its prediction errors or its choices on new items.

        Args:
            seed: It picks the draw. None picks a fresh one.
        """
        target, z = self._target(), self._some_z(1, check_seed(seed))[0]
        return tables.with_keys(target, pd.DataFrame(target.values(z), index=target.units))

    def loo(self) -> Any:
        """Estimate how well the model would predict a new person, by ArviZ's PSIS-LOO.

        It leaves out a whole person, whose own parameters are integrated out over the population.
        People are the independent units, so the standard error is one over people. That takes
        10,000 more candidates for each person. The result is then kept as the `log_likelihood` of
        `draws`, for about 1,000 of them, and is saved with them.

        Returns:
            ArviZ's `ELPDData`, with `elpd`, its `se`, and each person's `elpd_i` and `pareto_k`.
                `arviz_stats.compare` takes a mapping from models' names to these.
        """
        from arviz_stats import loo

        step = max(self.draws["posterior"].sizes["draw"] // _LOO_DRAWS, 1)
        if "log_likelihood" not in self.draws:
            values = marginal_log_likelihood(self._target(), tables.untree(self.draws).every(step))
            like = self.draws["sample_stats"].to_dataset()["loss"][:, ::step]
            self.draws["log_likelihood"] = xr.Dataset({"responses": like.copy(data=values)})
        posterior = self.draws["posterior"].to_dataset()[["mu", "sigma"]]
        groups = {
            "posterior": posterior.isel(draw=slice(None, None, step)),
            "log_likelihood": self.draws["log_likelihood"].to_dataset(),
        }
        return loo(xr.DataTree.from_dict(groups), pointwise=True)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Save the draws, tables and settings as one `.nc` file, which `cuelearn.load` reads.

        ArviZ reads it too. It holds neither the model nor the responses.

        Raises:
            InputError: If the path is unfit.
        """
        storage.write_posterior(vars(self), path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Load what `save` wrote. This runs no code from the file.

        Raises:
            InputError: If the file is missing, damaged, or from a later release.
        """
        return cls(**storage.read_posterior(Path(path).expanduser()))

    def with_data(self, model: Model, data: Any, **options: Any) -> Self:
        """Return a loaded posterior with its model and data again, which its methods need.

        Args:
            model: The model that was fitted.
            data: The data that it was fitted to.
            **options: Any options with which the fit read the data.

        Raises:
            InputError: If they do not give the likelihoods that were stored.
        """
        target, stored = (
            Target.again(model, data, self.settings, options),
            tables.untree(self.draws),
        )
        z, expected = stored.z[0, 0][:, None], stored.log_likelihood[0, 0]
        same = z.shape[::2] == (len(target.units), target.space.size)
        if not (same and np.allclose(target.log_likelihood(z)[:, 0], expected, 1e-7, 1e-7)):
            raise InputError(
                f"this posterior is of {self.settings['model']}, and these model and data do not "
                "give its likelihoods"
            )
        return dataclasses.replace(self, target=target)

    def _target(self) -> Target:
        if self.target is None:
            raise InputError(
                "a saved posterior holds no model and no responses; give it those that were "
                "fitted, with posterior.with_data(model, data)"
            )
        return self.target

    def _some_z(self, n: int, seed: int) -> Floats:
        z = self.draws["unconstrained_posterior"]["z"].to_numpy()
        rng = np.random.default_rng(seed)
        return z[rng.integers(z.shape[0], size=n), rng.integers(z.shape[1], size=n)]

    def _replicate(self, n: int, seed: int | None) -> tuple[pd.DataFrame, Floats, Floats]:
        seed, n = check_seed(seed), check_count("n", n, high=100_000)
        return predictive.replicate(self._target(), self._some_z(n, seed), seed)

    def __repr__(self) -> str:
        sizes, name = self.draws["posterior"].sizes, self.settings["model"].partition("(")[0]
        state = "converged" if self.converged else "NOT CONVERGED"
        whose = ", ".join(f"{k} {v}" for k, v in self.settings["covariates"].items() if v)
        checks = {"r_hat": "{:.3f}".format, "ess": "{:.0f}".format}
        look: dict[str, Any] = {"float_format": "{:.3g}".format, "formatters": checks}
        lines = [
            f"{name} for {sizes['person']:,} people: {state}, with {sizes['chain']} chains of "
            f"{sizes['draw']:,} draws and {100 * self.level:g}% intervals",
            f"The median person{f' of {whose}' if whose else ''}:",
            self.population.drop(columns=["mu", "sigma_low", "sigma_high"]).to_string(**look),
        ]
        if len(self.effects):
            shown = ["reference", "change", "change_low", "change_high", "p_positive"]
            lines += ["Effects on that person:", self.effects[shown].to_string(**look)]
        return "\n".join([*lines, *(f"Note: {note}" for note in self.notes)])
