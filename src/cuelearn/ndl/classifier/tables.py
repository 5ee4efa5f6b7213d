"""A whole table classified: each row's predicted class, and the statistics."""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold, KFold

from cuelearn.core.checks import check_count
from cuelearn.core.errors import InputError
from cuelearn.core.random import check_seed
from cuelearn.core.spelling import TEXT, code_people, refuse_twins, tidy_column
from cuelearn.io.folders import is_several
from cuelearn.io.tables import read_table
from cuelearn.io.tables.cells import is_number, text_series
from cuelearn.io.tables.headers import match_column
from cuelearn.ndl.classifier.estimator import Classifier, statistics_of
from cuelearn.ndl.predictions.lines import beside_table


class Columns(NamedTuple):
    """The names of the columns in each role."""

    response: str
    predictors: list[str]
    categorical: list[str]
    frequency: str | None
    group: str | None

    def read(self, source: Any, is_new: bool = False, **options: Any) -> pd.DataFrame:
        """A table with these columns. One that is new needs only the predictors."""
        if match_column(self.predictors, self.response):
            raise InputError(f"{self.response} is the response, so it cannot be a predictor")
        others = [self.response, *self.categorical, *filter(None, [self.frequency, self.group])]
        columns = list(dict.fromkeys(self.predictors if is_new else [*self.predictors, *others]))
        optional = [name for name in others if name not in columns]
        text = [self.response, *self.categorical]
        table = read_table(source, columns=columns, optional=optional, text=text, **options)
        table.attrs["is_joined"] = is_several(source)
        return table

    def completed(self, table: pd.DataFrame) -> Self:
        """With the predictors, if none were named: all the table's own columns that are left."""
        taken = [self.response, self.frequency, self.group]
        own = table.columns[int(table.attrs["is_joined"]) :]  # a file's name may tell the class
        return self._replace(predictors=self.predictors or [n for n in own if n not in taken])

    def data(self, table: pd.DataFrame) -> tuple[pd.DataFrame, Any, Any]:
        """The predictors, and the classes and frequencies if the table has them."""
        X = table[self.predictors].apply(tidy_column)
        for name in X.columns.difference(self.categorical):
            _refuse_slips(X[name])
        y = frequency = None
        if self.response in table:
            y = tidy_column(text_series(table[self.response])).to_numpy(object)
            refuse_twins(pd.unique(y), f"column {self.response!r}")
        if self.frequency in table:
            frequency = pd.to_numeric(table[self.frequency], errors="coerce").to_numpy(float)
        return X, y, frequency


def _refuse_slips(column: pd.Series) -> None:
    """Refuse a note that would turn amounts into names, and one level in two spellings."""
    if column.dtype.kind not in TEXT or isinstance(column.dtype, pd.CategoricalDtype):
        return
    levels = column.dropna().unique().tolist()
    text = [level for level in levels if not is_number(str(level))]
    if text and len(levels) - len(text) > max(len(text), 2):
        raise InputError(
            f"column {column.name!r} has {text[0]!r} among its numbers; mend that cell, or if "
            "they are all codes, name the column in --categorical"
        )
    if len(levels) <= 20:  # among words, "The" and "the" may well be two
        refuse_twins(levels, f"column {column.name!r}")


def classify_table(
    table: pd.DataFrame, columns: Columns, new: pd.DataFrame | None, bins: int, cv: int, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame, Classifier]:
    """The classes of the `new` rows, or else of the table's own when they are held out.

    Also returns the statistics, with a row for each way of testing, and the whole table's model.
    """
    X, y, frequency = columns.data(table)
    classifier = Classifier(bins).fit(X, y, frequency)
    classes, size = classifier.classes_, classifier.weights_.size
    p = classifier.predict_proba(X)
    scores = {"training": statistics_of(p, classes, size, y, frequency)}
    if new is not None:
        table, (X, y, frequency) = new, columns.data(new)
        p = classifier.predict_proba(X)
        if y is not None:
            scores["test"] = statistics_of(p, classes, size, y, frequency)
    elif cv != 0:
        p = np.zeros_like(p)
        for rest, fold in _folds(table, columns.group, cv, seed):
            counts = None if frequency is None else frequency[rest]
            own = Classifier(bins).fit(X.iloc[rest], y[rest], counts)
            places = pd.Index(classes).get_indexer(own.classes_)  # a rare class may be absent
            p[np.ix_(fold, places)] = own.predict_proba(X.iloc[fold])
        scores["cross-validated"] = statistics_of(p, classes, size, y, frequency)
    found = {"predicted": classes[p.argmax(axis=1)]}
    found |= {f"p_{name}": values for name, values in zip(classes, p.T, strict=True)}
    return beside_table(table, found), pd.DataFrame(scores).T.rename_axis("data"), classifier


def _folds(table: pd.DataFrame, group: str | None, cv: int, seed: int) -> Any:
    """The rows outside and inside each fold. There are no more folds than groups."""
    cv, state = check_count("cv", cv, 2), check_seed(seed) % 2**32
    groups = np.arange(len(table)) if group is None else code_people(table[group])[0]
    if (groups < 0).any():
        raise InputError(f"row {groups.argmin() + 1} has no {group}")
    if groups.max() < 1:
        raise InputError(f"cross-validation needs more than one {group or 'row'}; use --cv 0")
    n = min(cv, groups.max() + 1)
    if group is None:
        return KFold(n, shuffle=True, random_state=state).split(table)
    return GroupKFold(n).split(table, groups=groups)
