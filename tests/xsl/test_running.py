from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import cuelearn as cl
from cuelearn import xsl
from tests.xsl import oracles

WORDS, OBJECTS = [[1, 2], [1, 3], [2, 3]], [[1, 2], [1, 3], [2, 3, 9]]
COUNTING = xsl.Cooccurrence()  # rows 1: 2 1 1 0;  2: 1 2 1 1;  3: 1 1 2 1


def perf(model=COUNTING, test=None, **options):
    return xsl.run(model, xsl.Condition(WORDS, OBJECTS, test=test), **options).fits[0].perf


def test_test_noise_is_added_to_every_strength():
    np.testing.assert_allclose(perf(), [2 / 4, 2 / 5, 2 / 5])
    np.testing.assert_allclose(perf(test_noise=1), [3 / 8, 3 / 9, 3 / 9])


def test_the_item_then_the_lexicon_then_the_label_names_the_correct_object():
    test = xsl.ForcedChoice([2, 2, 3, 1], [[2, 9], [2, 9], [3, 9], [2, 3]], [2, None, None, None])
    np.testing.assert_allclose(perf(test=test, lexicon={2: 9}), [2 / 3, 1 / 3, 2 / 3, np.nan])


def test_what_was_never_seen_has_no_strength():
    test = xsl.ForcedChoice([7, 1, 1], [[7, 1, 2], [1, 8], [1, 8]], [None, None, 8])
    np.testing.assert_allclose(perf(test=test), [1 / 3, 1, 0])
    softmax = perf(xsl.Cooccurrence(phi=1), test)
    np.testing.assert_allclose(softmax, [1 / 3, 1 / (1 + np.exp(-2)), 1 / (1 + np.exp(2))])


def test_softmax_does_not_overflow():
    assert perf(xsl.Cooccurrence(phi=1e6)).tolist() == [1, 1, 1]


def test_alternatives_and_trials_are_sets():
    assert perf(test=xsl.ForcedChoice([1], [[1, 1, 2]])) == pytest.approx([2 / 3])
    padded = xsl.Condition(np.array([[1, 1], [2, np.nan]]), [[1], [2]])
    assert xsl.run(COUNTING, padded).fits[0].matrix.to_numpy().tolist() == [[1, 0], [0, 1]]


def test_labels_sort_by_value_and_by_code_point():
    run = xsl.run(COUNTING, xsl.Condition([[10, 9]], [["é", "a", "Z"]]))
    assert [list(labels) for labels in run.fits[0].matrix.indexes.values()] == [
        [9, 10],
        ["Z", "a", "é"],
    ]


def test_totals_are_weighted_and_leave_out_what_has_no_accuracy():
    conditions = [
        xsl.Condition(WORDS, OBJECTS, {1: 0.6}, n_subj=30, label="a"),
        xsl.Condition(WORDS, OBJECTS, [0.5, None, 0.7], n_subj=10, label="b"),
        xsl.Condition(WORDS, OBJECTS, label="none"),
    ]
    run = xsl.run(COUNTING, conditions)
    np.testing.assert_allclose([fit.sse for fit in run.fits], [0.01, 0.09, np.nan])
    assert (run.sse, run.unweighted_sse) == pytest.approx((0.03, 0.05))
    assert run.to_frame().columns.tolist() == ["condition", "word", "perf", "accuracy", "p_correct"]
    assert run.to_frame().iloc[5].tolist() == ["b", 3, 0.4, 0.7, 0.4]
    assert np.isnan(xsl.run(COUNTING, conditions[2]).sse)
    with pytest.raises(cl.InputError, match="condition 1 has no n_subj"):
        xsl.run(COUNTING, [conditions[0], xsl.Condition(WORDS, OBJECTS, {1: 0.6})])


def test_empty_input_is_valid():
    assert xsl.run(COUNTING, []).to_frame().empty
    run = xsl.run(xsl.Pursuit(), xsl.Condition([], []), trajectory=True)
    assert run.fits[0].trajectory.shape == (0, 0, 0)
    assert np.isnan(run.sse)


