"""Fewer labels: filters for events, and a sample of words from every band of frequency."""

import logging
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from cuelearn.core.checks import check_count, check_number
from cuelearn.core.errors import InputError
from cuelearn.core.labels import Ragged, code_labels
from cuelearn.core.random import check_seed
from cuelearn.core.spelling import TEXT, composed, folded
from cuelearn.io.matrices.labels import label_index, label_text, some, table_labels
from cuelearn.ndl.events.coded import SEPARATOR, Events, Side
from cuelearn.ndl.events.reading import EventSource, read_events


def filter_events(
    events: EventSource,
    *,
    keep_cues: Iterable[Any] | None = None,
    keep_outcomes: Iterable[Any] | None = None,
    remove_cues: Iterable[Any] | None = None,
    remove_outcomes: Iterable[Any] | None = None,
    rename_cues: Mapping[Any, Any] | None = None,
    rename_outcomes: Mapping[Any, Any] | None = None,
    **reading: Any,
) -> Events:
    """Leave labels out of events, or rename them, to make the weights smaller.

    An event that has no cue left is dropped. One that has no outcome left stays, since it still
    teaches that its cues do not predict the others. So leaving out outcomes does not change the
    weights of those that are kept. Labels are chosen first, and then renamed.

    Args:
        events: The events, as a DataFrame, a path or anything else that `read_events` takes.
        keep_cues: The only cues to keep: a list, a column, the keys of a mapping, or counts by
            label as from `bandsample`. The default is all.
        keep_outcomes: The only outcomes to keep, likewise.
        remove_cues: Cues to leave out, in the same forms.
        remove_outcomes: Outcomes to leave out, likewise.
        rename_cues: A mapping from old names to new. Several may get the same name, and those
            that it lacks keep theirs.
        rename_outcomes: The same for outcomes, such as from word forms to their lemmas.
        **reading: The options of `read_events`, such as `words="Word"` for a word list.

    Returns:
        The events that still have a cue, in their order and with their frequencies.

    Raises:
        InputError: If no cue or no outcome is left, or a new name is empty or holds `_`.

    Examples:
        >>> from cuelearn import ndl
        >>> events = [("pot_red", "flowers"), ("pot_blue", "bare"), ("rain", "wet")]
        >>> ndl.filter_events(events, remove_cues=["rain"], keep_outcomes=["flowers"]).to_frame()
               Cues Outcomes  Frequency
        0   pot_red  flowers          1
        1  pot_blue                   1
    """
    events = read_events(events, **reading)
    cues = _filtered(events.cue_side, "cues", keep_cues, remove_cues, rename_cues)
    outcomes = _filtered(
        events.outcome_side, "outcomes", keep_outcomes, remove_outcomes, rename_outcomes
    )
    kept = (cues.rows.lengths > 0)[cues.index]
    coding = events.coding if rename_cues is None else None
    table = None if events.table is None else events.table[kept]
    sides = cues.at(kept).compact(), outcomes.at(kept).compact()
    return Events(*sides, events.frequency[kept], coding, table, events.words)


def _filtered(side: Side, kind: str, keep: Any, remove: Any, rename: Any) -> Side:
    labels = label_index(side.labels)
    kept = np.ones(len(labels), bool)
    if keep is not None:
        kept &= labels.isin(_own(f"keep_{kind}", keep, labels))
    if remove is not None:
        kept &= ~labels.isin(_own(f"remove_{kind}", remove, labels))
    if len(labels) and not kept.any():
        raise InputError(f"the filter leaves none of the {kind}, which are {some(labels[:6])}")
    rows = side.rows if kept.all() else side.rows.where(kept[side.rows.codes])
    if rename is None:
        return Side(side.labels, rows, side.index)
    if not isinstance(rename, Mapping | pd.Series):
        raise InputError(f"rename_{kind} must map old names to new, not {rename!r:.80}")
    names: dict[str, str] = {}
    olds = _own(f"rename_{kind}", [old for old, _ in rename.items()], labels)
    for old, (_, new) in zip(olds, rename.items(), strict=True):
        text = "" if pd.isna(new) is True else label_text(new).strip()
        if not text or SEPARATOR in text or names.setdefault(old, text) != text:
            raise InputError(
                f"rename_{kind} has {new!r} for {old!r}; each needs one new name, without '_'"
            )
    codes, labels = code_labels([names.get(label, label) for label in labels])
    return Side(labels, Ragged(rows.starts, codes.astype(np.uint32)[rows.codes]), side.index)


