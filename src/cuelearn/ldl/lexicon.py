"""A lexicon, and what can be asked of it."""

import copy
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from cuelearn.core.arrays import Floats
from cuelearn.core.checks import check_count, check_number
from cuelearn.core.errors import InputError
from cuelearn.core.frozen import Frozen, freeze
from cuelearn.io.streams import PathLike
from cuelearn.ldl import results, storage, tracing
from cuelearn.ldl.forms import column_name
from cuelearn.ldl.items import Learnt
from cuelearn.ldl.meanings import feature_names, without_forms
from cuelearn.ldl.measures import check_measures, measure
from cuelearn.ldl.search import Graph, Rules, make_graph
from cuelearn.ndl.predictions.lines import beside_table

MOST_IN_PARADIGM = 1000


class Lexicon(Frozen):
    """The mappings between forms and meanings, which `estimate` makes. It never changes.

    Its methods take `forms`, `meanings` and `words` as `estimate` does, and without them use the
    training rows. `words` is by default the column that training used. Results are the table of
    forms with more columns; a column of yours that has one of their names gets the suffix `_input`.
    `executor` is a Dask client or a `concurrent.futures` executor, in place of local threads.

    Attributes:
        comprehension: F, with the dimensions `cue` and `dimension`.
        production: G, with the dimensions `dimension` and `cue`.
        meanings: S, with the dimensions `form` and `dimension`. Pass it as `meanings` to give
            forms the meanings that they had in training.
        table: A copy of the training table.
        words: The name of its column of forms.
        simulation: The arguments of `simulate_meanings`, if it made the meanings, or None.

    Examples:
        >>> from cuelearn import ldl
        >>> lexicon = ldl.estimate(["cat", "cats", "dog"], [[4, 0, 0], [4, 0, 2], [0, 4, 0]])
        >>> lexicon.comprehension.sel(cue="ts#").values.round(1).tolist()
        [0.5, 0.0, 0.7]
    """

    _learnt: Learnt
    comprehension: xr.DataArray
    production: xr.DataArray
    meanings: xr.DataArray
    table: pd.DataFrame
    words: str
    simulation: dict[str, Any] | None

    def __init__(self, learnt: Learnt) -> None:
        def labelled(values: Floats, name: str, **coords: Any) -> xr.DataArray:
            freeze(view := values.view())
            return xr.DataArray(view, coords, name=name)

        training = learnt.training
        cue, dimension = learnt.coding.labels(training.cues), np.arange(learnt.F.shape[1])
        self._set(
            _learnt=learnt,
            comprehension=labelled(learnt.F, "weight", cue=cue, dimension=dimension),
            production=labelled(learnt.G, "weight", dimension=dimension, cue=cue),
            meanings=labelled(training.S, "meanings", form=training.forms, dimension=dimension),
            table=training.table.copy(),
            words=learnt.words,
            simulation=copy.deepcopy(learnt.simulation),
        )

    def comprehend(
        self,
        forms: Any = None,
        meanings: Any = None,
        *,
        top: int | None = None,
        features: str | Iterable[str] = (),
        words: str | None = None,
        executor: Any = None,
        **reading: Any,
    ) -> pd.DataFrame:
        """Understand each form as that of the known meaning that correlates best with its Ŝ = C F.

        Args:
            forms: The forms to understand.
            meanings: Their own meanings, which become known, ahead of those of training. Without
                them, a form can be understood only as a training form.
            top: A number of at least 1 gives so many rows for each form, best first, numbered in
                the column `candidate`. `first_correct` marks the best that is right.
            features: Columns of both this table and the training table. Each adds a column such as
                `correct_Case`: whether the meaning understood has the form's own value.
            words: The name of the column of forms.
            executor: Where to run.
            **reading: `rows`, `names` or `encoding`, as for `cl.read_table`.

        Returns:
            The table, with `understood`, its `correlation`, `correct` (a homophone counts) and
            `unknown_cues`, the number that training lacked. `ldl.accuracy` sums it up.

        Examples:
            >>> from cuelearn import ldl
            >>> lexicon = ldl.estimate(["cat", "cats", "dog"], [[4, 0, 0], [4, 0, 2], [0, 4, 0]])
            >>> lexicon.comprehend(["dogs"])[["Word", "understood", "unknown_cues"]]
               Word understood  unknown_cues
            0  dogs        dog             2
        """
        top, names = _check_top(top), feature_names(features)
        items = self._learnt.items(forms, meanings, words, needs=names, **reading)
        return results.understood(self._learnt, items, top, names, executor)

    def produce(
        self,
        meanings: Any = None,
        threshold: float = 0.1,
        max_weak: int = 0,
        *,
        forms: Any = None,
        top: int | None = None,
        tolerance: float | None = None,
        max_paths: int = 100_000,
        words: str | None = None,
        executor: Any = None,
        **reading: Any,
    ) -> pd.DataFrame:
        """Find a form for each meaning, by stringing together the cues that it supports.

        A candidate runs from `#` to `#` along links that training had. The one produced is that
        whose comprehension correlates best with the meaning.

        Args:
            meanings: The meanings to express. By default, those that `forms` had in training.
            threshold: The support that a cue needs at its place. Support is near 1 for a well
                learnt cue. A lower threshold finds more candidates, and takes longer.
            max_weak: How many cues of a candidate may fall short of it, at least 0. New forms
                often need 1 or 2, since a cue has no support at a place where training lacked it.
            forms: The right forms, which add the column `correct`. The search does not see them.
            top: A number of at least 1 gives up to so many rows for each meaning, best first, with
                `candidate` (the rank), `path`, each cue's `supports`, `n_weak` and `first_correct`.
            tolerance: The support that even a weak cue must exceed. By default there is none.
            max_paths: The most paths, whole or begun, to try for one meaning. Past it, the meaning
                gets no form, `stopped` is True, and a warning names it.
            words: The name of the column of forms.
            executor: Where to run.
            **reading: `rows`, `names` or `encoding`, as for `cl.read_table`.

        Returns:
            The table, with `produced` and its `correlation`, which are missing if there is no
            candidate, and with `correct`, `n_candidates` and `stopped`.

        Examples:
            >>> from cuelearn import ldl
            >>> lexicon = ldl.estimate(["cat", "cats", "dog"], [[4, 0, 0], [4, 0, 2], [0, 4, 0]])
            >>> lexicon.produce([[4, 0, 1.5]], top=5)["produced"].tolist()
            ['cats', 'cat']
        """
        learnt, top = self._learnt, _check_top(top)
        threshold = check_number("threshold", threshold)
        rules = Rules(
            threshold,
            check_count("max_weak", max_weak, 0, 10**6),
            -np.inf if tolerance is None else check_number("tolerance", tolerance, high=threshold),
            check_count("max_paths", max_paths, high=10**9),
        )
        if learnt.coding.grams < 2:
            raise InputError("production needs cues that overlap; estimate with grams of 2 or more")
        if forms is None and meanings is not None:
            if reading:
                raise InputError(f"{next(iter(reading))} is for a table of forms; give forms too")
            (table, S), targets = without_forms(meanings, learnt.F.shape[1]), None
        else:
            items = learnt.items(forms, self._or_own(forms, meanings), words, **reading)
            table, S, targets = items.table, items.S, items.forms
        return results.produced(learnt, self._graph, table, S, targets, rules, top, executor)

    def measures(
        self,
        forms: Any = None,
        meanings: Any = None,
        *,
        columns: str | Iterable[str] | None = None,
        pseudowords: Any = False,
        words: str | None = None,
        executor: Any = None,
        **reading: Any,
    ) -> pd.DataFrame:
        """Compute predictors of reaction times, durations and the like, for words or pseudowords.

        From Ŝ come `target_correlation`, `rank`, `nearest_correlation`, `mean_correlation`,
        `density`, `nearest_distance` and `l1_meaning`. From Ĉ come `l1_form`, `form_correlation`,
        `support` and `last_support`. `unknown_cues` counts the cues that training lacked. The
        manual's page on the discriminative lexicon defines them.

        Args:
            forms: The forms to measure.
            meanings: Their own meanings. With `pseudowords`, the default is those of training.
                With neither, all are pseudowords: those have no `target_correlation` or `rank`,
                and their Ĉ comes from their Ŝ.
            columns: The measures to compute. The default is all.
            pseudowords: For a table of both kinds. True takes as pseudowords the forms that
                `meanings` lacks. Or a column's name, or a value for each row, that marks them.
            words: The name of the column of forms.
            executor: Where to run.
            **reading: `rows`, `names` or `encoding`, as for `cl.read_table`.

        Returns:
            The table, with a column for each measure.

        Examples:
            >>> from cuelearn import ldl
            >>> lexicon = ldl.estimate(["cat", "cats", "dog"], [[4, 0, 0], [4, 0, 2], [0, 4, 0]])
            >>> lexicon.measures(["dots"], columns="nearest_correlation").round(2)
               Word  nearest_correlation
            0  dots                 0.96
        """
        asked = check_measures(columns)
        if pseudowords is not False:
            meanings = self._or_own(forms, meanings)
        items = self._learnt.items(forms, meanings, words, pseudowords, **reading)
        return beside_table(items.table, measure(self._learnt, items, asked, executor))

    def trace(
        self,
        forms: Any,
        meanings: Any = None,
        eta: float = 0.01,
        participant: Any = None,
        *,
        eta_production: float | None = None,
        columns: str | Iterable[str] | None = None,
        pseudowords: Any = False,
        words: str | None = None,
        executor: Any = None,
        **reading: Any,
    ) -> pd.DataFrame:
        """Measure each trial of an experiment, and then learn from it, as a participant might.

        With x the trial's row of C and s its meaning, `F += eta · x (s − xF)` and
        `G += eta · s (x − sG)`. Each participant starts from this lexicon, which stays as it is.

        Args:
            forms: The form shown on each trial, in the order shown.
            meanings: The meaning of each. By default, that which it had in training.
            eta: The learning rate, at least 0. A higher one gives recent trials more weight. Keep
                it well below 2 over the number of cues in a form.
            participant: The name of a column, or a label for each trial. People's trials may be
                interleaved. By default all are one person's.
            eta_production: G's own rate, in place of `eta`. Keep it well below 2 / |s|², which is
                tiny for simulated meanings. If G diverges, the four measures from Ĉ are missing
                from then on, and a warning gives the limit.
            columns: The measures to compute, as in `measures`. Fewer are faster.
            pseudowords: As in `measures`. These trials are measured, and teach nothing. To let
                them teach, give them a meaning instead, such as one vector for "not a word".
            words: The name of the column of forms.
            executor: Where to run.
            **reading: `rows`, `names` or `encoding`, as for `cl.read_table`.

        Returns:
            The table in its own order, with the measures from before each trial's update.

        Raises:
            DivergenceError: If `eta` is so high that the errors of F grow instead of shrinking.

        Examples:
            >>> from cuelearn import ldl
            >>> lexicon = ldl.estimate(["cat", "cats", "dog"], [[4, 0, 0], [4, 0, 2], [0, 4, 0]])
            >>> trials = lexicon.trace(["dogs"] * 3, {"dogs": [0, 4, 2]}, eta=0.05)
            >>> trials["target_correlation"].round(2).tolist()
            [0.87, 0.9, 0.92]
        """
        eta, asked = check_number("eta", eta, 0), check_measures(columns)
        etas = (
            eta,
            check_number("eta_production", eta if eta_production is None else eta_production, 0),
        )
        meanings = self._or_own(forms, meanings)
        needs = [name for name in column_name(participant) if name]
        items = self._learnt.items(forms, meanings, words, pseudowords, needs, **reading)
        who = tracing.participants(items, forms, participant)
        found = tracing.trace(self._learnt, items, etas, who, asked, executor)
        return beside_table(items.table, found)

    def supports(
        self, forms: Any, meanings: Any = None, *, words: str | None = None, **reading: Any
    ) -> xr.DataArray:
        """Return Ĉ = S G for the forms of a paradigm and their own cues, for `cl.plot.heatmap`.

        Args:
            forms: At most 1,000 forms.
            meanings: Their meanings. By default, those that they had in training.
            words: The name of the column of forms.
            **reading: `rows`, `names` or `encoding`, as for `cl.read_table`.

        Returns:
            A matrix with the dimensions `form` and `cue`. The cues are in order of first use.

        Examples:
            >>> from cuelearn import ldl
            >>> lexicon = ldl.estimate(["cat", "cats", "dog"], [[4, 0, 0], [4, 0, 2], [0, 4, 0]])
            >>> lexicon.supports(["cat", "cats"]).sel(cue="ts#").values.round(1).tolist()
            [0.0, 1.0]
        """
        items = self._learnt.items(forms, self._or_own(forms, meanings), words, **reading)
        check_count("the number of forms in a paradigm", len(items), high=MOST_IN_PARADIGM)
        cues = pd.unique(items.known_paths.codes)
        coords = {"form": items.forms, "cue": self.production.indexes["cue"][cues]}
        return xr.DataArray(items.S @ self._learnt.G[:, cues], coords, name="support")

    def save(self, path: PathLike) -> None:
        """Save the lexicon, with its training table and meanings, for `ldl.load`.

        Args:
            path: A name that ends in `.npz`. An earlier file stays until the new one is whole.

        Examples:
            >>> from cuelearn import ldl
            >>> ldl.estimate(["cat", "dog"], [[4, 0, 0], [0, 4, 0]]).save("pets.npz")
        """
        storage.write(self._learnt, path)

    def _or_own(self, forms: Any, meanings: Any) -> Any:
        return self.meanings if meanings is None and forms is not None else meanings

    @cached_property
    def _graph(self) -> Graph:
        return make_graph(self._learnt)

    def __repr__(self) -> str:
        n_cues, d = self.comprehension.shape
        return (
            f"<Lexicon: {len(self.meanings):,} forms, {n_cues:,} cues of size "
            f"{self._learnt.coding.grams}, {d:,} dimensions>"
        )


def load(path: PathLike) -> Lexicon:
    """Load a lexicon. Loading runs no code from the file.

    Args:
        path: The `.npz` file that `Lexicon.save` or `cuelearn ldl estimate` wrote.

    Raises:
        InputError: If the file is missing, is damaged, or is from a later release.

    Examples:
        >>> from cuelearn import ldl
        >>> ldl.estimate(["cat", "dog"], [[4, 0, 0], [0, 4, 0]]).save("pets.npz")
        >>> ldl.load("pets.npz")
        <Lexicon: 2 forms, 6 cues of size 3, 3 dimensions>
    """
    return Lexicon(storage.read(path))


def _check_top(top: int | None) -> int | None:
    return None if top is None else check_count("top", top)