def test_the_trajectory_holds_the_matrix_after_each_trial():
    model = xsl.RescorlaWagner(C=0.9, outcomes="all")
    fit = xsl.run(model, xsl.Condition(WORDS, OBJECTS), reps=2, trajectory=True).fits[0]
    assert fit.trajectory.dims == ("trial", "word", "object")
    for t in range(3, 7):
        expected = oracles.matrix(model, (WORDS * 2)[:t], (OBJECTS * 2)[:t])
        np.testing.assert_allclose(fit.trajectory.sel(trial=t), expected)
    assert fit.matrix.equals(fit.trajectory.sel(trial=6, drop=True))


def test_learning_in_two_parts_through_a_shuffled_start_matrix():
    model, condition = xsl.RescorlaWagner(C=0.9), xsl.Condition(WORDS, OBJECTS)
    first = xsl.run(model, condition).fits[0].matrix
    twice = xsl.run(model, condition, reps=2).fits[0].matrix
    as_read_from_csv = first.to_pandas().rename(columns=str)
    for start in (first[::-1, [2, 0, 3, 1]].T, as_read_from_csv):
        before = start.copy(deep=True)
        np.testing.assert_allclose(
            xsl.run(model, condition, start_matrix=start).fits[0].matrix, twice
        )
        assert start.equals(before)


def test_accuracy_as_a_series():
    for accuracy in (pd.Series([0.5, np.nan, 0.25], dtype="f4"), pd.Series({3: 0.25, 1: 0.5})):
        condition = xsl.Condition(WORDS, OBJECTS, accuracy)
        np.testing.assert_array_equal(condition.accuracy, [0.5, np.nan, 0.25])


def test_a_python_set_has_one_order_in_every_process():
    assert xsl.Condition([set("hgfedcba")], [[1]]).words == (tuple("abcdefgh"),)


def test_a_gold_word_that_names_nothing_is_no_miss():
    assert xsl.score_lexicon(pd.DataFrame([[1]]), pd.Series({0: 0, 1: np.nan})).recall == 1


def test_a_start_matrix_may_cover_only_some_conditions():
    conditions = [xsl.Condition([[w, 9]], [[w, 9]], {w: 1.0}) for w in (1, 2, 3)]
    start = pd.DataFrame([[2]], [1], [1])
    table = cl.compare([COUNTING], conditions, {"Cooccurrence": []}, cv=3, start_matrix=start)
    assert table["cv_loss"][0] == pytest.approx((0.25**2 + 0.5**2 + 0.5**2) / 3)


def test_candidates_however_the_work_is_cut(monkeypatch):
    condition, table = xsl.Condition(WORDS, OBJECTS, {1: 1}), {"C": np.linspace(0.1, 1, 20)}
    whole = cl.sweep(COUNTING, condition, table)
    monkeypatch.setattr("cuelearn.engine.packs._WORK_PER_TASK", 1)
    monkeypatch.setattr("cuelearn.xsl.engine._CELLS_PER_STOP", 1)
    monkeypatch.setattr("cuelearn.xsl.engine._TRIALS_PER_STOP", 1)
    assert cl.sweep(COUNTING, condition, table).equals(whole)


def own(step, **attributes):
    return type("Own", (xsl.WordModel,), {"step": step, **attributes})()


def test_a_plain_model_may_change_the_trial_that_it_is_given():
    def step(self, M, words, objects, rng):
        M[np.ix_(words, objects)] += 1
        words[:] = 0

    run = xsl.run(own(step), xsl.Condition(WORDS, OBJECTS), reps=2)
    np.testing.assert_allclose(run.fits[0].perf, perf())


