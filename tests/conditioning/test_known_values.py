"""The conditioning models against R's results, and the effects that each is known for."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cuelearn as cl
from cuelearn import conditioning
from tests.cases import reference
from tests.test_docs import BLOCK

# The SSE on krus96; common and rare on PC+PR; B and D in blocking; A and V in predictiveness.
KNOWN = {
    "RescorlaWagner": (0.395189, (0.439, 0.372), (0.1556, 0.4463), (0.2952, 0.2952)),
    "BushMosteller": (1.934074, (0.865, 0.120), (0.6513, 0.6513), (0.3439, 0.3439)),
    "Mackintosh": (1.332647, (0.775, 0.212), (0.3925, 0.6513), (0.5840, 0.0893)),
    "PearceHall": (0.262339, (0.142, 0.718), (0.0966, 0.4463), (0.3804, 0.3805)),
    "Exit": (0.019060, (0.333, 0.597), (0.0124, 0.6259), (0.6336, 0)),
    "Nncag": (0.350266, (0.258, 0.613), (0.1313, 0.4633), (0.3314, 0.1566)),
    "Nnras": (0.113253, (0.275, 0.658), (0.0311, 0.5954), (0.0027, 0.5904)),
}
CONTEXT = {"Exit": {"sigma": {"X": 0.401}}} | {n: {"eta": {"X": 0.401}} for n in ("Nncag", "Nnras")}


@pytest.mark.parametrize("case", reference("conditioning"))
def test_reference(case):
    frame = pd.DataFrame(case["trials"])
    role = {"label": "category"} if "category" in frame else {"outcomes": "outcomes"}
    trials = conditioning.Trials.from_frame(
        frame, cues="cues", learner="learner", feedback="feedback", **role
    )
    table = conditioning.run(getattr(conditioning, case["model"])(**case["params"]), trials).trials
    for name, expected in case["expected"].items():
        np.testing.assert_allclose(table[name], expected, rtol=0, atol=1e-9)


@pytest.fixture(scope="module")
def krus96(public):
    shares = cl.datasets.load("krus96")
    return conditioning.studies.base_rates().with_choices(shares, "symptom", "disease")


@pytest.mark.parametrize("name", KNOWN)
def test_base_rates(name, krus96):
    model = getattr(conditioning, name)(**CONTEXT.get(name, {}))
    sse, conflict, _, _ = KNOWN[name]
    assert cl.sweep(model, krus96, {"phi": [4.42]})[0] == pytest.approx(sse, abs=1e-6)
    shares = conditioning.run(model, krus96).shares().set_index(["symptom", "disease"])
    assert ((shares["p_choice"] - shares["share"]) ** 2).sum() == pytest.approx(sse, abs=1e-6)
    assert shares["p_choice"]["PC+PR"][["C", "R"]].tolist() == pytest.approx(conflict, abs=6e-4)


@pytest.mark.parametrize("name", KNOWN)
def test_blocking_and_predictiveness(name):
    model, (_, _, blocking, predictiveness) = getattr(conditioning, name)(), KNOWN[name]
    table = conditioning.run(model, conditioning.design(["10A+", "10AB+/10CD+", "#B/#D"])).trials
    assert table["v_US"].tail(2).tolist() == pytest.approx(blocking, abs=6e-5)
    phases = ["10AV>(o1)/10BV>(o2)/10AW>(o1)/10BW>(o2)", "4AV>(o3)/4BW>(o4)", "#A/#V"]
    table = conditioning.run(model, conditioning.design(phases)).trials
    assert table["v_o3"].tail(2).tolist() == pytest.approx(predictiveness, abs=6e-5)


def test_the_manual_shows_the_table_of_effects_that_it_computes(capsys):
    page = (Path(__file__).parents[2] / "docs/cookbook/classic-effects.md").read_text("utf-8")
    exec(BLOCK.search(page)[2], {})
    assert f"```text\n{capsys.readouterr().out}```" in page


def test_yes_or_no():
    model = conditioning.RescorlaWagner(alpha=0.7, theta=5, threshold=0.4)
    table = conditioning.run(model, conditioning.design("2A+")).trials
    assert table["p_yes"][1] == pytest.approx(0.817574476, abs=1e-9)


def test_pearce_hall_without_gamma_and_ndl_are_rescorla_wagner():
    trials = conditioning.design("!9AB>(x)/9BC>(x)(y)/9C-")
    own = conditioning.run(conditioning.RescorlaWagner(0.1), trials).trials
    hybrid = conditioning.run(conditioning.PearceHall(0.5, 0.2, 0), trials).trials
    np.testing.assert_allclose(own[["v_x", "v_y"]], hybrid[["v_x", "v_y"]], atol=1e-14)
    rates = {"alpha": 0.3, "betas": (0.5, 0.2), "lambda_": 2}
    w = conditioning.run(conditioning.RescorlaWagner(**rates), trials).state.w
    weights = cl.ndl.learn(zip(own["cues"], own["outcomes"], strict=True), **rates)
    np.testing.assert_allclose(
        w.filter(like="w_").iloc[0], weights.T.to_numpy().ravel(), atol=1e-14
    )
