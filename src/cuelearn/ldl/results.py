"""Tables of what was understood and produced, and their accuracy."""

import logging
from typing import Any

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Bools, Floats, Ints
from cuelearn.core.errors import InputError
from cuelearn.core.labels import Ragged
from cuelearn.io.matrices.labels import some
from cuelearn.io.tables import Source, read_table
from cuelearn.ldl.forms import as_table, column_name, frequencies
from cuelearn.ldl.items import Items, Learnt
from cuelearn.ldl.meanings import code_features
from cuelearn.ldl.neighbours import neighbours
from cuelearn.ldl.search import Graph, Rules, search, supports
from cuelearn.ndl.predictions.lines import beside_table

_log = logging.getLogger("cuelearn")


def accuracy(
    results: Source, frequency: Any = None, *, words: str = "Word", **reading: Any
) -> pd.DataFrame:
    """Sum up the results of `Lexicon.comprehend` or `Lexicon.produce`.

    Args:
        results: Their table or some of its forms, in any order, or the path of a file that has it.
        frequency: The name of a column that says how often each form occurs, or a number of at
            least 0 for each row. A mapping, or a Series indexed by form, is looked up. It adds the
            accuracy by token.
        words: The name of the column of forms, for such a look-up.
        **reading: `rows`, `names` or `encoding`, as for `cl.read_table`.

    Returns:
        The share that is right, in the column `by_type`, where each form counts once, and in
        `by_token`, where it counts as often as it occurs. The row `form` is for the whole form.
        With `top`, the row `top` is for any of its candidates. Each feature has a row too.

    Examples:
        >>> import pandas as pd
        >>> from cuelearn import ldl
        >>> results = pd.DataFrame({"correct": [True, False], "Count": [9, 1]})
        >>> ldl.accuracy(results, frequency="Count").loc["form"].to_dict()
        {'by_type': 0.5, 'by_token': 0.9}
    """
    table = read_table(results, columns=column_name(frequency), **reading)
    judged = table.select_dtypes(bool)
    if "correct" not in judged or not len(table):
        raise InputError(
            "the results need some rows, and a column correct, which produce has only if it is "
            "told the forms"
        )
    is_first = np.ones(len(table), bool)
    right = {"form": judged["correct"].to_numpy()}
    if "candidate" in table and pd.api.types.is_integer_dtype(table["candidate"]):
        is_first = table["candidate"].to_numpy() == 1
        if (
            "first_correct" not in judged
            or table["candidate"].value_counts().max() > is_first.sum()
        ):
            raise InputError(
                "results with a column candidate need the column first_correct, which top adds, "
                "and each form's first candidate"
            )
        right["form"], right["top"] = right["form"] & is_first, judged["first_correct"].to_numpy()
    for name in judged.filter(regex="^correct_"):
        right[name.removeprefix("correct_")] = judged[name].to_numpy() & is_first
    weights: dict[str, Floats] = {"by_type": np.ones(len(table))}
    if frequency is not None:
        named = [name for name in table if str(name).casefold() == words.casefold()]
        weights["by_token"] = frequencies(table, frequency, table[named[0]] if named else None)
    shares = {
        by: [w[x].sum() / w[is_first].sum() for x in right.values()] for by, w in weights.items()
    }
    return pd.DataFrame(shares, pd.Index(right, name="part"))


def understood(
    learnt: Learnt, items: Items, top: int | None, features: list[str], executor: Any
) -> pd.DataFrame:
    """The table of `Lexicon.comprehend`."""
    known, origin = learnt.known(items)
    found = neighbours(items.C @ learnt.F, (items.C, learnt.F), known, top or 1, None, executor)
    rows, ranks, is_found, columns = _listed(found.best >= 0, top)
    origin = origin[found.best[rows, ranks]]
    forms = items.forms.append(learnt.training.forms).to_numpy()
    columns["understood"] = np.where(is_found, forms[origin], None)
    columns["correlation"] = found.r[rows, ranks]
    columns["correct"] = is_found & (forms[origin] == forms[rows])
    if top:
        columns["first_correct"] = _first(columns["correct"], rows)
    if features:
        training = as_table(learnt.training.table, learnt.words, features)
        codes, _ = code_features(pd.concat([items.table[features], training[features]]), features)
        for name, same in zip(features, (codes[origin] == codes[rows]).T, strict=True):
            columns[f"correct_{name}"] = is_found & same
    columns["unknown_cues"] = items.unknown_cues[rows]
    return beside_table(items.table.iloc[rows], columns)


def produced(
    learnt: Learnt,
    graph: Graph,
    table: pd.DataFrame,
    S: Floats,
    targets: pd.Index | None,
    rules: Rules,
    top: int | None,
    executor: Any,
) -> pd.DataFrame:
    """The table of `Lexicon.produce`."""
    r, padded, counts = search(graph, S, rules, top or 1, executor)
    if (stopped := counts < 0).any():
        which = (table.index if targets is None else targets)[stopped].tolist()
        _log.warning(
            f"the search stopped at {rules.max_paths:,} paths for {len(which):,} of {len(S):,} "
            f"meanings, which have no form: {some(which)}. The column stopped marks them. Raise "
            "threshold, tolerance or max_paths, or lower max_weak"
        )
    rows, ranks, is_found, columns = _listed(r > -np.inf, top)
    padded, cues = padded[rows, ranks], learnt.training.cues
    paths = Ragged.from_lengths((padded >= 0).sum(axis=1), padded[padded >= 0])
    forms = learnt.coding.spell(paths, cues).to_numpy(zero_copy_only=False)
    columns["produced"] = np.where(is_found, forms, None)
    columns["correlation"] = np.where(is_found, r[rows, ranks], np.nan)
    if targets is not None:
        columns["correct"] = forms == targets.to_numpy()[rows]
        if top:
            columns["first_correct"] = _first(columns["correct"], rows)
    if top:
        labels = learnt.coding.labels(cues).to_numpy()
        each = [supports(graph, S[row], paths.row(i)) for i, row in enumerate(rows)]
        columns["path"] = [labels[paths.row(i)].tolist() for i in range(len(rows))]
        columns["supports"] = [values.tolist() for values in each]
        columns["n_weak"] = [int((values <= rules.threshold).sum()) for values in each]
    columns["n_candidates"], columns["stopped"] = np.maximum(counts, 0)[rows], stopped[rows]
    return beside_table(table.iloc[rows], columns)


def _first(correct: Bools, rows: Ints) -> Bools:
    """Each form's best right candidate. Counting these needs neither the rows' order nor labels."""
    return correct & ~pd.Index(np.where(correct, rows, -1)).duplicated()


def _listed(exists: Bools, top: int | None) -> tuple[Ints, Ints, Bools, dict[str, Any]]:
    """The form and rank of each row of a result. A form with no candidate has one row."""
    rows, ranks = np.nonzero(exists | (np.arange(exists.shape[1]) == 0))
    return rows, ranks, exists[rows, ranks], {"candidate": ranks + 1} if top else {}
