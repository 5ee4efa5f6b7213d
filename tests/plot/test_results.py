"""Any run or fit is drawn beside people's results, with no columns named."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import cuelearn as cl
from cuelearn import category, conditioning, plot, xsl


def points(source, **options):
    ax = plot.predicted_observed(source, ax=Figure().subplots(), **options)
    return np.asarray(ax.collections[0].get_offsets())


def curves(source, **options):
    ax = plot.learning_curves(source, ax=Figure().subplots(), **options)
    return [line.get_ydata() for line in ax.lines]


@pytest.fixture(scope="module")
def people():
    design = category.studies.shepard(n_learners=5, n_blocks=4, types=[2])
    table = category.simulate(category.Sustain(), design).data.to_frame()
    table = table.sample(frac=1, random_state=0).assign(accuracy=7)
    table.loc[table["trial"] == 3, "response"] = None
    table.index = [0] * len(table)
    roles = design.roles
    names = {"learner": roles.learner, "order": "trial", "response": "response"}
    return category.Trials.from_frame(table, roles.dimensions, roles.label, **names)


@pytest.mark.parametrize("objective", ["likelihood", "sse"])
def test_a_fit_is_drawn_with_its_lapses(people, objective):
    best = cl.fit(category.Sustain(), people, [], objective, lapse=0.3)
    said = "correct" if objective == "likelihood" else "accuracy"
    means = best.predict().groupby("block")[["p_correct", said]].mean().to_numpy()
    np.testing.assert_allclose(points(best, per="block"), means)
    np.testing.assert_allclose(points(best.predict(), per="block"), means)
    np.testing.assert_allclose(np.transpose(curves(best, y="accuracy"))[1:], means[1:])


def test_single_responses_are_binned_by_their_prediction():
    p = np.repeat([0.9, 0.2, 0.5], [300, 50, 50])
    correct = np.concatenate([np.arange(300) < 240, np.arange(50) < 5, np.arange(50) < 30])
    table = pd.DataFrame({"p_correct": p, "correct": correct})
    np.testing.assert_allclose(points(table), [[0.2, 0.1], [0.5, 0.6], [0.9, 0.8]])
    ax = plot.predicted_observed(table.assign(p_correct=np.arange(400)), ax=Figure().subplots())
    assert ax.get_title("right") == "means in 20 bins of the prediction"


def test_curves_and_shares():
    means = pd.DataFrame({"block": [1, 2], "error": [0.4, 0.2]})
    design = category.studies.shepard(2, 2, types=[2]).with_curves(means, "block", error="error")
    frame = pd.DataFrame({"cues": ["A", "B", "A_B"], "category": ["x", "y", None]})
    shares = pd.DataFrame({"cues": "A_B", "category": ["x", "y"], "prop": [0.7, 0.3]})
    choices = category.Trials.from_frame(frame, cues="cues", label="category")
    for model, trials, columns in [
        (category.Sustain(), design, ["p_correct", "accuracy"]),
        (
            conditioning.RescorlaWagner(),
            choices.with_choices(shares, "cues"),
            ["p_choice", "share"],
        ),
    ]:
        best = cl.fit(model, trials, [])
        for source in (best, best.predict(), category.run(model, trials)):
            np.testing.assert_allclose(points(source), best.predict()[columns])


def test_choices_with_no_right_answer():
    frame = pd.DataFrame({"cues": ["A", "B", "A", "A"], "category": ["x", "y", None, None]})
    frame["said"] = [None, None, "x", "x"]
    trials = category.Trials.from_frame(frame, cues="cues", label="category", response="said")
    run = category.run(conditioning.RescorlaWagner(), trials)
    p = run.trials["p_x"].iloc[-1]
    np.testing.assert_allclose(points(run, per="cues"), [[p, 1], [1 - p, 0]])


def test_ratings():
    frame = conditioning.design(["3A+", "3AB+"]).to_frame().assign(said=[1, 3, 4, None, 7, 8])
    trials = category.Trials.from_frame(frame, cues="cues", outcomes="outcomes", rating="said")
    best = cl.fit(conditioning.RescorlaWagner(), trials, ["slope", "intercept", "sd"])
    expected = best.predict()[["predicted_rating", "said"]].to_numpy()
    np.testing.assert_allclose(points(best), expected)
    model_a, people_a, model_ab, people_ab = curves(best)
    np.testing.assert_allclose([[*model_a, *model_ab], [*people_a, *people_ab]], expected.T)
    assert len(curves(conditioning.run(best.model, trials), by=[], x=None)) == 2


def test_a_words_responses_are_averaged_over_people():
    condition = xsl.Condition([[1, 2], [1, 3]], [[1, 2], [1, 3]], n_subj=20)
    drawn = xsl.simulate(xsl.RescorlaWagner(), condition)
    best = cl.fit(xsl.RescorlaWagner(), drawn.data, [], "likelihood", lapse=0.2)
    means = best.predict().groupby("word")[["p_correct", "correct"]].mean()
    np.testing.assert_allclose(points(best), means)
    np.testing.assert_allclose(points(drawn)[:, 1], means["correct"])


def test_a_comparison_of_each_person_is_drawn(people):
    models = {"learns": category.Sustain(), "static": category.Sustain(eta=0)}
    both = cl.compare_each(models, people, {"learns": [], "static": []}, lapse=0.1)
    bars, each = plot.model_frequencies(both, ax=Figure().subplots()).figure.axes
    assert [bar.get_width() for bar in bars.patches] == both.summary["frequency"].tolist()
    expected = both.fits.query("model == 'learns'")["probability"].sort_values(ascending=False)
    np.testing.assert_allclose(each.images[0].get_array()[0], expected)


def test_a_design_has_nothing_to_draw_against():
    run = category.run(category.Sustain(), category.studies.shepard(1, 1, types=[1]))
    with pytest.raises(cl.InputError, match="no results of people's"):
        points(run)
