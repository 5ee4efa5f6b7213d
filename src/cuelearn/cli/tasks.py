"""What the tasks share: `run`, `fit` and `compare`, on data that each reads in its own way."""

import inspect
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

from typer import Option, Typer

import cuelearn as cl
from cuelearn.cli.fitting import compare, fit
from cuelearn.cli.guards import check_outputs, stop_at_once
from cuelearn.cli.models import ModelName, Params, make_model
from cuelearn.cli.options import Output, Plot, Reading, Seed, names, pairs, with_groups


@dataclass(kw_only=True)
class Source(Reading):
    """The options that describe a task's data.

    A task adds its own, and four methods: `files()` lists its inputs, `read(model)` reads them,
    and `draw(result)` and `draw_fit(best)` make the figures of a run and of a fit.
    """

    answers: Annotated[
        list[str] | None,
        Option(metavar="CODE=ANSWER,...", help="What responses stand for, as in f=A,j=B."),
    ] = None
    no_answer: Annotated[
        list[str] | None,
        Option(
            metavar="VALUE,...",
            help="Responses that mean none. 'other' is all that are not on offer.",
        ),
    ] = None

    @property
    def meanings(self) -> dict[str, Any]:
        codes = dict(pairs(names(self.answers), "--answers", "CODE=ANSWER,..."))
        return {"answers": codes, "no_answer": names(self.no_answer)}


def task_app(task: str, source: type[Source], runner: type, model: str, **examples: str) -> Typer:
    """A task's commands. `model` is its default, and `examples` has the arguments of each.

    `runner` holds the task's own options for `run`, and its docstring is that command's help.
    """
    commands = {
        "run": (runner, with_groups(partial(run, task, model=model), source=source, runner=runner)),
        "fit": (fit, with_groups(partial(fit, task, model=model), source=source)),
        "compare": (compare, with_groups(partial(compare, task), source=source)),
    }
    app = Typer()
    for name, (described, command) in commands.items():
        example = f"\b\nExample:\n  cuelearn {task} {name} {examples[name]}"
        app.command(name, help=f"{inspect.getdoc(described)}\n\n{example}")(command)
    return app


def run(
    task: str,
    *,
    source: Any,
    model: ModelName,
    param: Params = None,
    n_sim: Annotated[int, Option(help="Simulated learners, for a stochastic model.")] = 500,
    seed: Seed = 0,
    output: Output = None,
    runner: Any,
    plot: Plot = None,
) -> None:
    check_outputs([output, *runner.files()], plot, *source.files())
    learner = make_model(task, model, param)
    with stop_at_once():
        result = runner.run(learner, source.read(learner), n_sim, seed)
    runner.write(result, output)
    if plot:
        cl.plot.save(source.draw(result), plot)
