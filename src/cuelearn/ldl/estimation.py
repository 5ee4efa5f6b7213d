"""From forms and meanings to a lexicon."""

from typing import Any

import numpy as np

from cuelearn.core.checks import check_number
from cuelearn.ldl.forms import Coding, as_table, column_name, frequencies
from cuelearn.ldl.items import Items, Learnt
from cuelearn.ldl.lexicon import Lexicon
from cuelearn.ldl.mappings import mappings
from cuelearn.ldl.meanings import match_meanings


def estimate(
    forms: Any,
    meanings: Any,
    grams: int = 3,
    frequency: Any = None,
    ridge: float = 0.02,
    *,
    words: str = "Word",
    tokenized: bool = False,
    sep_token: str = ".",
    **reading: Any,
) -> Lexicon:
    """Estimate the linear mappings from forms to meanings and from meanings to forms.

    C has a row for each form, with 1 for each of its n-grams, and S has its meaning. With P the
    diagonal of frequency / largest frequency, or I without frequencies,

        comprehension   F = (CᵀPC + ridge·I)⁻¹ CᵀPS
        production      G = (SᵀPS + ridge·I)⁻¹ SᵀPC

    Memory grows with the square of the number of cues. A job that cannot fit is refused.

    Args:
        forms: A list or a column of forms, or a table (a DataFrame, a file, a folder, a pattern or
            a list of files), whose other columns are then kept in every result. A form may occur
            twice, and cannot hold `#`.
        meanings: A matrix with a row for each form, such as `simulate_meanings` makes. Or vectors
            to look the forms up in: a matrix whose rows are labelled with forms, a mapping, or a
            file that `read_vectors` reads. No meaning may be missing or constant.
        grams: The number of letters or tokens in a cue, from 1 to 100. Longer cues tell forms
            apart better, and carry over less to new ones. Production needs at least 2.
        frequency: The name of a column, or a number of at least 0 for each form. A mapping, or a
            Series indexed by form, is looked up. Frequent forms are then learnt better, at the cost
            of rare ones. Without it, all count the same, as at the end of endless learning.
        ridge: How much the weights are drawn towards 0, at least 0. The default is JudiLing's. It
            weighs against P, so forms below about `ridge` times the largest frequency are learnt
            poorly. 0 gives the least-squares solution of least norm.
        words: The name of the table's column of forms, in any letter case.
        tokenized: True takes as units the parts between `sep_token`, such as phones or syllables,
            in place of letters.
        sep_token: The text that separates those parts.
        **reading: `rows`, `names` or `encoding`, as for `cl.read_table`.

    Returns:
        The lexicon, which can comprehend, produce, measure and go on learning.

    References:
        Baayen, R. H., Chuang, Y.-Y., Shafaei-Bajestan, E., and Blevins, J. P. (2019). The
        discriminative lexicon. *Complexity*, 4895891.

        Heitmeier, M., Chuang, Y.-Y., Axen, S. D., and Baayen, R. H. (2024). Frequency effects in
        linear discriminative learning. *Frontiers in Human Neuroscience*, 17.

    Examples:
        >>> from cuelearn import ldl
        >>> lexicon = ldl.estimate(["cat", "cats", "dog"], [[4, 0, 0], [4, 0, 2], [0, 4, 0]])
        >>> lexicon
        <Lexicon: 3 forms, 8 cues of size 3, 3 dimensions>
        >>> lexicon.comprehend()["understood"].tolist()
        ['cat', 'cats', 'dog']
    """
    coding, ridge = Coding.checked(grams, tokenized, sep_token), check_number("ridge", ridge, 0)
    table = as_table(forms, words, column_name(frequency), **reading).copy()
    forms = coding.clean(table[words])
    S, is_word = match_meanings(meanings, table, forms, False, None)
    p = np.ones(len(table)) if frequency is None else frequencies(table, frequency, forms)
    p = p / p.max()
    training = Items(table, forms, *coding.paths(forms), S, is_word)
    F, G = mappings(training.C, S, p, ridge)
    simulation = getattr(meanings, "attrs", {}).get("simulation")
    return Lexicon(Learnt(training, F, G, p, ridge, coding, words, simulation))
