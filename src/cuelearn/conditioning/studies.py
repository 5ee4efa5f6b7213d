"""The designs of classic studies, as `Trials` for simulated learners."""

import numpy as np
import pandas as pd

from cuelearn.core.checks import check_count, check_memory
from cuelearn.core.random import check_seed
from cuelearn.trials.table import Trials

_TRAINING = [("I+PC", "C")] * 3 + [("I+PR", "R")]
_TESTS = ["I", "PC", "PR", "PC+PR", "I+PC+PR", "I+PCo", "I+PRo", "PC+PRo", "I+PC+PRo"]


def base_rates(n_learners: int = 56, n_blocks: int = 15, *, seed: int | None = 1) -> Trials:
    """Make trials of Kruschke's (1996) first experiment, on the inverse base-rate effect.

    Symptoms I and PC mean a common disease, and I and PR a rare one, which occurs a third as
    often. There are two such sets. Tested on PC and PR together, people choose the rare disease.
    Their choices are the data set `krus96`, which `with_choices(krus96, "symptom", "disease")`
    attaches.

    Args:
        n_learners: The number of simulated learners, at least 1, who each get their own orders.
        n_blocks: The number of blocks of eight training trials, at least 1. They are followed by
            nine test items for each set, without feedback.
        seed: A whole number from 0 that fixes the orders. None draws new ones on each call.

    Returns:
        Trials with the columns `learner`, `block`, `cues`, `category` and `feedback`. Every trial
        has the context X among its cues. `symptom` names the cues as `krus96` does, with `o` for
        the other set. `C`, `R`, `Co` and `Ro` hold the categories that its diseases stand for.

    References:
        Kruschke, J. K. (1996). Base rates in category learning. *Journal of Experimental
        Psychology: Learning, Memory, and Cognition*, 22, 3–26.

    Examples:
        >>> from cuelearn import conditioning
        >>> trials = conditioning.studies.base_rates(n_learners=2)
        >>> len(trials), trials.categories
        (276, ['C1', 'C2', 'R1', 'R2'])
    """
    n_learners, n_blocks = check_count("n_learners", n_learners), check_count("n_blocks", n_blocks)
    check_memory("the design", 2000 * n_learners * (n_blocks + 3), "ask for fewer learners")
    rows = []
    for items in (_TRAINING, [(symptom, None) for symptom in _TESTS]):
        for own, other in ("12", "21"):
            diseases = {"C": f"C{own}", "R": f"R{own}", "Co": f"C{other}", "Ro": f"R{other}"}
            for symptom, disease in items:
                cues = [c[:-1] + other if c[-1] == "o" else c + own for c in symptom.split("+")]
                trial = {"cues": "_".join([*cues, "X"]), "category": diseases.get(disease or "")}
                rows.append({**trial, "feedback": bool(disease), "symptom": symptom, **diseases})
    # NumPy keeps the numbers of this generator the same in every release.
    rng = np.random.RandomState(check_seed(seed) % 2**32)
    training = [rng.permutation(8) for _ in range(n_learners * n_blocks)]
    tests = np.tile(np.arange(8, len(rows)), (n_learners, 1))
    order = np.hstack([np.reshape(training, (n_learners, -1)), tests])
    learner, place = np.indices(order.shape).reshape(2, -1)
    frame = pd.DataFrame({"learner": learner + 1, "block": np.minimum(place // 8, n_blocks) + 1})
    frame = frame.join(pd.DataFrame(rows).iloc[order.ravel()].reset_index(drop=True))
    return Trials.from_frame(
        frame, cues="cues", label="category", learner="learner", feedback="feedback"
    )
