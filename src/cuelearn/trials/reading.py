"""From a table with one row per trial to checked codes."""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Bools, Floats, Ints
from cuelearn.core.errors import InputError
from cuelearn.core.labels import code_labels
from cuelearn.io.tables import read_table
from cuelearn.trials.coding import Coding, Roles, describe_row, match_rows

_TRUTH = {"true": 1, "t": 1, "yes": 1, "1": 1, "false": 0, "f": 0, "no": 0, "0": 0}
# One cell such as n/a leaves a whole column of numbers as text.
_spells_fraction = re.compile(r"\s*[-+]?\d*[.,]0*[1-9]\d*\s*").fullmatch


class Coded(NamedTuple):
    """An entry per trial, with each learner's trials together and in order."""

    rows: Ints  # of the user's table
    values: Floats  # trial × dimension, then the label: a code or a scaled value; NaN if missing
    query: Ints  # the column of `values` that is asked for
    answer: Ints  # its code, or -1
    response: Ints  # the participant's, or -1
    feedback: Bools

    def take(self, trials: Ints) -> "Coded":
        return Coded._make(column.take(trials, axis=0) for column in self)


def read_frame(source: Any, roles: Roles, encoding: str) -> pd.DataFrame:
    """The table, which no later edit of the user's can reach."""
    labels = [name for name in (*roles.learner, roles.label, roles.response) if name is not None]
    others = [name for name in (roles.feedback, roles.queried) if name is not None]
    needed = dict.fromkeys([*roles.dimensions, *labels, *roles.order, *others])
    if isinstance(source, pd.DataFrame):
        copies_on_write = int(pd.__version__.partition(".")[0]) >= 3
        return read_table(source, columns=needed).copy(deep=not copies_on_write)
    # As text, so that 007 and 7, or 1.1 and 1.10, stay different learners.
    as_text = set(labels) - {*roles.dimensions, *roles.order}
    frame = read_table(source, columns=needed, text=as_text, encoding=encoding)
    for name in as_text:
        cells = frame[name].str.strip()  # as the other columns are
        cells = cells.mask(cells.isin(["", "NA"]))
        whole = cells.dropna().drop_duplicates().str.fullmatch(r"-?(0|[1-9][0-9]{0,14})(\.0+)?")
        frame[name] = pd.to_numeric(cells.astype(object)) if whole.all() else cells
    return frame


def code_trials(
    frame: pd.DataFrame, roles: Roles, earlier: Coding | None = None
) -> tuple[Coded, Ints, Coding]:
    """Return the codes, where each learner's trials start, and what the codes stand for.

    The values and categories of an `earlier` coding stay on offer, whether or not they recur.
    """
    n, label = len(frame), len(roles.dimensions)
    learner, learners = _learners(frame, roles.learner)
    values, levels = np.empty((n, label + 1)), []
    known = earlier.levels if earlier else [pd.Index([])] * (label + 1)
    for i, name in enumerate(roles.dimensions):
        if name in roles.continuous:
            values[:, i], found = _scaled(frame[name], *roles.continuous[name]), known[i]
        else:
            codes, found = _nominal(frame[name], known[i])
            _refuse_fractions(frame[name], codes, found)
            values[:, i] = _as_floats(codes, len(found))
        levels.append(found)
    category, categories = np.full(n, -1), known[-1]
    if roles.label is not None:
        category, categories = _nominal(frame[roles.label], categories)
    query = np.full(n, label) if roles.queried is None else _query(frame[roles.queried], roles)
    if roles.label is not None and roles.response is not None and not len(categories):
        # A test phase may have no right answers: the categories are then those that people used.
        categories = _nominal(frame[roles.response][query == label])[1]
    levels.append(categories)

    group, offered = _groups(learner, category, learners, categories, earlier)
    coding = Coding(tuple(levels), offered, learners, group)
    answer = _own_codes(category, learner, coding)
    values[:, label] = _as_floats(answer, len(categories))
    if roles.queried is not None:
        blank = np.append(coding.n_codes[:-1] == 0, False)[query]
        refuse(frame[roles.queried], blank, "a dimension that has a value on some trial")
        answer = np.nan_to_num(values[np.arange(n), query], nan=-1).astype(np.int64)
    response = np.full(n, -1)
    if roles.response is not None:
        response = _responses(frame[roles.response], query, learner, roles, coding)
    feedback = np.ones(n, bool) if roles.feedback is None else _feedback(frame[roles.feedback])

    coded = Coded(np.arange(n), values, query, answer, response, feedback)
    if (rows := _sequence(frame, roles.order, learner)) is not None:
        coded = coded.take(rows)
    starts = np.concatenate([[0], np.bincount(learner, minlength=len(learners)).cumsum()])
    return coded, starts, coding


