"""`fit --hierarchical`."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import cuelearn as cl
from cuelearn.cli.guards import Input, check_distinct, check_outputs
from cuelearn.cli.options import names
from cuelearn.core.errors import InputError


@dataclass
class Hierarchy:
    """The options of a hierarchical fit."""

    hierarchical: Annotated[
        bool,
        Option("--hierarchical", help="Fit all the people together. --output gets the population."),
    ] = False
    covariate: Annotated[
        list[str] | None,
        Option(
            metavar="COLUMN[=GROUP]",
            help="With --hierarchical, a person's group or number. GROUP is the one to compare "
            "with. Repeatable.",
        ),
    ] = None
    people: Annotated[
        Path | None, Option(help="With --hierarchical, also write each person's estimates.")
    ] = None
    effects: Annotated[
        Path | None, Option(help="With --hierarchical, also write the covariates' effects.")
    ] = None
    posterior: Annotated[
        Path | None, Option(help="With --hierarchical, also save all the draws, as a .nc file.")
    ] = None
    max_evaluations: Annotated[
        int | None,
        Option(help="With --hierarchical, stop after this many candidates for each person."),
    ] = None

    def check(
        self, search: Any, others: dict[str, Any], output: Path | None, *files: Input
    ) -> None:
        """Refuse, before any work, `others` that belong to other fits, and paths that are unfit."""
        own = [name for name, x in vars(self).items() if x is not None and x is not False]
        if not own:
            return
        if not self.hierarchical:
            raise InputError(f"--{own[0].replace('_', '-')} needs --hierarchical")
        others = others | {"--restarts": search.restarts}
        others[f"--objective {search.objective}"] = search.objective not in (None, "likelihood")
        for name in (name for name, given in others.items() if given):
            raise InputError(f"--hierarchical cannot go with {name}")
        if self.effects and not self.covariate:
            raise InputError("--effects needs a --covariate")
        check_outputs([self.people, self.effects], None, output, *files)
        if self.posterior:
            from cuelearn.fitting.hierarchy.storage import check_posterior_path

            check_distinct(check_posterior_path(self.posterior), *files)

    def fit(self, model: Any, data: Any, by: str | None, call: dict[str, Any]) -> Any:
        """`call` has the arguments of `fit`."""
        pairs = (text.partition("=") for text in names(self.covariate))
        covariates = {name.strip(): first.strip() or None for name, _, first in pairs}
        own = {name: call[name] for name in ("free", "seed", "lapse", "n_sim", "executor")}
        limit = self.max_evaluations
        return cl.fit_hierarchical(
            model, data, by=by, covariates=covariates, max_evaluations=limit, **own
        )

    def write(self, posterior: Any, output: Path | None, plot: Path | None) -> None:
        logging.getLogger("cuelearn").info("%s", posterior)
        if self.posterior:
            posterior.save(self.posterior)
        population = posterior.population.assign(converged=posterior.converged)
        cl.write_table(population.reset_index(), output)
        if self.people:
            cl.write_table(posterior.people, self.people)
        if self.effects:
            cl.write_table(posterior.effects.reset_index(), self.effects)
        if plot:
            draw = cl.plot.effects if self.covariate else cl.plot.people
            cl.plot.save(draw(posterior), plot)
