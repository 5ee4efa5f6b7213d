"""The calls that wrote the checkpoints of format 1 in this folder, at version 0.1.0."""

import pandas as pd

from cuelearn import category, xsl


def trials():
    frame = pd.DataFrame(
        {
            "who": [1] * 12 + [2] * 12,
            "a": list("001101010011") * 2,
            "b": list("010110011100") * 2,
            "label": list("AABBABABAABB") * 2,
            "answer": list("ABBBABAAAABB" + "BAABABBBABBB"),
        }
    )
    return category.Trials.from_frame(frame, ["a", "b"], "label", learner="who", response="answer")


def conditions():
    return [xsl.Condition([[1, 2], [1, 3], [2, 3]], [[1, 2], [1, 3], [2, 3]], [0.7, 0.5, 0.4])]


QUICK = {"restarts": 1, "max_generations": 20}
LIKELIHOOD = {"objective": "likelihood", **QUICK}
CALLS = {
    "sustain": (category.Sustain(), trials, {"free": ["d"], **LIKELIHOOD}),
    "ties": (category.Sustain(ties="random"), trials, {"free": ["d"], "n_sim": 5, **LIKELIHOOD}),
    "weights": (category.Gcm(weights=[1, 1]), trials, {"free": None, **LIKELIHOOD}),
    "guesses": (xsl.ProposeButVerify(), conditions, {"free": ["alpha"], "n_sim": 5, **QUICK}),
}
