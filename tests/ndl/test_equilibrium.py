from fractions import Fraction

import numpy as np
import pandas as pd
import psutil
import pytest
import threadpoolctl
from hypothesis import given
from hypothesis import strategies as st

import cuelearn as cl
from cuelearn import ndl
from cuelearn.ndl.equilibrium import cholesky, danks
from tests.cases import reference


def counts(texts, labels):
    found, place = np.zeros((len(texts), len(labels)), int), {x: i for i, x in enumerate(labels)}
    for row, text in zip(found, texts, strict=True):
        for label in filter(None, text.split("_")):
            row[place[label]] += 1
    return found


def exact_weights(x, y, f):
    """In fractions, with no rounding at all: W = A Z is of least norm if A A Z = B."""
    x, y, f = x.astype(object), y.astype(object), np.array([Fraction(v) for v in f], object)
    a, b = (x.T * f) @ x, (x.T * f) @ y
    rows, pivots = np.hstack([a @ a, b]), []
    for j in range(len(a)):
        if rows[j, j]:  # a semidefinite matrix needs no exchanges
            rows[j] = rows[j] / rows[j, j]
            others = np.arange(len(a)) != j
            rows[others] -= np.outer(rows[others, j], rows[j])
            pivots.append(j)
    return (a[:, pivots] @ rows[pivots, len(a) :]).astype(float)


def assert_exact(events, tolerance, remove_duplicates=True):
    w = ndl.estimate_weights(events, remove_duplicates=remove_duplicates)
    x, y = counts(events.Cues, w.cue.values), counts(events.Outcomes, w.outcome.values)
    x = np.minimum(x, 1) if remove_duplicates else x
    expected = exact_weights(x, np.minimum(y, 1), events.Frequency)
    np.testing.assert_allclose(w, expected, rtol=0, atol=tolerance)


def lexicon(seed, n, letters, grams, orders):
    rng = np.random.default_rng(seed)
    words = ["".join(rng.choice(list(letters), rng.integers(2, 7))) for _ in range(n)]
    frequency = np.round(10 ** rng.choice([0, 0, 0.5, orders / 2, orders], n))
    return pd.DataFrame(
        {"Cues": ndl.ortho_coding(words, grams), "Outcomes": words, "Frequency": frequency}
    )


@pytest.mark.parametrize("case", reference("ndl_equilibrium"))
def test_reference(case):
    expected = case["expected"]
    w = ndl.estimate_weights(pd.DataFrame(case["events"]), case["add_background"])
    assert w.cue.values.tolist() == expected["cues"]
    assert w.outcome.values.tolist() == expected["outcomes"]
    np.testing.assert_allclose(w, expected["weights"], rtol=0, atol=1e-7)


def labels(names):
    return st.lists(st.sampled_from(names), max_size=4).map("_".join)


@given(
    st.lists(
        st.tuples(labels("abcdefgh"), labels("xyz"), st.sampled_from([0, 0.25, 1, 1, 30, 1e4])),
        min_size=1,
        max_size=10,
    ),
    st.booleans(),
)
def test_equals_exact_arithmetic(rows, remove_duplicates):
    events = pd.DataFrame(rows, columns=["Cues", "Outcomes", "Frequency"])
    assert_exact(events, 1e-9, remove_duplicates)


@pytest.mark.parametrize(("seed", "n", "orders"), [(0, 20, 7), (1, 25, 7), (2, 30, 7), (3, 22, 11)])
def test_frequencies_that_span_many_orders(seed, n, orders):
    assert_exact(lexicon(seed, n, "abcd", 2, orders), 1e-9)


def test_frequencies_do_not_matter_where_every_word_can_be_fitted():
    events = lexicon(0, 300, "abcdefghi", 3, 7).drop_duplicates("Cues")
    w = ndl.estimate_weights(events)
    x = np.minimum(counts(events.Cues, w.cue.values), 1)
    # The pivots of a QR factorisation pick out independent words.
    independent = np.abs(np.diag(np.linalg.qr(x.T)[1])) > 1e-6
    events, x = events[independent], x[independent]
    w = (
        ndl.estimate_weights(events)
        .reindex(cue=w.cue, fill_value=0)
        .sel(outcome=[*events.Outcomes])
    )
    np.testing.assert_allclose(w, np.linalg.pinv(x), rtol=0, atol=1e-8)


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_the_unit_of_frequency_does_not_matter(scale):
    events = lexicon(0, 30, "abc", 2, 2)
    scaled = ndl.estimate_weights(events.assign(Frequency=events.Frequency * scale))
    np.testing.assert_allclose(scaled, ndl.estimate_weights(events), atol=1e-11)


def test_frequencies_beyond_the_arithmetic_are_refused_not_answered_wrongly():
    with pytest.raises(cl.InputError, match="smallest frequency is 1e-30"):
        ndl.estimate_weights([("a_b", "x", 1e30), ("b_c", "y", 1), ("a_c", "x", 1)])


def test_danks(public):
    w = ndl.estimate_weights(cl.datasets.load("danks"))
    found = [w.loc["pots", "n"], w.loc["red", "y"], w.loc["blue", "y"]]
    np.testing.assert_allclose(found, [1, 2 / 3, 1 / 3], atol=1e-12)


