"""The options that `fit` and `compare` share."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from typer import Option

from cuelearn.cli.guards import stop_at_once
from cuelearn.cli.models import make_model, plain_name, usual_free
from cuelearn.cli.options import Scheduler, Seed, bounds, executor_at
from cuelearn.core.errors import InputError


@dataclass
class Search:
    """The options of a fit."""

    free: Annotated[
        list[str] | None,
        Option(
            metavar="NAME[=LOW:HIGH]",
            help="A parameter to fit. Repeatable. Default: the usual ones that are not set.",
        ),
    ] = None
    objective: Annotated[
        str | None,
        Option(
            metavar="sse|binomial|likelihood",
            help="Default: likelihood for single responses, and sse for means.",
        ),
    ] = None
    lapse: Annotated[
        float | None,
        Option(help="Hold the share of guesses at this. Default: a likelihood fit estimates it."),
    ] = None
    restarts: Annotated[
        int | None, Option(help="Independent searches. Default: until eight agree.")
    ] = None
    n_sim: Annotated[
        int | None, Option(help="Runs of a stochastic model. Default: 500 for each person or mean.")
    ] = None
    seed: Seed = 0
    scheduler: Scheduler = None

    @contextlib.contextmanager
    def begun(
        self, task: str, source: Any, specs: list[str], params: Sequence[str] | None = None
    ) -> Iterator[tuple[dict[str, Any], Any, dict[str, Any], dict[str, Any]]]:
        """Yield the models, the data, each model's free parameters and the other arguments."""
        models = {spec: make_model(task, spec, params) for spec in specs}
        named = self._named_free(models)
        with executor_at(self.scheduler) as executor, stop_at_once():
            data = source.read(models[specs[0]])
            free = {spec: named[spec] or usual_free(task, spec, data, params) for spec in models}
            how = {k: v for k, v in vars(self).items() if k not in ("free", "scheduler")}
            yield models, data, free, how | {"executor": executor}

    def _named_free(self, models: dict[str, Any]) -> dict[str, dict[str, Any]]:
        """For each model, the `--free`s that name it, as in `kalman.tau2`, or that name none."""
        free: dict[str, dict[str, Any]] = {spec: {} for spec in models}
        kinds = {spec: plain_name(type(model).__name__) for spec, model in models.items()}
        for text in self.free or ():
            name, pair = bounds("--free", text)
            owner = ""
            if "[" not in name.partition(".")[0]:  # the dot of lambda_[x.1] names no model
                owner, _, name = name.rpartition(".")
            owners = [spec for spec in models if not owner or plain_name(owner) == kinds[spec]]
            if not owners:
                raise InputError(f"--free {text} names a model that is not being fitted")
            for spec in owners:
                free[spec][f"{name}_" if f"{name}_" in models[spec].parameters() else name] = pair
        return free
