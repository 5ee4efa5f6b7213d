"""Which learner each trial belongs to, and which categories each learner chooses among."""

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Ints
from cuelearn.core.errors import InputError
from cuelearn.io.tables.keys import describe_row, match_rows
from cuelearn.trials.coding import Coding
from cuelearn.trials.columns import named, refuse


def number_learners(frame: pd.DataFrame, names: tuple[str, ...]) -> tuple[Ints, pd.DataFrame]:
    """Each trial's learner, and the learners' keys in sorted order."""
    learner = np.zeros(len(frame), np.int64)
    if not names:
        return learner, pd.DataFrame({"learner": [1] * min(len(frame), 1)})
    # A learner's rows mostly come together, so only the first of each run needs coding.
    opens = np.arange(len(frame)) == 0
    for name in names:
        cells = frame[name].array
        cells = cells.to_numpy() if frame[name].dtype.kind in "iuf" else cells
        differs = cells[1:] != cells[:-1]
        opens[1:] |= differs if differs.dtype == bool else differs.to_numpy(bool, na_value=True)
    first = np.flatnonzero(opens)
    number, coded = learner[first], {}
    for name in names:
        codes, found = coded[name] = named(frame[name].take(first), people=True)
        if (codes < 0).any():
            refuse(frame[name], np.isin(np.arange(len(frame)), first[codes < 0]), "a learner")
        number, distinct = pd.factorize(number * len(found) + codes, sort=True)
    some_run = np.zeros(len(distinct), np.int64)
    some_run[number] = np.arange(len(first))
    keys = pd.DataFrame(
        {
            name: found.array.take(codes[some_run])
            if pd.api.types.is_string_dtype(frame[name].dtype)  # as tidied, not as first written
            else frame[name].array.take(first[some_run])
            for name, (codes, found) in coded.items()
        }
    )
    return np.repeat(number, np.diff(first, append=len(frame))), keys


def group_learners(
    learner: Ints,
    category: Ints,
    learners: pd.DataFrame,
    categories: pd.Index,
    earlier: Coding | None,
) -> tuple[Ints, Ints]:
    """Each learner's group, and each group's categories. A shared category joins two groups."""
    n, k = len(learners), len(categories)
    if not k or (learner.size and len(set(category[learner == 0].tolist()) - {-1}) == k):
        return np.zeros(n, np.int64), np.arange(k)[None]
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    who, what = learner[category >= 0], category[category >= 0]
    if earlier is not None:
        had = earlier.offered[earlier.group[match_rows(learners, earlier.learners)]]
        renamed = categories.get_indexer(earlier.categories)
        who = np.append(who, np.nonzero(had >= 0)[0])
        what = np.append(what, renamed[had[had >= 0]])
    untold = np.bincount(who, minlength=n) == 0
    links = coo_array((np.ones(len(who), bool), (k + who, what)), shape=(k + n, k + n))
    component = connected_components(links, directed=False)[1]
    distinct, owner = np.unique(component[:k], return_inverse=True)
    if len(distinct) == 1 or untold.all():
        return np.zeros(n, np.int64), np.arange(k)[None]
    if untold.any():
        raise InputError(
            f"the learner with {describe_row(learners, int(untold.argmax()))} has no category on "
            "any trial, and the others form groups with different ones; run its trials apart"
        )
    own = pd.Series(owner).groupby(owner).cumcount().to_numpy()
    offered = np.full((len(distinct), own.max() + 1), -1)
    offered[owner, own] = np.arange(k)
    return np.searchsorted(distinct, component[k:]), offered


def own_codes(category: Ints, learner: Ints, coding: Coding) -> Ints:
    """Categories as their learner's group numbers them, or -1 if it does not have them."""
    if len(coding.offered) == 1:
        return category
    own, owner = np.full((2, len(coding.categories) + 1), -1)
    groups, places = np.nonzero(coding.offered >= 0)
    own[coding.offered[groups, places]], owner[coding.offered[groups, places]] = places, groups
    return np.where(owner[category] == coding.group[learner], own[category], -1)