def test_serbian(public):
    serbian = cl.datasets.load("serbian")
    events = serbian.assign(Cues=ndl.ortho_coding(serbian.WordForm), Outcomes=serbian.LemmaCase)
    w = ndl.estimate_weights(events)
    assert w.shape == (355, 278)
    found = [w.loc["#a", "Pl"], w.loc["#a", "Sg"], abs(w).sum()]
    np.testing.assert_allclose(found, [-0.46771403, 0.9524415, 3488.069195], rtol=1e-7)
    forms = events.drop_duplicates("WordForm")
    a = ndl.estimate_activations(forms, w).activation_matrix
    assert a.shape == (1776, 278)
    yena = a[forms.WordForm.tolist().index("yena")]
    found = [abs(a).sum(), yena.loc["yena"], yena.loc["nom"]]
    np.testing.assert_allclose(found, [11621.118253, 0.890147234, 0.501936336], rtol=1e-8)


def test_empty_events():
    assert ndl.estimate_weights([]).shape == (0, 0)
    assert ndl.estimate_weights([], add_background=True).shape == (1, 0)
    assert ndl.estimate_weights([("a", "")]).shape == (1, 0)


def test_environ_is_an_ordinary_cue_unless_it_would_be_added():
    events = [("Environ", "x"), ("a", "y")]
    assert ndl.estimate_weights(events).values.tolist() == [[1, 0], [0, 1]]
    with pytest.raises(cl.InputError, match="already have a cue 'Environ'"):
        ndl.estimate_weights(events, add_background=True)


def test_a_result_too_large_for_memory_is_refused(monkeypatch):
    little = psutil.virtual_memory()._replace(available=10**8)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: little)
    with pytest.raises(cl.InputError, match="5,000 cues and 5,000 outcomes"):
        ndl.estimate_weights([(f"c{i}", f"o{i}") for i in range(5000)])


def test_text_is_not_taken_for_true():
    with pytest.raises(cl.InputError, match="add_background must be"):
        ndl.estimate_weights([("a", "x")], "FALSE")


@pytest.mark.parametrize("block", [1, 3, 7])
@pytest.mark.parametrize(("seed", "n", "orders"), [(0, 8, 0), (1, 25, 7), (3, 22, 11)])
def test_in_blocks_it_equals_exact_arithmetic(monkeypatch, block, seed, n, orders):
    monkeypatch.setattr(cholesky, "_BLOCK", block)
    assert_exact(lexicon(seed, n, "abcd", 2, orders), 1e-9)


def test_lapack_never_gets_a_symmetric_matrix_larger_than_a_block(monkeypatch):
    """OpenBLAS's threads crash on a large one, which would take too long to try here."""
    events = lexicon(0, 150, "abcdefg", 3, 4)
    expected, sizes = ndl.estimate_weights(events), {}

    def watch(name):
        routine = getattr(cholesky.lapack, name)

        def watched(a, *arguments, **options):
            sizes[name] = max(len(a), sizes.get(name, 0))
            return routine(a, *arguments, **options)

        monkeypatch.setattr(cholesky.lapack, name, watched)

    for name in "dpotrf", "dpstrf", "dpotri", "dlauum":
        watch(name)
    monkeypatch.setattr(cholesky, "_BLOCK", 16)
    np.testing.assert_allclose(ndl.estimate_weights(events), expected, rtol=0, atol=1e-9)
    assert sizes == {"dpotrf": 16, "dpstrf": 16, "dlauum": 16}


@pytest.mark.parametrize("block", [4, 50])
def test_the_inverse_needs_no_refinement(monkeypatch, block):
    monkeypatch.setattr(cholesky, "_BLOCK", block)
    x = np.random.default_rng(0).normal(size=(30, 14))
    found = cholesky.inverse(np.asfortranarray(x.T @ x))
    np.testing.assert_allclose(found, np.linalg.inv(x.T @ x), rtol=0, atol=1e-13)


@pytest.mark.parametrize(("theirs", "ours", "expected"), [(1, 2, 1), (2, 1, 1), (2, 3, 2)])
def test_the_limit_on_blas_threads_is_never_raised(monkeypatch, theirs, ours, expected):
    def limits():
        found = threadpoolctl.ThreadpoolController().select(user_api="blas").info()
        return {library["num_threads"] for library in found}

    if not limits():
        pytest.skip("this BLAS has no limit to set")
    seen, solve = [], danks.minimum_norm
    monkeypatch.setattr(danks, "minimum_norm", lambda *x: seen.append(limits()) or solve(*x))
    with threadpoolctl.threadpool_limits(theirs, "blas"), cl.use_threads(ours):
        ndl.estimate_weights([(f"c{i}", "x") for i in range(600)])
        assert (seen, limits()) == ([{expected}], {theirs})


def test_with_repeated_cues_it_is_where_learning_comes_to_rest():
    events = [("a_a_b", "x"), ("a", "y"), ("b", "x")]
    found = ndl.estimate_weights(events, remove_duplicates=False)
    np.testing.assert_allclose(found, [[0, 1 / 3], [1, -1 / 3]], atol=1e-12)
    learnt = ndl.learn(events, 0.01, epochs=20_000, remove_duplicates=False)
    np.testing.assert_allclose(learnt, found, atol=0.002)