def refuse(column: pd.Series, bad: Any, expected: str) -> None:
    """Name the first row of `column` that is `bad`, if there is one."""
    if bad.any():
        row = int(np.argmax(bad))
        value = column.iloc[[row]].tolist()[0]
        found = "is missing" if pd.isna(value) or value == "" else f"has {value!r}"
        raise InputError(f"column {column.name!r}, row {row + 1}, {found}; expected {expected}")


def _nominal(column: pd.Series, known: pd.Index | None = None) -> tuple[Ints, pd.Index]:
    """Sorted codes, with -1 for a missing or an empty cell."""
    codes, found = code_labels(column)
    labels = found.tolist()
    if "" not in labels and (known is None or not len(known)):
        return codes, found
    extra = [] if known is None else known.tolist()
    recoded, found = code_labels([None if value == "" else value for value in labels] + extra)
    return np.append(recoded[: len(labels)], -1)[codes], found


def _as_floats(codes: Ints, n_codes: int) -> Floats:
    return np.append(np.arange(n_codes), np.nan)[codes]


def _refuse_fractions(column: pd.Series, codes: Ints, found: pd.Index) -> None:
    fraction = [
        bool(_spells_fraction(v)) if isinstance(v, str) else not float(v).is_integer()
        for v in found.tolist()
    ]
    if any(fraction) and not isinstance(column.dtype, pd.CategoricalDtype):
        refuse(
            column,
            np.append(fraction, False)[codes],
            "names or whole numbers. If the dimension is continuous, state its range, "
            f"as in continuous={{{column.name!r}: (0, 1)}}",
        )


def _scaled(column: pd.Series, low: float, high: float) -> Floats:
    numbers = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    if not np.isfinite(numbers).all():
        given = ~(column.isna() | column.isin(["", "NA"])).to_numpy()
        refuse(column, given & ~np.isfinite(numbers), "a finite number")
    return (numbers - low) / (high - low)


def _learners(frame: pd.DataFrame, names: tuple[str, ...]) -> tuple[Ints, pd.DataFrame]:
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
    number = learner[first]
    for name in names:
        codes, found = _nominal(frame[name].take(first))
        if (codes < 0).any():
            refuse(frame[name], np.isin(np.arange(len(frame)), first[codes < 0]), "a learner")
        number, distinct = pd.factorize(number * len(found) + codes, sort=True)
    some_row = np.zeros(len(distinct), np.int64)
    some_row[number] = first
    keys = pd.DataFrame({name: frame[name].array.take(some_row) for name in names})
    return np.repeat(number, np.diff(first, append=len(frame))), keys


