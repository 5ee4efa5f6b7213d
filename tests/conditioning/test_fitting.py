"""Fits to yes or no, to ratings and to shares of choices, from Python and from the commands."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import cuelearn as cl
from cuelearn import category, conditioning
from cuelearn.cli import main
from cuelearn.conditioning import BushMosteller, RescorlaWagner, design, run, simulate

PHASES = ["!9A+/3A-/9B-/3B+", "!6AB+/6CD+/6E-", "2#A/2#B/2#C"]
QUICK = {"restarts": 1, "tol": 1e-4}


@pytest.fixture(scope="module")
def rated():
    return simulate(
        RescorlaWagner(0.3, intercept=10, slope=80, sd=5), design(PHASES, 8, rated=True)
    ).data


@pytest.fixture
def shares():
    """Trials in which A is both trained and tested, and people's shares for the tests."""
    frame = pd.DataFrame({"cues": ["A", "B", "C", "A", "A_B"], "kind": ["x", "y", "z", None, None]})
    trials = category.Trials.from_frame(frame.assign(other="y"), cues="cues", label="kind")
    cells = {"cues": ["A", "A", "A", "A_B"], "category": ["x", "y", "z", "other"]}
    return trials, pd.DataFrame(cells).assign(prop=[0.7, 0.2, 0.1, 0.4])


def test_only_the_rule_of_the_answers_is_freed(rated, shares):
    said = simulate(RescorlaWagner(0.3), design(PHASES, 8)).data
    for data, free in [
        (said, ["alpha", "theta", "threshold", "lapse"]),
        (rated, ["alpha", "intercept", "slope", "sd"]),
        (shares[0].with_choices(shares[1], "cues"), ["alpha", "phi"]),
    ]:
        best = cl.fit(RescorlaWagner(), data, **QUICK)
        assert (list(best.params), best.n_params) == (free, len(free))
    with pytest.raises(cl.InputError, match=r"phi .* no effect"):
        cl.fit(RescorlaWagner(), said, ["phi"])
    with pytest.raises(cl.InputError, match="no lapse"):
        cl.fit(RescorlaWagner(), rated, lapse=0.1)


def test_ratings_are_least_squares(rated):
    best = cl.fit(RescorlaWagner(slope=3), rated, **QUICK)
    table = run(best.model, rated).trials
    line = stats.linregress(table["v_US"], table["rating"])
    sd = np.std(table["rating"] - line.intercept - line.slope * table["v_US"])
    assert list(best.params.values())[1:] == pytest.approx([line.intercept, line.slope, sd])
    assert list(best.params.values()) == pytest.approx([0.3, 10, 80, 5], rel=0.1)
    loss = -stats.norm.logpdf(table["rating"], table["predicted_rating"], sd).sum()
    assert [best.loss, best.predict()["loss"].sum()] == pytest.approx([loss, loss])
    assert best.bic == pytest.approx(4 * np.log(len(table)) + 2 * loss)
    assert best.notes == []
    assert cl.intervals(best, "profile").eval("low < estimate < high").tolist() == [True]


def test_what_the_model_sets_of_ratings_is_held(rated):
    best = cl.fit(RescorlaWagner(intercept=0, sd=9), rated, ["alpha[A]"], **QUICK)
    table = run(best.model, rated).trials
    slope = table["v_US"] @ table["rating"] / (table["v_US"] ** 2).sum()
    assert (list(best.params), best.params["slope"]) == (
        ["alpha[A]", "slope"],
        pytest.approx(slope),
    )
    assert best.loss == pytest.approx(
        -stats.norm.logpdf(table["rating"], slope * table["v_US"], 9).sum()
    )


def test_ratings_for_each_person_and_held_out(rated):
    fits = cl.fit_each(RescorlaWagner(), rated, **QUICK)
    table = run(RescorlaWagner(), rated, params=fits).trials
    loss = -stats.norm.logpdf(table["rating"], table["predicted_rating"], table["rating_sd"])
    np.testing.assert_allclose(np.bincount(table["learner"] - 1, loss), fits["loss"])
    both = cl.compare([BushMosteller(), RescorlaWagner()], rated, cv=2, **QUICK)
    assert both["model"].tolist() == ["RescorlaWagner", "BushMosteller"]
    assert both["n_params"].tolist() == [4, 4]
    assert (both["cv_loss"] > both["loss"]).all()
    found = cl.recover(RescorlaWagner(sd=0.01), rated, n=2, truth={"alpha": (0.1, 0.5)}, **QUICK)
    np.testing.assert_allclose(found.estimates["estimate"], found.estimates["true"], atol=0.02)


