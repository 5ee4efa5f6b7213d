"""JudiLing's results."""

import numpy as np
import pytest

import cuelearn as cl
from cuelearn import ldl
from tests.cases import reference


def close(found, expected):
    np.testing.assert_allclose(found, np.array(expected, float), rtol=0, atol=1e-8)


@pytest.mark.parametrize("case", reference("ldl"))
def test_case(case):
    expected, new = case["expected"], (case["test_forms"], case["test_meanings"])
    lexicon = ldl.estimate(case["forms"], case["meanings"], case["grams"], case["frequency"])
    assert sorted(expected["cues"]) == lexicon.comprehension["cue"].values.tolist()
    close(lexicon.comprehension.sel(cue=expected["cues"]), expected["comprehension"])
    close(lexicon.production.sel(cue=expected["cues"]), expected["production"])
    assert lexicon.comprehend(*new)["understood"].tolist() == expected["understood"]
    produced = lexicon.produce(new[1], case["threshold"], case["max_weak"])
    assert produced["produced"].fillna("").tolist() == [f or "" for f in expected["produced"]]
    close(produced["correlation"], expected["correlation"])
    measures = lexicon.measures(*new)
    for name, values in expected["measures"].items():
        close(measures[name], values)
    close(
        lexicon.trace(*new, case["eta"])["target_correlation"], expected["trace_target_correlation"]
    )


def test_latin(public):
    latin = cl.datasets.load("latin")
    produced = []
    for seed in range(5):  # JudiLing's draws are not ours
        lexicon = ldl.estimate(latin, ldl.simulate_meanings(latin, latin.columns[1:], 300, seed))
        assert lexicon.comprehend()["correct"].all()
        produced.append(lexicon.produce(threshold=0.05)["correct"].mean())
    assert (len(latin), lexicon.comprehension.shape) == (672, (256, 300))
    assert np.mean(produced) == pytest.approx(0.997, abs=0.0015)