def _sequence(frame: pd.DataFrame, order: tuple[str, ...], learner: Ints) -> Ints | None:
    """The rows by learner and then by `order`, or None if the table is already so."""
    keys = [learner, *(_order_key(frame[name]) for name in order)]
    rises = np.ones(max(len(frame) - 1, 0), bool)
    for key in reversed(keys):
        rises = (key[1:] > key[:-1]) | ((key[1:] == key[:-1]) & rises)
    if rises.all():
        return None
    # NumPy sorts integers of up to 16 bits in linear time.
    rows = np.argsort(learner.astype(np.min_scalar_type(learner.max())), kind="stable")
    if not order:
        return rows
    keys = [key[rows] for key in keys]
    moves = np.lexsort(keys[::-1])
    tied = np.logical_and.reduce([np.diff(key[moves]) == 0 for key in keys])
    # Equal keys keep the table's order, which means something only if they were neighbours.
    if (apart := tied & (np.diff(moves) != 1)).any():
        a, b = rows[moves[np.argmax(apart) :][:2]] + 1
        raise InputError(
            f"rows {a} and {b} have the same learner and the same {', '.join(order)}; "
            "give order the columns that tell trials apart, as in ['block', 'trial']"
        )
    return rows[moves]


def _order_key(column: pd.Series) -> Any:
    refuse(column, column.isna().to_numpy(), "the trial's place in the order")
    if isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered:
        return column.cat.codes.to_numpy()
    if column.dtype.kind in "mM":
        return column.astype("int64").to_numpy()
    numbers = pd.to_numeric(column, errors="coerce")
    if numbers.isna().all():  # a text file's times
        times = pd.to_datetime(column.astype(str), errors="coerce", format="ISO8601", utc=True)
        numbers = times.astype("int64") if times.notna().all() else numbers
    # Sorted as text, "test" would come before "training".
    refuse(column, numbers.isna().to_numpy(), "numbers, times or an ordered Categorical")
    return numbers.to_numpy()


def _looked_up(column: pd.Series, meaning: dict[str, int], missing: int, expected: str) -> Ints:
    """The meaning of each cell, in any letter case. A negative one is refused."""
    codes, found = _nominal(column)
    meanings = np.array([*(meaning.get(str(v).casefold(), -1) for v in found.tolist()), missing])
    refuse(column, (meanings < 0)[codes], expected)
    return meanings[codes]


def _feedback(column: pd.Series) -> Bools:
    return _looked_up(column, _TRUTH, -1, "true or false") == 1


def _query(column: pd.Series, roles: Roles) -> Ints:
    nominal = {n: i for i, n in enumerate(roles.names) if n != "" and n not in roles.continuous}
    meaning = {str(name).casefold(): i for name, i in nominal.items()}
    expected = f"the name of the label or of a nominal dimension: {', '.join(map(str, nominal))}"
    return _looked_up(column, meaning, len(roles.dimensions), expected)


def _groups(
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


def _own_codes(category: Ints, learner: Ints, coding: Coding) -> Ints:
    """Categories as their learner's group numbers them, or -1 if it does not have them."""
    if len(coding.offered) == 1:
        return category
    own, owner = np.full((2, len(coding.categories) + 1), -1)
    groups, places = np.nonzero(coding.offered >= 0)
    own[coding.offered[groups, places]], owner[coding.offered[groups, places]] = places, groups
    return np.where(owner[category] == coding.group[learner], own[category], -1)


def _responses(column: pd.Series, query: Ints, learner: Ints, roles: Roles, coding: Coding) -> Ints:
    given, found = _nominal(column)
    response = np.full(len(column), -1)
    for i in np.flatnonzero(np.bincount(query)):
        # As text, since one column holds the answers for dimensions of numbers and of names.
        code = {str(level): k for k, level in enumerate(coding.levels[i].tolist())}
        codes = np.array([*(code.get(str(value), -1) for value in found.tolist()), -1])[given]
        if i == len(roles.dimensions):
            codes = _own_codes(codes, learner, coding)
        valid = ", ".join(list(code)[:10]) + (", ..." if len(code) > 10 else "")
        expected = f"an empty cell or a value of {roles.names[i]!r} that its learner can choose"
        refuse(column, (query == i) & (given >= 0) & (codes < 0), f"{expected} ({valid})")
        response = np.where(query == i, codes, response)
    return response