def _own(name: str, given: Any, labels: pd.Index) -> list[str]:
    """The given labels as the events write them, whatever their outer spaces and Unicode form."""
    given, known = _labels(name, given), set(labels.tolist())
    if known.issuperset(given):
        return given
    tidied = {composed(label.strip()): label for label in labels.tolist()}
    own = [x if x in known else tidied.get(composed(x.strip()), x) for x in given]
    others = {folded(label): label for label in sorted(known.difference(own))}
    log = logging.getLogger("cuelearn")
    if missed := [x for x in own if x not in known and folded(x) in others]:
        twin = others[folded(missed[0])]
        log.warning(f"{name} has {some(missed)}, which the events write otherwise, as {twin!r}")
    elif known.isdisjoint(own):
        log.warning(f"the events have none of {name}: {some(own)}")
    return own


def _labels(name: str, given: Any) -> list[str]:
    if isinstance(given, pd.DataFrame) or not isinstance(given, Iterable):
        raise InputError(f"{name} must be a list of labels, not {type(given).__name__}")
    if (
        isinstance(given, pd.Series)
        and given.index.dtype.kind in TEXT
        and given.dtype.kind not in TEXT
    ):
        given = given.index[given] if given.dtype == bool else given.index
    return [given] if isinstance(given, str) else [label_text(label) for label in given]


def bandsample(
    counts: Mapping[Any, float] | pd.Series | Events,
    sample_size: int = 50_000,
    *,
    cutoff: float = 5,
    seed: int | None = 0,
) -> pd.Series:
    """Choose words from every band of frequency, as a vocabulary of a size that fits in memory.

    The words are lined up from the rarest to the most frequent, with equals in a random order.
    Going along the line, a word is due each time that the summed counts pass another
    1 / `sample_size` of their total. It is the most frequent word so far that is not yet chosen.
    So the sample has all the frequent words, and ever fewer of the rarer ones.

    Args:
        counts: How often each word occurs, as a mapping or a Series indexed by word. Or events,
            whose outcomes are then counted.
        sample_size: The number of words to choose, at least 1. If no more than that reach the
            cutoff, they are all chosen.
        cutoff: Words that occur less often than this are never chosen.
        seed: A whole number of at least 0 that fixes the order of equals. None draws a new one.

    Returns:
        The counts of the chosen words, indexed by word, from the most frequent down.
        `filter_events` takes them as `keep_outcomes`.

    Raises:
        InputError: If a count is not a number of at least 0, or no word reaches the cutoff.

    Examples:
        >>> from cuelearn import ndl
        >>> counts = {"the": 40, "hand": 12, "sand": 9, "lass": 8, "lad": 6, "wug": 1}
        >>> ndl.bandsample(counts, 4).to_dict()
        {'the': 40, 'hand': 12, 'sand': 9, 'lass': 8}
    """
    size, cutoff = check_count("sample_size", sample_size), check_number("cutoff", cutoff, 0)
    counts = _checked_counts(counts)
    counts = counts[(counts >= cutoff) & (counts > 0)].sort_index()
    if not len(counts):
        raise InputError(f"no word occurs as often as the cutoff, {cutoff:g}; lower it")
    counts = counts.iloc[np.random.default_rng(check_seed(seed)).permutation(len(counts))]
    counts = counts.sort_values(kind="stable")
    if size < len(counts):
        summed = counts.to_numpy(float).cumsum()
        due = np.append(summed[:-1] * size // summed[-1], size)
        # The words passed over form a pile. One is chosen if the pile ever sinks below its place.
        pile = np.arange(1, len(counts) + 1) - due
        lowest_later = np.minimum.accumulate(pile[::-1])[::-1]
        counts = counts[lowest_later <= np.append(0, pile[:-1])]
    return counts.iloc[::-1]


def _checked_counts(counts: Any) -> pd.Series:
    if isinstance(counts, Events):
        return counts.outcome_counts()
    if not isinstance(counts, Mapping | pd.Series):
        raise InputError(
            "counts must be a mapping, a Series indexed by word, or what read_events returns, "
            f"not {type(counts).__name__}"
        )
    given = counts if isinstance(counts, pd.Series) else pd.Series(dict(counts))
    counts = pd.to_numeric(given, errors="coerce").set_axis(
        table_labels(given.index, "counts", "word")
    )
    values = counts.to_numpy(float, na_value=np.nan)
    if not (valid := np.isfinite(values) & (values >= 0)).all():
        word, count = given.index[valid.argmin()], given.tolist()[valid.argmin()]
        raise InputError(f"the count of {word!r} is {count!r}; expected a number of at least 0")
    return counts.rename("count")
