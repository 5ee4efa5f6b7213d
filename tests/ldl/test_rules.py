"""A lexicon against the plain rules."""

import copy
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cuelearn as cl
from cuelearn import ldl, ndl
from tests.ldl.plain import FEATURES, Plain, close, correlate, language


@pytest.fixture(scope="module")
def large():
    """Enough forms for several strips and blocks, some held out."""
    table, S = language(125)
    new = np.arange(len(table)) % 9 == 0
    old = table[~new], S[~new]
    return ldl.estimate(*old), Plain(old[0].Word, old[1]), table[new], S[new]


def assert_measures(found, expected):
    for name, values in pd.DataFrame(expected).items():
        close(found[name], values)


@pytest.mark.parametrize("ridge", [0, 0.5])
@pytest.mark.parametrize("frequency", [None, "Count"])
@pytest.mark.parametrize(("grams", "dimensions"), [(1, 5), (3, 50), (5, 12)])
def test_mappings(grams, dimensions, frequency, ridge):
    table, S = language(7, dimensions=dimensions)
    table.loc[3, "Count"] = 0
    lexicon = ldl.estimate(table, S, grams, frequency, ridge)
    plain = Plain(table.Word, S, grams, frequency and table.Count, ridge) if grams > 1 else None
    if grams == 1:  # single letters are not padded
        assert lexicon.comprehension.cue.values.tolist() == sorted(set("".join(table.Word)))
        with pytest.raises(cl.InputError, match="grams of 2 or more"):
            lexicon.produce()
        return
    close(lexicon.comprehension.sel(cue=plain.cues), plain.F)
    close(lexicon.production.sel(cue=plain.cues), plain.G)


@settings(max_examples=20)
@given(
    seed=st.integers(0, 99),
    grams=st.integers(2, 5),
    ridge=st.sampled_from([0, 0.02]),
    frequency=st.sampled_from([None, "Count"]),
    rules=st.sampled_from([(0.05, 0, -9), (0.3, 1, -9), (0.3, 2, 0.02), (-0.01, 0, -9)]),
)
def test_every_candidate(seed, grams, ridge, frequency, rules):
    table, S = language(3, seed)
    lexicon = ldl.estimate(table[1:], S[1:], grams, frequency, ridge)
    plain = Plain(table.Word[1:], S[1:], grams, frequency and table.Count[1:], ridge)
    found = lexicon.produce(S[:3], *rules[:2], tolerance=rules[2], top=4)
    for i, rows in found.groupby(level=0):
        expected = plain.candidates(S[i], *rules)
        assert rows["n_candidates"].iloc[0] == len(expected)
        rows = rows.dropna()
        close(rows["correlation"], [r for r, _, _ in expected[:4]])
        for row in rows.itertuples():
            r, _, values = next(c for c in expected if c[1] == row.produced)
            close([row.correlation, *row.supports], [r, *values])
            assert row.n_weak == sum(v <= rules[0] for v in values)
            assert "_".join(row.path) == ndl.ortho_coding(row.produced, grams)[0]


def test_a_search_that_explodes_says_for_which_forms(large, caplog):
    lexicon = large[0]
    whole, cut = lexicon.produce(threshold=0.02), lexicon.produce(threshold=0.02, max_paths=40)
    stopped = cut["stopped"]
    assert 0 < stopped.sum() < len(cut) and not whole["stopped"].any()
    assert cut["produced"][stopped].isna().all() and not cut["correct"][stopped].any()
    pd.testing.assert_frame_equal(cut[~stopped], whole[~stopped])
    assert f"40 paths for {stopped.sum()} of" in caplog.text
    assert repr(cut["Word"][stopped].iloc[0]) in caplog.text
    endless = ldl.estimate(["abba" * 10, "aaabbb"], np.eye(3)[:2], grams=2)
    assert endless.produce(max_weak=99)["stopped"].all()


def test_comprehension_with_top_features_and_tokens(large):
    lexicon, plain, table, S = large
    known, rows = np.vstack([S, plain.S]), pd.concat([table, lexicon.table])
    r = np.array([correlate(plain.x(form) @ plain.F, known) for form in table.Word])
    best = np.argsort(-r)[:, :3]
    found = lexicon.comprehend(table, S, top=3, features=FEATURES)
    assert found["understood"].tolist() == rows.Word.iloc[best.ravel()].tolist()
    close(found["correlation"], np.take_along_axis(r, best, 1).ravel())
    same = {name: rows[name].to_numpy()[best] == table[[name]].to_numpy() for name in table}
    right = [same["Word"][:, 0], same["Word"].any(1), same["Stem"][:, 0], same["Ending"][:, 0]]
    shares = ldl.accuracy(found, "Count")
    assert shares.index.tolist() == ["form", "top", *FEATURES]
    close(shares, [[x.mean(), x @ table.Count / table.Count.sum()] for x in right])
    assert shares.by_type["form"] < shares.by_type["top"]


def test_the_first_of_equal_meanings_wins():
    table, S = language(125)
    S[600], table.loc[600, "Word"], table.loc[1, "Word"] = S[1], "zzz", "yyy"
    found = ldl.estimate(table, S).comprehend(["zzz"], top=2)
    assert found["understood"].tolist() == ["yyy", "zzz"]


