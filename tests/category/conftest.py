import numpy as np
import pandas as pd
import pytest

import cuelearn as cl
from cuelearn import category


@pytest.fixture(scope="session")
def padded(public):
    """catlearn's table for 600 learners of Shepard's problems, with its probabilities."""
    return pd.read_csv(public / "catlearn" / "shj_600_learners.csv.gz")


@pytest.fixture(scope="session")
def shepard_600(padded):
    """The same trials, with people's curves."""
    frame = padded.rename(columns={"cond": "type", "blk": "block"})
    frame = frame.assign(learner=(frame["ctrl"] == 1).cumsum(), label=np.where(frame.t1, "A", "B"))
    trials = category.Trials.from_frame(frame, ["x1", "y1", "z1"], "label", learner="learner")
    return trials.with_curves(cl.datasets.load("nosof94"), ["type", "block"], error="error")
