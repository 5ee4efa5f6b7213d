"""A short notation for the designs of conditioning experiments."""

import math
import os
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from cuelearn.core.checks import check_count, check_memory
from cuelearn.core.errors import InputError
from cuelearn.core.random import check_seed, derive_seed
from cuelearn.core.spelling import folded, tidy_column
from cuelearn.io.tables import read_table, without_files
from cuelearn.trials.table import Trials

_NAME = r"\([^()_/]+\)|[^\W\d_]"
_TRIAL = re.compile(
    rf"(?P<count>[1-9]\d*)?(?P<test>#)?(?P<cues>(?:{_NAME})+)(?:(?P<sign>[-+−–])|>(?P<then>(?:{_NAME})+))?"
)


def design(
    groups: Any, n_learners: int = 1, *, rated: bool = False, seed: int | None = 0
) -> Trials:
    """Make the trials of an experiment from a line for each group, as papers write them.

    A phase lists kinds of trial, joined by `/`. Each has a count (1 if left out), its cues, and
    what follows them. A letter is a name, and a longer name stands in brackets.

    | Phase | Means |
    |---|---|
    | `10AB+` | Ten times A and B together, followed by the outcome `US` |
    | `10A+/10AB-` | The two kinds in turn, of which the second has no outcome |
    | `!10A+/10AB-` | The same, shuffled within each round |
    | `5(light)>(food)(noise)` | Five times the cue `light`, followed by two outcomes |
    | `#A/#B` | Test trials, on which nothing is learned |

    A phase has as many rounds (blocks) as keep its proportions: `20A+/10B-` is ten times A, A, B.
    As in R's calmr, a name that starts with `US` is an outcome even without `>`, as in `10A(US)`.

    Args:
        groups: A mapping from each group's name to its phases, which are a list, or a mapping from
            their names. The phases alone make one group. Or give a DataFrame, or the `Path` of a
            table, with a column for each phase, and the groups in the first or in `group`.
        n_learners: The number of learners in each group, at least 1. They differ only in the
            orders of shuffled phases.
        rated: Whether the answers are ratings, for `simulate` to fill in, and not yes or no.
        seed: A whole number from 0 that fixes the orders. None draws new ones on each call.

    Returns:
        Trials with the columns `group`, `learner`, `trial`, `phase`, `block`, `cues`, `outcomes`
        and `feedback`. A learner is a pair of `group` and `learner`.

    Raises:
        InputError: If a phase cannot be read. The message names it and its group.

    Examples:
        >>> from cuelearn import conditioning
        >>> groups = {"blocking": ["10A+", "10AB+", "#B"], "control": ["10C+", "10AB+", "#B"]}
        >>> run = conditioning.run(conditioning.RescorlaWagner(), conditioning.design(groups))
        >>> run.trials.query("not feedback")[["group", "cues", "v_US"]].round(2)
               group cues  v_US
        20  blocking    B  0.16
        41   control    B  0.45
    """
    n_learners, seed, tables = check_count("n_learners", n_learners), check_seed(seed), []
    for g, (group, phases) in enumerate(_groups(groups).items()):
        parts = [
            _phase(
                text, f"phase {name} of group {group}", n_learners, derive_seed(seed, g, p)
            ).assign(phase=name)
            for p, (name, text) in enumerate(phases.items())
            if not (pd.isna(text) is True or str(text).strip() == "")
        ]
        if not parts:
            raise InputError(f"group {group} of the design has no trials")
        table = pd.concat(parts).sort_values("learner", kind="stable", ignore_index=True)
        tables.append(table.assign(group=group, trial=table.groupby("learner").cumcount() + 1))
    columns = ["group", "learner", "trial", "phase", "block", "cues", "outcomes", "feedback"]
    frame = pd.concat(tables, ignore_index=True)[columns]
    return Trials.from_frame(
        frame.assign(rating=np.nan) if rated else frame,
        cues="cues",
        outcomes="outcomes",
        learner=["group", "learner"],
        feedback="feedback",
        rating="rating" if rated else None,
    )


def _groups(groups: Any) -> dict[Any, dict[Any, Any]]:
    """The phases of each group, by name."""
    if isinstance(groups, pd.DataFrame | os.PathLike):
        table = without_files(read_table(groups, text=True), groups)
        first = [name for name in table if folded(name) == "group"] or table.columns
        names = tidy_column(table.pop(first[0])) if len(first) else pd.Series([None])
        is_phase = names.astype(str).str.match(r"!?\d+#?[(A-Z].*[-+)]$")
        if names.isna().any() or names.duplicated().any() or is_phase.any():
            raise InputError("the first column of a design must name each group once")
        groups = {name: table.iloc[i].to_dict() for i, name in enumerate(names)}
    found = {}
    for name, phases in (groups if isinstance(groups, Mapping) else {1: groups}).items():
        phases = phases if pd.api.types.is_list_like(phases) else [phases]
        found[name] = dict(phases if isinstance(phases, Mapping) else enumerate(phases, 1))
    if not found:
        raise InputError("the design has no groups")
    return found


def _phase(text: Any, where: str, n_learners: int, seed: int) -> pd.DataFrame:
    """The trials of one phase, for all the learners of a group."""
    text = re.sub(r"\s+(?![^()]*\))", "", str(text))  # spaces count only within a name
    parsed = [_kind(part, where) for part in text.removeprefix("!").split("/")]
    kinds = pd.DataFrame(parsed, columns=["count", "cues", "outcomes", "feedback"])
    counts = kinds.pop("count").tolist()
    check_memory("the design", 200 * n_learners * sum(counts), "ask for fewer learners or trials")
    n_blocks = math.gcd(*counts)
    block = np.arange(len(kinds)).repeat(np.array(counts) // n_blocks)
    order = np.tile(block, (n_learners, n_blocks, 1))
    if text.startswith("!"):
        order = np.random.default_rng(seed).permuted(order, axis=2)
    learner, number, _ = np.indices(order.shape).reshape(3, -1) + 1
    return kinds.iloc[order.ravel()].assign(learner=learner, block=number)


def _kind(text: str, where: str) -> tuple[int, str, str, bool]:
    """The count, cues, outcomes and feedback of one kind of trial."""
    found = _TRIAL.fullmatch(text)
    if found is None or re.search("[a-z]{2}|US", re.sub(r"\(.*?\)", " ", text)):
        raise InputError(
            f"{where} has {text!r}; expected a count, cues and outcomes, as in 10AB+, 10A-, "
            "10(light)>(food) or 2#B, with every name of more than one letter in brackets"
        )
    shown, then = (
        [n.strip("() ") for n in re.findall(_NAME, found[part] or "")] for part in ("cues", "then")
    )
    outcomes = [n for n in shown if n.startswith("US")] + then + ["US"] * (found["sign"] == "+")
    cues = [name for name in shown if not name.startswith("US")]
    return int(found["count"] or 1), "_".join(cues), "_".join(outcomes), not found["test"]
