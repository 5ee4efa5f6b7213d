"""Held-out forms that a lexicon has a fair chance of getting right."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from cuelearn.core.checks import check_count, check_number
from cuelearn.core.errors import InputError
from cuelearn.core.random import check_seed
from cuelearn.io.tables import Source
from cuelearn.ldl.forms import Coding, as_table
from cuelearn.ldl.meanings import code_features, feature_names


def split(
    table: Source,
    features: str | Iterable[str] = (),
    test_size: float = 0.1,
    *,
    words: str = "Word",
    grams: int = 3,
    tokenized: bool = False,
    sep_token: str = ".",
    seed: int | None = 0,
    **reading: Any,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Split a table so that the held-out forms have no cue or feature that training lacks.

    Rows are tried in a random order. One is held out if each of its cues and features is also in
    a row that stays. A homophone of a held-out form may stay.

    Args:
        table: A DataFrame or whatever `cl.read_table` reads, with a row for each form.
        features: The names of the columns whose values must all occur in training.
        test_size: The share of the rows to hold out, between 0 and 1, or their number.
        words: The name of the column of forms.
        grams: The size of the cues, as you will give it to `estimate`.
        tokenized: Whether the forms are tokens between `sep_token`, likewise.
        sep_token: The text that separates tokens.
        seed: A whole number of at least 0 that fixes the split. None gives a new one each time.
        **reading: `rows`, `names` or `encoding`, as for `cl.read_table`.

    Returns:
        The training rows and the held-out rows, each in the table's order and with its index.

    Raises:
        InputError: If so many cannot be held out. The message says how many could.

    Examples:
        >>> import pandas as pd
        >>> from cuelearn import ldl
        >>> table = pd.DataFrame({"Word": ["walked", "walks", "talked", "talks", "ran"]})
        >>> training, held_out = ldl.split(table, test_size=1)
        >>> len(training), "ran" in training["Word"].values
        (4, True)
    """
    coding, names = Coding.checked(grams, tokenized, sep_token), feature_names(features)
    table = as_table(table, words, names, **reading)
    if check_number("test_size", test_size, 0, above=True) < 1:
        test_size = max(1, round(test_size * len(table)))
    wanted = check_count("test_size", test_size)
    paths, cues = coding.paths(coding.clean(table[words]))
    codes, values = code_features(table, names)
    parts = [
        np.array(list({*paths.row(i).tolist(), *(len(cues) + c for c in row if c >= 0)}))
        for i, row in enumerate(codes.tolist())
    ]
    n_rows = np.bincount(np.concatenate(parts), minlength=len(cues) + len(values))
    held, n_held = np.zeros(len(table), bool), 0
    for i in np.random.default_rng(check_seed(seed)).permutation(len(table)):
        if n_rows[parts[i]].min() > 1:
            n_rows[parts[i]] -= 1
            held[i], n_held = True, n_held + 1
            if n_held == wanted:
                return table[~held], table[held]
    raise InputError(
        f"only {n_held:,} of the {len(table):,} rows could be held out with no new cue or feature, "
        f"not {wanted:,}; lower test_size or grams, or name fewer features"
    )
