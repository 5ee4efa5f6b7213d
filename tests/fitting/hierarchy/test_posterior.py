"""Predictions, files, plots and the command."""

from pathlib import Path

import h5py
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import cuelearn as cl
from cuelearn import category
from cuelearn.cli import main
from tests.fitting.hierarchy.coins import COUNTS, Coin, tossed


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    plt.switch_backend("Agg")
    monkeypatch.chdir(tmp_path)
    yield
    plt.close("all")


def test_predictions_have_the_spread_of_new_responses(coins):
    data, posterior = coins
    found, p = posterior.predict(["who", "label"], n=4000), posterior.draws.posterior["p"].values
    frame = data.to_frame()
    right = (frame["answer"] == frame["label"]).groupby([frame["who"], frame["label"]]).mean()
    assert found["observed"].tolist() == right.tolist() and set(found["n"]) == {6}
    assert found["predicted"][::2].to_numpy() == pytest.approx(p.mean(axis=(0, 1)), abs=0.015)
    draws = posterior.replicate(4000)
    own = draws[:, (draws["who"] == 1) & (draws["label"] == "A")].mean("row")
    assert float(own.var()) == pytest.approx(
        p[..., 1].var() + (p * (1 - p))[..., 1].mean() / 6, 0.1
    )
    assert np.isin(posterior.draw_people(0)["p"], p).all()
    with pytest.raises(cl.InputError, match="no column 'block'"):
        posterior.predict("block")


def test_predictions_follow_rows_that_are_out_of_order(learners):
    data, posterior = learners
    frame = data.to_frame().sort_values(["block", "learner"], kind="stable")
    mixed = category.Trials.from_frame(
        frame, ["x1", "x2", "x3"], "category", response="response", learner="learner"
    )
    found = posterior.with_data(category.Sustain(), mixed).predict(["group", "block"], n=100)
    pd.testing.assert_frame_equal(found, posterior.predict(["group", "block"], n=100))
    assert found["observed"].between(found["low"], found["high"]).mean() > 0.8


def test_a_saved_posterior_comes_back_whole(coins):
    data, posterior = coins
    elpd = posterior.loo().elpd
    cl.save(posterior, "p.nc")
    loaded = cl.load("p.nc")
    for name in ("population", "people", "effects", "groups"):
        pd.testing.assert_frame_equal(getattr(loaded, name), getattr(posterior, name))
    assert loaded.draws.equals(posterior.draws) and repr(loaded) == repr(posterior)
    assert loaded.loo().elpd == elpd
    with pytest.raises(cl.InputError, match="with_data"):
        loaded.predict()
    assert loaded.with_data(Coin(), data).predict("who").equals(posterior.predict("who"))
    with pytest.raises(cl.InputError, match="do not give its likelihoods"):
        loaded.with_data(Coin(), tossed(COUNTS[::-1], group=list("aaabbb")))


def test_a_loaded_posterior_can_be_saved_again():
    """Its labels are then of another type, which the oldest xarray cannot write either."""
    first = cl.load(Path(__file__).parent / "posterior_1.nc")
    cl.save(first, "p.nc")
    again = cl.load("p.nc")
    assert again.draws.identical(first.draws) and again.effects.equals(first.effects)


def test_bad_files_are_refused(coins):
    with pytest.raises(cl.InputError, match=r"must end in \.nc"):
        coins[1].save("p.csv")
    coins[1].save("p.nc")
    Path("cut.nc").write_bytes(Path("p.nc").read_bytes()[:20_000])
    with pytest.raises(cl.InputError, match="not a whole"):
        cl.load("cut.nc")
    with h5py.File("p.nc", "r+") as file:
        file.attrs["cuelearn_posterior_format"] = 2
    with pytest.raises(cl.InputError, match="format version 2"):
        cl.load("p.nc")


def test_format_1_still_opens():
    loaded = cl.load(Path(__file__).parent / "posterior_1.nc")
    assert loaded.effects.index.tolist() == [("p", "group[b]")] and len(loaded.people) == 6
    assert loaded.effects["mean"].iloc[0] == pytest.approx(1.022703)
    again = loaded.with_data(Coin(), tossed(COUNTS, group=list("aaabbb")))
    assert again.predict("group", n=8)["n"].tolist() == [36, 36]


def test_plots_show_the_tables(learners):
    posterior = learners[1]
    ax, table = cl.plot.predictive(posterior, n=50), posterior.predict(["group", "block"], n=50)
    assert ax.lines[0].get_ydata().tolist() == table["predicted"][:6].tolist()
    assert ax.lines[3].get_ydata().tolist() == table["observed"][6:].tolist()
    ax = cl.plot.people(posterior)
    assert ax.lines[0].get_ydata().tolist() == sorted(posterior.people["d"][8:])
    assert len(ax.collections[0].get_segments()) == 8
    ax = cl.plot.effects(posterior)
    ends = posterior.effects[["change_low", "change_high"]].to_numpy()[0]
    assert ax.collections[0].get_segments()[0][:, 0].tolist() == ends.tolist()
    assert ax.get_yticklabels()[0].get_text() == "group[$late$] − early"
    fits = pd.DataFrame({"type": [1, 2], "d": [3.0, 1.0], "lapse": 0.5, "loss": 1.0, "bic": 2.0})
    assert [ax.get_ylabel() for ax in cl.plot.people(fits, by="type").figure.axes] == ["d", "lapse"]
    with pytest.raises(cl.InputError, match="no parameter 'r'"):
        cl.plot.people(posterior, "r")


def test_the_command_writes_what_the_function_returns(learners, capsys):
    data, posterior = learners
    cl.write_table(data.to_frame(), "t.csv")
    fit = ["category", "fit", "t.csv", "--dimensions", "x1,x2,x3", "--label", "category"]
    fit += ["--learner", "learner", "--response", "response", "--free", "d", "--lapse", "0"]
    outputs = ["-o", "o.csv", "--people", "p.csv", "--effects", "e.csv", "--posterior", "p.nc"]
    options = ["--hierarchical", "--covariate", "group=early", "--plot", "e.png"]
    assert main([*fit, *options, *outputs]) == 0
    assert cl.load("p.nc").population.equals(posterior.population) and Path("e.png").exists()
    assert pd.read_csv("o.csv")[["parameter", "converged"]].values.tolist() == [["d", True]]
    assert pd.read_csv("p.csv")["d"].to_numpy() == pytest.approx(posterior.people["d"].to_numpy())
    assert pd.read_csv("e.csv")["mean"][0] == pytest.approx(posterior.effects["mean"].iloc[0])
    for wrong, message in [
        (["--covariate", "group"], "--covariate needs --hierarchical"),
        (["--hierarchical", "--each"], "cannot go with --each"),
        (["--hierarchical", "--objective", "sse"], "cannot go with --objective sse"),
        (["--hierarchical", "--effects", "e.csv"], "needs a --covariate"),
        (["--hierarchical", "--people", "t.csv"], "another use"),
        (["--hierarchical", "--posterior", "p.pkl"], "must end in .nc"),
    ]:
        assert main([*fit, *wrong]) != 0
        assert message in capsys.readouterr().err
