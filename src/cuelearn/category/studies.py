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
    """The six problems of Shepard, Hovland and Jenkins (1961), as in Nosofsky et al. (1994).

    A block shows each of the eight stimuli twice. The first shows all eight before any repeats.

    Args:
        n_learners: For each type of problem.
        n_blocks: Of 16 trials. The data set `nosof94` has 16.
        types: The problems, from 1 to 6.
        seed: Of the orders.

    Returns:
        Trials with `type`, `learner`, `block`, `trial`, `stimulus`, `x1` to `x3` and `category`.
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
    """Sorting two families without feedback (Medin, Wattenmaker and Hampson, 1987).

    The stimuli are 1111, its four neighbours, and the complements of those five. After
    `n_blocks` of unsupervised learning comes a frozen block, whose winners are the learner's sort.

    Returns:
        Trials with `learner`, `block`, `trial`, `stimulus`, `x1` to `x4`, `family` (which the
        learner is never told) and `learning`, which is false in the last block.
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
    """Learning by inference or by classification (Yamauchi and colleagues).

    An inference trial shows the category and three features, and asks for the fourth, drawn at
    random. In the linear problem it never asks for the feature that is odd for the category.

    Args:
        structure: `"linear"` or `"nonlinear"`.
        task: `"inference"` or `"classification"`.
        n_learners: The number of learners.
        n_blocks: Each shows every stimulus once.
        seed: Of the orders and the queries.

    Returns:
        Trials with `learner`, `block`, `trial`, `stimulus`, `x1` to `x4`, `category`, `queried`.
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