@pytest.mark.parametrize(
    "model", [RescorlaWagner(0.4), category.Alcove()], ids=["cues", "dimensions"]
)
def test_shares(model, shares):
    trials, table = shares
    p = run(model, trials).trials[["p_x", "p_y", "p_z"]].to_numpy()
    data, candidate = trials.with_choices(table, "cues", n=50), {"phi": [model.phi]}
    expected = np.array([*p[3], p[4, 1]])
    np.testing.assert_allclose(run(model, data).shares()["p_choice"], expected)
    assert cl.sweep(model, data, candidate)[0] == pytest.approx(
        ((expected - table["prop"]) ** 2).sum()
    )
    loss = -50 * (table["prop"] @ np.log(expected) + 0.6 * np.log(1 - p[4, 1]))
    best = cl.fit(model, data, [], "binomial", lapse=0)
    assert [best.loss, best.predict()["loss"].sum()] == pytest.approx([loss, loss])
    assert (best.task.problem.objective.n_responses, best.n_floored) == (pytest.approx(100), 0)
    drawn = model.simulate(trials.with_choices(table, "cues", n=10**6), seed=0)
    np.testing.assert_allclose(run(model, drawn).shares()["share"], expected, atol=0.003)


def test_a_candidate_that_diverges_loses_whichever_shares_are_known():
    frame = pd.DataFrame({"cues": "A_B", "kind": ["x", "y"] * 10 + [None]})
    trials = category.Trials.from_frame(frame, cues="cues", label="kind")
    data = trials.with_choices(pd.DataFrame({"cues": ["A_B"], "category": "y", "prop": 1}), "cues")
    assert np.isinf(cl.sweep(RescorlaWagner(), data, {"alpha": [0.1, 2]})).tolist() == [False, True]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"prop": [70, 20, 10, 40]}, "row 1, has 70"),
        ({"prop": None}, "no number"),
        ({"prop": [0.7, 0.7, 0.1, 0.4]}, "cues = A do not sum to 1"),
        ({"category": ["x", "y", "z", "w"]}, "'w', which is neither a category"),
        ({"category": ["x", "y", "y", "x"]}, "category = y twice"),
        ({"category": ["x", "y", "other", "x"]}, "two choices that are one"),
        ({"cues": ["A", "A", "A", "D"]}, "cues = D, and no trial"),
        ({"n": [35, 10, 5, 20]}, "'n', row 1, .* responses to all choices"),
    ],
)
def test_bad_shares(shares, change, message):
    with pytest.raises(cl.InputError, match=message):
        shares[0].with_choices(shares[1].assign(**{"n": 50} | change), "cues", n="n")


def test_an_objective_sees_every_category():
    trials, seen = conditioning.studies.base_rates(4, 2), []

    def loss(p, items, choices):
        seen.append((p, choices))
        return ((choices["R1"] - 0.5)[items["symptom"] == "PC+PR"] ** 2).sum()

    total = cl.sweep(RescorlaWagner(), trials, {"alpha": [0.1]}, loss)[0]
    table = run(RescorlaWagner(), trials).trials
    np.testing.assert_allclose(seen[0][0], table["p_correct"])
    np.testing.assert_allclose(seen[0][1], table[["p_C1", "p_C2", "p_R1", "p_R2"]])
    row = cl.compare([RescorlaWagner()], trials, {"RescorlaWagner": []}, loss, cv=2).iloc[0]
    assert [row["loss"], row["cv_loss"]] == pytest.approx([total, total])


def test_plots_keep_groups_apart():
    trials = design({"blocking": ["2A+", "AB+"], "control": ["2C+", "AB+"]})
    result = run(conditioning.Mackintosh(lr=1, alr=0), trials, regressors=True, probes="A")
    for ax, label, values in [
        (cl.plot.expectations(result), "blocking, A", [0.5, 0.75, 0.875]),
        (cl.plot.weight_history(result), "control, US_C", [0, 0.5, 0.75]),
        (cl.plot.attention(result), "control, B", [0.5, 0.5, 0.5]),
    ]:
        labels = [text.get_text() for text in ax.get_legend().get_texts()]
        assert ax.lines[labels.index(label)].get_ydata().tolist() == values
        plt.close(ax.figure)


def test_commands(rated, shares, tmp_path, monkeypatch):
    def command(line):
        assert main(["conditioning", *line.split(), "-o", "out.csv"]) == 0
        return pd.read_csv("out.csv")

    monkeypatch.chdir(tmp_path)
    (tmp_path / "d.csv").write_text("group,one\ng,2AB+\n")
    table = command("run d.csv --design 1 -p alpha=0.25 --probe B --plot p.png")
    assert table["v_US"].tolist() == [0.25, 0.375]
    rated.to_frame().to_csv("r.csv", index=False)
    columns = (
        "--cues cues --outcomes outcomes --learner learner --feedback feedback --rating rating"
    )
    table = command(f"fit r.csv {columns} -p sd=5 --restarts 1 --plot p.png")
    assert list(table)[:4] == ["alpha", "intercept", "slope", "loss"]
    assert table["alpha"][0] == pytest.approx(0.3, rel=0.1)
    shares[0].to_frame().to_csv("t.csv", index=False)
    shares[1].to_csv("s.csv", index=False)
    data = "t.csv --cues cues --label kind --choices s.csv --choice-by cues,category --restarts 1"
    table = command(f"compare {data} --model bush-mosteller --model alcove --cv none")
    assert dict(table[["model", "n_params"]].to_numpy()) == {"bush-mosteller": 2, "alcove": 4}
    assert command(f"fit {data} --plot p.png")["loss"][0] < 0.01
    plt.close("all")
