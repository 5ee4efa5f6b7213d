"""Forms with their meanings, checked and coded, and what a lexicon has learnt from some."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Bools, Floats, Ints
from cuelearn.core.errors import InputError
from cuelearn.core.labels import Ragged
from cuelearn.ldl.forms import Coding, as_table, column_name
from cuelearn.ldl.meanings import match_meanings
from cuelearn.ndl.equilibrium.danks import incidence
from cuelearn.ndl.events.coded import row_groups


@dataclass(frozen=True, eq=False)
class Items:
    """Rows of a user's table. Those that are not `is_word` have no meaning, and 0 in S."""

    table: pd.DataFrame
    forms: pd.Index
    paths: Ragged  # a cue that training lacked has the code len(cues)
    cues: pd.Index
    S: Floats
    is_word: Bools

    @cached_property
    def known_paths(self) -> Ragged:
        return self.paths.where(self.paths.codes < len(self.cues))

    @cached_property
    def C(self) -> Any:
        """Form × cue, sparse, with 1 where the form has the cue."""
        return incidence(self.known_paths, len(self.cues)).sign()

    @property
    def unknown_cues(self) -> Ints:
        return self.paths.lengths - self.known_paths.lengths

    def take(self, rows: Ints) -> Self:
        return replace(
            self,
            table=self.table.iloc[rows],
            forms=self.forms[rows],
            paths=self.paths.take(rows),
            S=self.S[rows],
            is_word=self.is_word[rows],
        )

    def __len__(self) -> int:
        return len(self.forms)


@dataclass(frozen=True, eq=False)
class Learnt:
    """The training rows, the two mappings, and how they were made."""

    training: Items
    F: Floats
    G: Floats
    p: Floats  # each row's frequency, over the largest
    ridge: float
    coding: Coding
    words: str  # the column of forms
    simulation: dict[str, Any] | None

    def items(
        self,
        forms: Any,
        meanings: Any,
        words: str | None,
        pseudowords: Any = False,
        needs: Any = (),
        **reading: Any,
    ) -> Items:
        """New rows, whose table has the columns that the caller `needs`, or the training rows."""
        training, words = self.training, words or self.words
        if forms is None and meanings is None and pseudowords is False:
            training = replace(training, table=as_table(training.table, self.words, needs))
            if not reading:
                return training
            numbered = training.table.reset_index(drop=True)
            return training.take(as_table(numbered, self.words, **reading).index.to_numpy())
        if forms is None:
            raise InputError("give the forms that these meanings or pseudowords belong to")
        table = as_table(forms, words, [*needs, *column_name(pseudowords)], **reading)
        forms = self.coding.clean(table[words])
        if meanings is None:
            S, is_word = np.zeros((len(table), self.F.shape[1])), np.zeros(len(table), bool)
        else:
            S, is_word = match_meanings(meanings, table, forms, pseudowords, self.F.shape[1])
        return Items(table, forms, *self.coding.paths(forms, training.cues), S, is_word)

    def known(self, items: Items) -> tuple[Floats, Ints]:
        """The known meanings, and their rows among those of `items` followed by the training rows.

        A form with a meaning is new only once, and not at all if training had the two together.
        """
        old = self.training
        rows = np.flatnonzero(items.is_word if items.S is not old.S else [])
        if len(rows):
            alike = np.flatnonzero(old.forms.isin(items.forms))
            forms = pd.factorize(old.forms[alike].append(items.forms[rows]))[0]
            pairs = np.column_stack([forms, np.vstack([old.S[alike], items.S[rows]])])
            group = row_groups(np.arange(len(pairs) + 1) * pairs.shape[1], pairs.ravel())
            rows = rows[~pd.Index(group).duplicated()[len(alike) :]]
        S = np.vstack([items.S[rows], old.S]) if len(rows) else old.S
        return S, np.concatenate([rows, len(items) + np.arange(len(old))])
