"""The baseline that every model of categorisation should beat."""

from dataclasses import dataclass
from typing import Any

from cuelearn.core.arrays import Floats
from cuelearn.core.lanes import log
from cuelearn.core.model import parameter
from cuelearn.engine.trial import Trial
from cuelearn.trials.model import CategoryModel


@dataclass(frozen=True)
class Guessing(CategoryModel):
    """A learner who ignores the stimulus and learns nothing, but may prefer some responses.

        P[k] = choice_bias[k] / Σ choice_bias

    A fit frees the bias, which for K categories is K − 1 parameters. It adds no lapse rate, since
    a lapse is only another guess. For a guesser without a bias, fit it with `free=[]`.

    Args:
        choice_bias: The preference for each category, above 0, as a sequence for the sorted
            categories or as a mapping from their names. They are equal by default.

    Examples:
        The best bias is the share of each response.

        >>> import pandas as pd
        >>> import cuelearn as cl
        >>> table = pd.DataFrame({"size": [1, 2] * 2, "kind": list("ABAB"), "said": list("AAAB")})
        >>> trials = cl.category.Trials.from_frame(table, ["size"], "kind", response="said")
        >>> best = cl.fit(cl.category.Guessing(), trials)
        >>> best.n_params, round(best.params["choice_bias[A]"], 2)
        (1, 0.75)
    """

    choice_bias: Any = parameter(
        above=True, fit=(0.001, 1), default=None, shares=True, per="category"
    )

    compiled = "lanes"
    ignores_stimulus = True

    def respond(self, s: Any, trial: Trial, evidence: Floats) -> None:
        for k in range(len(evidence)):
            evidence[k] = log(self.choice_bias[k])

    def usual_free(self, data: Any) -> list[str]:
        return ["choice_bias"]

    def usual_options(self, data: Any, of_means: bool) -> dict[str, Any]:
        return {"lapse": 0.0}