def test_measures_of_training_rows_new_words_and_pseudowords(large):
    lexicon, plain, table, S = large
    pairs = list(zip(plain.forms, plain.S, strict=True))
    assert_measures(lexicon.measures()[::20], [plain.measures(*p, plain.S) for p in pairs[::20]])
    table = table.assign(Word=[*table.Word[:-3], "xyz", "malax", "mamamama"], Made=table.Stem > 99)
    own = [None if made else s for made, s in zip(table.Made, S, strict=True)]
    known = np.vstack([S[~table.Made], plain.S])
    expected = [plain.measures(*pair, known) for pair in zip(table.Word, own, strict=True)]
    found = lexicon.measures(table, S, pseudowords="Made")
    assert_measures(found, expected)
    pd.testing.assert_frame_equal(found[table.columns], table)
    lacking = np.where(table[["Made"]], np.nan, S)
    assert_measures(lexicon.measures(table, lacking, pseudowords=True), expected)
    assert_measures(lexicon.measures(table), [plain.measures(f, None, plain.S) for f in table.Word])
    assert lexicon.comprehend(["xyz"])["understood"].isna().all()


def test_a_meaning_never_outranks_itself():
    table, S = language(20, dimensions=60)
    lexicon = ldl.estimate(table, S + 1e4, grams=5, ridge=0)
    found = lexicon.measures()
    is_best = np.isclose(found["target_correlation"], found["nearest_correlation"], 0, 1e-7)
    assert is_best.any() and (found["rank"] == 1).tolist() == is_best.tolist()


def test_a_training_row_is_not_known_twice(large):
    lexicon, rows = large[0], [5, 5, 300]
    again = lexicon.measures(lexicon.table.iloc[rows], lexicon.meanings.values[rows])
    pd.testing.assert_frame_equal(again, lexicon.measures().iloc[rows])


def test_trace_of_interleaved_people_with_pseudowords(large):
    lexicon, plain, table, S = large
    rng = np.random.default_rng(0)
    shown = rng.integers(len(table), size=230)
    trials = table.iloc[shown].assign(Who=rng.choice(["a", "b"], 230), Made=shown % 7 == 0)
    found = lexicon.trace(trials, S[shown], 0.05, "Who", eta_production=1e-4, pseudowords="Made")
    for who in "ab":
        rows, person, expected = (trials.Who == who).to_numpy(), copy.copy(plain), []
        known = np.vstack([S[np.unique(shown[rows & ~trials.Made])], plain.S])
        for form, made, s in zip(trials.Word[rows], trials.Made[rows], S[shown][rows], strict=True):
            expected.append(person.measures(form, None if made else s, known))
            if not made:
                person.learn(form, s, 0.05, 1e-4)
        assert_measures(found[rows], expected)
    close(lexicon.comprehension, plain.F)


def test_divergence_gives_no_numbers(large, caplog):
    lexicon, _, table, S = large
    found = lexicon.trace(table, S, 0.05)
    assert found["support"].isna().tolist() == [False] + [True] * (len(table) - 1)
    assert found["density"].notna().all() and "eta_production well below" in caplog.text
    with pytest.raises(cl.DivergenceError, match="lower eta"):
        lexicon.trace(table, S, 3)


def test_results_do_not_depend_on_how_work_is_spread(large):
    lexicon = large[0]
    for method in lexicon.comprehend, lexicon.produce, lexicon.measures:
        with cl.use_threads(1):
            alone = method()
        with ThreadPoolExecutor(3) as executor:
            pd.testing.assert_frame_equal(method(executor=executor), alone, check_exact=True)


@pytest.mark.parametrize("sep", [".", " ", "--"])
def test_tokens_are_as_letters(sep):
    table, S = language(6)
    spelt = {"m": "mh", "ä": "aa", "t": "ts"}
    forms = [sep.join(spelt.get(x, x) for x in form) for form in table.Word]
    tokens, letters = ldl.estimate(forms, S, tokenized=True, sep_token=sep), ldl.estimate(table, S)
    cues = {cue for row in ndl.ortho_coding(forms, 3, True, sep) for cue in row.split("_")}
    assert set(tokens.comprehension.cue.values) == cues
    expected = letters.produce()["produced"]
    assert tokens.produce()["produced"].tolist() == [
        sep.join(spelt.get(x, x) for x in form) for form in expected
    ]
    close(tokens.measures()["support"], letters.measures()["support"])


def test_tokens_that_join_to_the_same_text_stay_apart():
    lexicon = ldl.estimate(["a.ts", "at.s"], np.eye(3)[:2], tokenized=True)
    assert lexicon.comprehension.cue.values.tolist() == ["#.a.ts", "#.at.s", "a.ts.#", "at.s.#"]
    assert lexicon.produce()["produced"].tolist() == ["a.ts", "at.s"]


def test_supports_of_a_paradigm(large):
    lexicon, plain, table, S = large
    found = lexicon.supports(table[:3], S[:3])
    assert found.cue.values[0] == "#" + table.Word.iloc[0][:2]
    close(found, S[:3] @ plain.G[:, [plain.cues.index(cue) for cue in found.cue.values]])
