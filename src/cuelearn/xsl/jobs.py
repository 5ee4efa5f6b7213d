"""The likelihood of people's responses, when each part of a study has candidates of its own."""

import math
from typing import Any

import numpy as np

from cuelearn.core.arrays import Bools, Floats, Ints
from cuelearn.core.jit import kernel
from cuelearn.core.labels import Ragged, offsets
from cuelearn.core.lanes import maximum
from cuelearn.core.model import FLOOR, Candidates, Scorer
from cuelearn.engine.choice import with_lapses
from cuelearn.engine.packs import part_jobs
from cuelearn.xsl.engine import evaluate
from cuelearn.xsl.study import Study


def likelihood_scorer(model: Any, study: Study, scored: Bools, parts: Ragged) -> Scorer:
    """See `Model.scorer`.

    All who make one choice in one condition get one probability, so a part's responses are tallied.
    A *sitting* is the tallies of one part in one condition.
    """
    (asked, index), starts = study.ask_responses, study.choices().starts
    n_asked, n_conditions = len(asked.codes), len(study.conditions)
    given = Ragged(starts, index).where(scored).take(parts.codes)
    owner = np.arange(parts.n_rows).repeat(parts.lengths).repeat(given.lengths)
    tallies, counts = np.unique(owner * n_asked + given.codes, return_counts=True)
    owner, choice = np.divmod(tallies, n_asked)
    first_asked = asked.starts[study.design.first_item]
    condition = first_asked.searchsorted(choice, "right") - 1
    chance = 1 / study.design.alternatives.lengths[asked.starts.searchsorted(choice, "right") - 1]
    keys, sizes = np.unique(owner * n_conditions + condition, return_counts=True)
    sittings = Ragged.from_owners(keys // n_conditions, parts.n_rows)
    tallied = offsets(sizes), choice - first_asked[condition], counts, chance

    def score(candidates: Candidates, lapse: Floats, part: Ints) -> Floats:
        sitting, candidate = part_jobs(sittings, part)
        # The lanes of a pack share a condition, so the jobs are sorted by it.
        jobs = Ragged.from_owners(keys[sitting] % n_conditions, n_conditions)
        sitting, candidate = sitting[jobs.codes], candidate[jobs.codes]
        table = {name: values[candidate] for name, values in candidates.items()}
        table = table or {"": lapse[candidate]}  # with no parameters, something must count the rows
        p = evaluate(model, study.design, table, asked, 1, 0, counts=jobs.lengths).p[:, 0]
        sums = _log_likelihoods(p, lapse[candidate], sitting, *tallied)
        return np.asarray(np.bincount(candidate, sums, len(part)), float)

    return score


@kernel
def _log_likelihoods(
    p: Floats,
    lapse: Floats,
    sitting: Ints,
    starts: Ints,
    column: Ints,
    counts: Ints,
    chance: Floats,
) -> Floats:
    """For each row of `p`, the log likelihood of its sitting, whose choices are its columns."""
    out = np.zeros(len(p))
    for k in range(len(p)):
        product = 1.0  # a logarithm for each single response would cost more than the model
        for i in range(starts[sitting[k]], starts[sitting[k] + 1]):
            q = maximum(with_lapses(p[k, column[i]], lapse[k], chance[i]), FLOOR)
            if counts[i] > 1:
                out[k] += counts[i] * math.log(q)
            elif (product := product * q) < 1e-200:
                out[k], product = out[k] + math.log(product), 1.0
        out[k] += math.log(product)
    return out
