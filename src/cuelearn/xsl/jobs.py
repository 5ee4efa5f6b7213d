"""The likelihood of people's responses, when each person has candidates of their own."""

import math
from typing import Any

import numpy as np

from cuelearn.core.arrays import Bools, Floats, Ints
from cuelearn.core.jit import kernel
from cuelearn.core.labels import Ragged
from cuelearn.core.lanes import maximum
from cuelearn.core.model import FLOOR, Candidates, Scorer
from cuelearn.engine.choice import with_lapses
from cuelearn.xsl.engine import evaluate
from cuelearn.xsl.study import Study


def likelihood_scorer(model: Any, study: Study, scored: Bools) -> Scorer:
    """See `Model.scorer`. A *sitting* is one person's responses in one condition."""
    (asked, index), choices = study.ask_responses, study.choices()
    n_people, n_conditions = len(choices.starts) - 1, len(study.conditions)
    first_asked = asked.starts[study.design.first_item]
    condition = np.searchsorted(first_asked, index, "right") - 1
    column, chance = index - first_asked[condition], 1 / choices.n_options
    owner = np.arange(n_people).repeat(np.diff(choices.starts))
    keys, sitting = np.unique(owner * n_conditions + condition, return_inverse=True)
    sittings = Ragged.from_lengths(np.bincount(keys // n_conditions), np.arange(len(keys)))
    order = sitting.argsort(kind="stable")
    responses = Ragged.from_lengths(np.bincount(sitting), order).where(scored[order])
    given = responses.starts, column[responses.codes], chance[responses.codes]

    def score(candidates: Candidates, lapse: Floats, person: Ints, candidate: Ints) -> Floats:
        own = sittings.take(person)
        job, sat = np.arange(len(person)).repeat(own.lengths), keys[own.codes] % n_conditions
        # The lanes of a pack share a condition, so the runs are sorted by it.
        run_keys, row = np.unique(sat * len(lapse) + candidate[job], return_inverse=True)
        of_run, taken = np.divmod(run_keys, len(lapse))
        counts = np.bincount(of_run, minlength=n_conditions)
        table = {name: values[taken] for name, values in candidates.items()}
        table = table or {"": taken}  # with no parameters, something must say how many rows
        p = evaluate(model, study.design, table, asked, 1, 0, counts=counts).p[:, 0]

        sums = _log_likelihoods(p, row, lapse[candidate[job]], own.codes, *given)
        return np.asarray(np.bincount(job, sums, len(person)), float)

    return score


@kernel
def _log_likelihoods(
    p: Floats, rows: Ints, lapse: Floats, sittings: Ints, starts: Ints, column: Ints, chance: Floats
) -> Floats:
    """For each row of `p`, the log likelihood of a sitting's responses, which are its columns."""
    out = np.zeros(len(rows))
    for k in range(len(rows)):
        product = 1.0  # a logarithm for each response would cost more than the model
        for i in range(starts[sittings[k]], starts[sittings[k] + 1]):
            product *= maximum(with_lapses(p[rows[k], column[i]], lapse[k], chance[i]), FLOOR)
            if product < 1e-200:
                out[k], product = out[k] + math.log(product), 1.0
        out[k] += math.log(product)
    return out
