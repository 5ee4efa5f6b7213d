"""Naive discriminative learning as a scikit-learn classifier."""

import contextlib
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import roc_auc_score
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from cuelearn.core.arrays import Floats
from cuelearn.core.checks import check_count
from cuelearn.core.errors import InputError
from cuelearn.core.labels import Ragged
from cuelearn.ndl.classifier.features import Feature
from cuelearn.ndl.equilibrium.danks import estimate_weights, incidence
from cuelearn.ndl.events.coded import Events, Side

_SMALLEST_P = 1e-10


class Classifier(ClassifierMixin, BaseEstimator):
    """Predicts the class of each row of a table, by naive discriminative learning.

    Each `column=value` is a cue, the class is the outcome, and the weights are the equilibrium
    that `estimate_weights` gives. Columns may hold text, categories, Booleans or numbers. A
    missing value, or one that was not in the training data, gives no cue. This is a scikit-learn
    estimator, so that library's cross-validation, searches and pipelines work with it.

    Args:
        bins: A column of numbers with more distinct values than this is cut into this many
            parts, at the quantiles of the training data. It is at least 2. More parts can follow
            a finer curve, and need more data. A categorical column is never cut.

    Attributes:
        weights_: The weights after `fit`, with the dimensions `cue` and `outcome`.
        classes_: The classes, in the order of the columns of `predict_proba`.

    References:
        Baayen, R. H., Milin, P., Filipović Đurđević, D., Hendrix, P., and Marelli, M. (2011). An
        amorphous model for morphological processing in visual comprehension based on naive
        discriminative learning. *Psychological Review*, 118, 438–482.

    Examples:
        >>> import pandas as pd
        >>> from cuelearn import ndl
        >>> X = pd.DataFrame({"colour": ["red", "red", "blue"], "size": ["big", "small", "big"]})
        >>> classifier = ndl.Classifier().fit(X, ["ripe", "ripe", "unripe"])
        >>> classifier.predict(pd.DataFrame({"colour": ["blue"], "size": ["small"]})).tolist()
        ['unripe']
        >>> classifier.statistics(X, ["ripe", "ripe", "unripe"])["accuracy"]
        1.0
    """

    def __init__(self, bins: int = 4) -> None:
        self.bins = bins

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Estimate the weights from a table and its classes, and return this classifier.

        Args:
            X: A DataFrame or a two-dimensional array, with a column for each predictor.
            y: The class of each row, as text or whole numbers. None may be missing.
            sample_weight: How often each row occurs, at least 0. The default is once.
        """
        bins = check_count("bins", self.bins, 2)
        table = self._table(X, reset=True)
        y, frequency = _check_y(y, len(table)), _check_frequency(sample_weight, len(table))
        self.classes_, observed = np.unique(y, return_inverse=True)
        seen = frequency > 0
        table, observed, frequency = table[seen], observed[seen], frequency[seen]
        self.features_ = [
            Feature.of(str(name), column, frequency, bins) for name, column in table.items()
        ]
        cues = pd.Index([cue for feature in self.features_ for cue in feature.cues()])
        rows, k = self._cues(table), len(self.classes_)
        classes = pd.Index([str(label) for label in self.classes_])
        events = Events(
            Side(cues, rows, np.arange(len(table))),
            Side(classes, Ragged.from_lengths(np.ones(k, int), np.arange(k)), observed),
            frequency,
        )
        self.weights_ = estimate_weights(events)
        self.shift_ = abs(float(self._sum(rows).min()))
        return self

    def activations(self, X: Any) -> Floats:
        """Return the summed weights of each row's cues, with a column for each of `classes_`.

        Args:
            X: A table with the same columns as in `fit`.
        """
        check_is_fitted(self)
        return self._sum(self._cues(self._table(X, reset=False)))

    def predict_proba(self, X: Any) -> Floats:
        """Return each row's probabilities, with a column for each of `classes_`.

        The size of the smallest activation in the training data is added to every activation.
        These are then clipped at 0, and each row is scaled to sum to 1.

        Args:
            X: A table with the same columns as in `fit`.
        """
        support = np.maximum(self.activations(X) + self.shift_, 0)
        support[~support.any(axis=1)] = 1
        return support / support.sum(axis=1, keepdims=True)

    def predict(self, X: Any) -> Any:
        """Return the most probable class of each row. Of equals, it is the first in `classes_`.

        Args:
            X: A table with the same columns as in `fit`.
        """
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def statistics(self, X: Any, y: Any, sample_weight: Any = None) -> dict[str, float]:
        """Measure how well the classifier predicts `y`. Training data flatter it.

        Args:
            X: A table with the same columns as in `fit`.
            y: The observed class of each row.
            sample_weight: How often each row occurs, at least 0. The default is once.

        Returns:
            The accuracy, likelihood, R² and others, under the names of R's `ndlStatistics`. `C`
            is there for two classes only. A statistic that the data leave undefined is NaN.
        """
        p = self.predict_proba(X)
        return statistics_of(p, self.classes_, self.weights_.size, y, sample_weight)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.string = tags.input_tags.allow_nan = True
        return tags

    def _table(self, X: Any, reset: bool) -> pd.DataFrame:
        with _as_input_error():
            if not isinstance(X, pd.DataFrame) or X.empty:
                # NumPy would turn the numbers in a list of mixed rows into text.
                dtype = object if isinstance(X, list | tuple) else None
                values = check_array(X, dtype=dtype, ensure_all_finite=False, estimator=self)
            else:
                values = X
            validate_data(self, X, reset=reset, skip_check_array=True)
        names = getattr(self, "feature_names_in_", [f"x{i}" for i in range(self.n_features_in_)])
        return pd.DataFrame(values).set_axis(list(names), axis=1).infer_objects()

    def _cues(self, table: pd.DataFrame) -> Ragged:
        codes, first = np.empty(table.shape[::-1], np.int64), 0
        for own, feature, (_, column) in zip(codes, self.features_, table.items(), strict=True):
            own[:] = feature.code(column)
            own[own >= 0] += first
            first += len(feature.levels)
        present = codes.T >= 0
        return Ragged.from_lengths(present.sum(axis=1), codes.T[present])

    def _sum(self, rows: Ragged) -> Floats:
        return incidence(rows, len(self.weights_)) @ self.weights_.to_numpy()


def statistics_of(p: Floats, classes: Any, k: int, y: Any, sample_weight: Any) -> dict[str, float]:
    """The statistics of the probabilities `p` of those classes, from a model with k weights."""
    y, f = _check_y(y, len(p)), _check_frequency(sample_weight, len(p))
    observed = pd.Index(classes).get_indexer(y)
    p_observed = np.where(observed >= 0, p[np.arange(len(p)), observed], 0)
    n = f.sum()
    sizes = np.bincount(pd.factorize(y)[0], f)
    sizes = sizes[sizes > 0]
    model, null = f @ np.log(np.maximum(p_observed, _SMALLEST_P)), sizes @ np.log(sizes / n)
    errors = f[p.argmax(axis=1) != observed].sum()

    def ratio(a: Any, b: Any) -> float:
        return a / b if len(sizes) > 1 else np.nan

    found = {
        "n.data": n,
        "loglikelihood.null": null,
        "loglikelihood.model": model,
        "deviance.null": -2 * null,
        "deviance.model": -2 * model,
        "R2.likelihood": 1 - ratio(model, null),
        "R2.nagelkerke": ratio(np.expm1(-2 * (model - null) / n), np.expm1(2 * null / n)),
        "AIC.model": 2 * k - 2 * model,
        "BIC.model": k * np.log(n) - 2 * model,
        "accuracy": 1 - errors / n,
        "lambda.prediction": 1 - ratio(errors, n - sizes.max()),
        "tau.classification": 1 - ratio(errors, sizes @ (n - sizes) / n),
    }
    if len(classes) == 2:
        both = f[observed == 0].any() and f[observed == 1].any()
        found["C"] = roc_auc_score(observed == 1, p[:, 1], sample_weight=f) if both else np.nan
    return {name: float(value) for name, value in found.items()}


@contextlib.contextmanager
def _as_input_error() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise InputError(str(error)) from None


def _check_y(y: Any, n: int) -> Any:
    if y is None:
        raise InputError("the classifier requires y to be passed, but the target y is None")
    with _as_input_error():
        y = column_or_1d(y, warn=True)
    if len(y) != n:
        raise InputError(f"X has {n:,} rows and y has {len(y):,}; expected the same number")
    if pd.isna(y).any():
        raise InputError(f"y is missing (NaN) in row {pd.isna(y).argmax() + 1}")
    if y.dtype == object and pd.api.types.infer_dtype(y).startswith("mixed"):
        raise InputError("Unknown label type: y mixes text and numbers; expected one or the other")
    with _as_input_error():
        check_classification_targets(y)
    return y


def _check_frequency(sample_weight: Any, n: int) -> Floats:
    with _as_input_error():
        f = np.ones(n) if sample_weight is None else np.asarray(sample_weight, np.float64)
    if f.shape != (n,):
        raise InputError(f"sample_weight must have a number for each of {n:,} rows, not {f.shape}")
    if not (valid := np.isfinite(f) & (f >= 0)).all():
        row = int(valid.argmin())
        raise InputError(f"sample_weight is {f[row]} in row {row + 1}; expected at least 0")
    if not f.any():
        raise InputError("every sample weight is zero; expected at least one above zero")
    return f
