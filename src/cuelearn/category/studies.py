"""The designs of classic studies, as `Trials` for simulated learners."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cuelearn.category.models.sustain import Sustain
from cuelearn.core.checks import check_count, check_option
from cuelearn.core.errors import InputError
from cuelearn.core.random import check_seed, derive_seed
from cuelearn.trials.designs import design
from cuelearn.trials.table import Trials

FREE_SORTING_MODEL = Sustain(r=9.998779, beta=6.3963, d=1.977312, eta=0.096564, tau=0.5, maxcat=2)
"""SUSTAIN with its published parameters for `free_sorting`."""

INFERENCE_MODEL = Sustain(
    r=1.016423, beta=3.97491, d=6.514972, eta=0.1150532, lambda_={"category": 5.150151}
)
"""SUSTAIN with the parameters that other implementations use for `inference`."""

# The categories of the stimuli 000 to 111.
_SHEPARD = {
    1: "AAAABBBB",
    2: "AABBBBAA",
    3: "AAABBABB",
    4: "AAABABBB",
    5: "AAABBBBA",
    6: "ABBABAAB",
}
_INFERENCE = {
    "linear": ("1110 1101 1011 0111", "0001 0010 0100 1000"),
    "nonlinear": ("1111 1100 0011", "1101 0110 1000"),
}
_FEATURES = ["x1", "x2", "x3", "x4"]


def shepard(
    n_learners: int = 100,
    n_blocks: int = 16,
    *,
    types: int | Sequence[int] = (1, 2, 3, 4, 5, 6),
    seed: int | None = 0,
) -> Trials:
    """Make trials of the six classic problems of Shepard, Hovland and Jenkins (1961).

    Eight stimuli with three binary dimensions are split into two categories of four. Type 1 needs
    one dimension, type 2 needs two, types 3 to 5 are a rule with exceptions, and type 6 has to be
    memorised. As in Nosofsky and colleagues (1994), a block shows each stimulus twice, and the
    first block shows all eight before any repeats.

    Args:
        n_learners: The number of simulated learners for each type, at least 1. They differ only
            in their orders, so more learners give smoother mean curves.
        n_blocks: The number of blocks of 16 trials, at least 1. People's curves in the data set
            `nosof94` have 16.
        types: The problem, or the problems, from 1 to 6. Leaving one out does not change the
            orders of the others.
        seed: A whole number from 0 that fixes the orders. None draws new ones on each call.

    Returns:
        Trials with the columns `type`, `learner`, `block`, `trial`, `stimulus`, `x1` to `x3` and
        `category`. A learner is a pair of `type` and `learner`.

    References:
        Shepard, R. N., Hovland, C. I., and Jenkins, H. M. (1961). Learning and memorization of
        classifications. *Psychological Monographs*, 75, Whole No. 517.

        Nosofsky, R. M., Gluck, M. A., Palmeri, T. J., McKinley, S. C., and Glauthier, P. (1994).
        Comparing models of rule-based classification learning: A replication and extension of
        Shepard, Hovland, and Jenkins (1961). *Memory and Cognition*, 22, 352–369.

    Examples:
        Like people, SUSTAIN makes fewer errors on type 1 than on type 6.

        >>> from cuelearn import category
        >>> trials = category.studies.shepard(n_learners=5, n_blocks=4, types=[1, 6])
        >>> easy, hard = category.run(category.Sustain(), trials).curve("type")["error"]
        >>> easy < hard
        True
    """
    seed, tables, kinds = check_seed(seed), [], np.ravel(types).tolist()
    if not kinds or len(set(kinds)) < len(kinds):
        raise InputError(f"types must name each of some problems once, not {types!r}")
    for kind in kinds:
        labels = _SHEPARD[check_option("each of types", kind, _SHEPARD)]
        stimuli = _stimuli([f"{i:03b}" for i in range(8)]).assign(category=list(labels))
        twice = pd.concat([stimuli, stimuli])
        table = design(twice, n_learners, n_blocks, seed=derive_seed(seed, int(kind)))
        # In the first block, the second showing of each stimulus moves to the second half.
        repeat = table.duplicated(["learner", "stimulus"]) & (table["block"] == 1)
        rows = np.lexsort((repeat, table["block"], table["learner"]))
        table = table.iloc[rows].assign(trial=table["trial"].to_numpy())
        table.insert(0, "type", int(kind))
        tables.append(table)
    frame = pd.concat(tables, ignore_index=True)
    return Trials.from_frame(frame, _FEATURES[:3], "category", learner=["type", "learner"])


def free_sorting(n_learners: int = 1000, n_blocks: int = 2, *, seed: int | None = 0) -> Trials:
    """Make trials in which two families of stimuli are sorted without feedback.

    The ten stimuli have four binary dimensions. They are 1111, its four neighbours, and the
    complements of those five. People tend to sort them by one dimension, and not by family. After
    the blocks of unsupervised learning comes one in which nothing is learned, and its winning
    clusters are the learner's sort. `FREE_SORTING_MODEL` is SUSTAIN as published for this study.

    Args:
        n_learners: The number of simulated learners, at least 1, who each get their own orders.
        n_blocks: The number of blocks of learning, at least 1. Each shows every stimulus once.
        seed: A whole number from 0 that fixes the orders. None draws new ones on each call.

    Returns:
        Trials with the columns `learner`, `block`, `trial`, `stimulus`, `x1` to `x4`, `family`
        (which the learner is never told) and `learning`, which is false in the last block.

    References:
        Medin, D. L., Wattenmaker, W. D., and Hampson, S. E. (1987). Family resemblance,
        conceptual cohesiveness, and category construction. *Cognitive Psychology*, 19, 242–279.

    Examples:
        Each learner sorts the stimuli into two groups.

        >>> from cuelearn import category
        >>> trials = category.studies.free_sorting(n_learners=3)
        >>> table = category.run(category.studies.FREE_SORTING_MODEL, trials).trials
        >>> table[~table["learning"]].groupby("learner")["winner"].nunique().tolist()
        [2, 2, 2]
    """
    n_blocks = check_count("n_blocks", n_blocks)
    patterns = ["1111", "1110", "1101", "1011", "0111", "0000", "0001", "0010", "0100", "1000"]
    stimuli = _stimuli(patterns).assign(family=list("AAAAABBBBB"))
    frame = design(stimuli, n_learners, n_blocks + 1, seed=seed)
    frame["learning"] = frame["block"] <= n_blocks
    return Trials.from_frame(frame, _FEATURES, learner="learner", feedback="learning")


def inference(
    structure: str = "linear",
    task: str = "inference",
    n_learners: int = 1000,
    n_blocks: int = 30,
    *,
    seed: int | None = 0,
) -> Trials:
    """Make trials in which two categories are learned by inference or by classification.

    The stimuli have four binary features. People learn the linear problem faster by inference, and
    the nonlinear one faster by classification. `INFERENCE_MODEL` is SUSTAIN with parameters that
    show this reversal.

    Args:
        structure: `"linear"` has two families of four stimuli, each one feature away from its
            prototype. `"nonlinear"` has two categories of three that no weighted sum of the
            features separates.
        task: `"classification"` shows all the features and asks for the category. `"inference"`
            shows the category and three features, and asks for the fourth, drawn at random. In
            the linear problem it never asks for the feature that is odd for the category.
        n_learners: The number of simulated learners, at least 1, who each get their own orders.
        n_blocks: The number of blocks, at least 1. Each shows every stimulus once.
        seed: A whole number from 0 that fixes the orders and the features asked for. None draws
            new ones on each call.

    Returns:
        Trials with the columns `learner`, `block`, `trial`, `stimulus`, `x1` to `x4`, `category`
        and `queried`, which names the column that the trial asks for.

    References:
        Yamauchi, T., and Markman, A. B. (1998). Category learning by inference and
        classification. *Journal of Memory and Language*, 39, 124–148.

        Yamauchi, T., Love, B. C., and Markman, A. B. (2002). Learning nonlinearly separable
        categories by inference and classification. *Journal of Experimental Psychology: Learning,
        Memory, and Cognition*, 28, 585–593.

    Examples:
        >>> from cuelearn import category
        >>> trials = category.studies.inference("linear", "inference", n_learners=2, n_blocks=5)
        >>> sorted(set(trials.to_frame()["queried"]))
        ['x1', 'x2', 'x3', 'x4']
    """
    a, b = (side.split() for side in _INFERENCE[check_option("structure", structure, _INFERENCE)])
    check_option("task", task, ("inference", "classification"))
    seed = check_seed(seed)
    stimuli = _stimuli(a + b).assign(category=["A"] * len(a) + ["B"] * len(b))
    frame = design(stimuli, n_learners, n_blocks, seed=seed).assign(queried="category")
    if task == "inference":
        draws = np.random.default_rng(derive_seed(seed, 1)).random((len(frame), len(_FEATURES)))
        if structure == "linear":
            draws[frame[_FEATURES].ne(frame["category"] == "A", axis=0)] = -1
        frame["queried"] = np.array(_FEATURES)[draws.argmax(axis=1)]
    return Trials.from_frame(frame, _FEATURES, "category", learner="learner", queried="queried")


def _stimuli(patterns: list[str]) -> pd.DataFrame:
    """A row for each pattern of binary features, numbered from 1."""
    table = pd.DataFrame([list(map(int, pattern)) for pattern in patterns])
    table.columns = _FEATURES[: table.shape[1]]
    table.insert(0, "stimulus", range(1, len(patterns) + 1))
    return table