def test_a_compiled_models_own_options_are_text():
    @dataclass(frozen=True)
    class Optioned(xsl.WordModel):
        mode: str = "a"
        compiled = True

        def step(self, M, words, objects, rng):
            M[0, 0], M[0, 1] = self.mode != "a", self.mode in ("a", "b")

    assert xsl.run(Optioned(), xsl.Condition([1], [[1, 2]])).fits[0].matrix.data.tolist() == [
        [0, 1]
    ]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: xsl.Condition([[1]], [[1], [2]]), "objects has 2 entries"),
        (lambda: xsl.Condition([["a"]], [["a"]], [0.5]), "would be a guess"),
        (lambda: xsl.Condition([[1]], [[1]], [50], label="x"), "condition x: the accuracy of 1"),
        (lambda: xsl.Condition([[1]], [[1]], {2: 0.5}), "names '2'"),
        (lambda: xsl.Condition([[1]], [[1]], [0.5, 0.5]), "accuracy has 2 entries"),
        (lambda: xsl.Condition([[1]], [[1]], n_subj=0), "n_subj"),
        (lambda: xsl.Condition([[[1]]], [[1]]), r"words\[0\]"),
        (lambda: xsl.Condition([[1]], [[1]], responses=[("p", 0, 2)]), "participant p chose 2"),
        (lambda: xsl.ForcedChoice([1], [[1, 2]], [3]), "item 0: the correct object 3"),
        (lambda: xsl.Condition([[1]], [[1]], pd.Series([0, 1], [1, 1])), "repeats"),
        (lambda: perf(own(lambda self, M, *_: M + 1)), "in place"),
        (lambda: perf(own(lambda self, M, w, o, rng: rng.shuffle(w))), "stochastic = True"),
        (lambda: perf(own(lambda *_: None, start=lambda self, M: (M, 0))), "strengths"),
        (lambda: own(lambda *_: None, rate=cl.parameter()), "@dataclass"),
        (lambda: perf(lexicon={"dax": 1}), "no word of the lexicon"),
        (lambda: perf(start_matrix=pd.DataFrame(np.ones((3, 4)))), "numbered from 0"),
        (lambda: perf(reps=0), "reps"),
        (lambda: perf(test_noise=-1), "test_noise"),
        (lambda: perf(seed=-1), "seed"),
        (lambda: perf(lexicon=[(1, 1), (1, 2)]), "two objects"),
        (lambda: perf(start_matrix=np.zeros((3, 4))), "needs labels"),
        (lambda: perf(start_matrix=pd.DataFrame([[1], [2]], [1, 1], [1])), "twice"),
        (lambda: perf(start_matrix=pd.DataFrame([[np.nan]], [1], [1])), "missing"),
        (lambda: perf(start_matrix=pd.DataFrame([[1]], ["a"], ["b"])), "shares no cell"),
        (lambda: perf(start_matrix=pd.DataFrame([[-1]], [1], [1])), "negative"),
        (lambda: perf(xsl.Fazly(), start_matrix=pd.DataFrame([[1]], [1], [1])), "does not take"),
        (lambda: xsl.run(COUNTING, "file.rda"), "read_conditions"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(cl.InputError, match=message):
        call()


def test_a_state_that_cannot_fit_is_refused():
    labels = [[i] for i in range(1500)]
    condition = xsl.Condition(labels, labels)
    with pytest.raises(cl.InputError, match="leave out the trajectory"):
        xsl.run(COUNTING, condition, reps=1000, trajectory=True)


def test_the_best_f_score_is_that_of_a_search_of_every_threshold():
    rng = np.random.default_rng(0)
    for _ in range(10):
        matrix = pd.DataFrame(rng.integers(-1, 5, (12, 6)) + 3 * np.eye(12, 6))
        gold = [(w, w % 6) for w in range(8)] + [(0, 1), (99, 0)]
        shares = matrix.clip(lower=0).div(matrix.clip(lower=0).sum(axis=1), axis=0).stack()
        scores = []
        for threshold in shares[shares > 0]:
            learned = set(shares.index[shares >= threshold])
            precision, recall = (len(learned & set(gold)) / len(of) for of in (learned, gold))
            scores.append((2 * precision * recall / (precision + recall or 1), precision, recall))
        score = xsl.score_lexicon(matrix, gold)
        assert score.f_score == pytest.approx(max(scores)[0])
        assert any(np.allclose((score.f_score, score.precision, score.recall), s) for s in scores)
        assert score.pairs["correct"].mean() == pytest.approx(score.precision)


def test_a_simulation_tests_only_the_items_that_the_study_did():
    condition = xsl.Condition(WORDS, OBJECTS, {1: 1}, n_subj=5)
    drawn = xsl.simulate(COUNTING, condition).to_frame().dropna(subset="accuracy")
    assert drawn["word"].tolist() == [1]
