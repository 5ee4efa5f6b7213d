import numpy as np
import pytest

import cuelearn as cl
from cuelearn import category
from tests.fitting.hierarchy.coins import COUNTS, Coin, tossed


@pytest.fixture(scope="session")
def coins():
    """Six people's tosses, and their fit with a group effect."""
    data = tossed(COUNTS, group=list("aaabbb"))
    return data, cl.fit_hierarchical(Coin(), data, covariates="group", lapse=0, min_ess=2000)


@pytest.fixture(scope="session")
def learners():
    """Two groups of learners, of whom the second are much less consistent, and their fit."""
    frame = category.studies.shepard(16, 6, types=[2]).to_frame()
    frame["group"] = np.where(frame["learner"] > 8, "$late$", "early")
    design = category.Trials.from_frame(frame, ["x1", "x2", "x3"], "category", learner="learner")
    params = design.units().assign(d=np.repeat([14.0, 4.0], 8) * np.tile([0.8, 1.25], 8))
    data = category.simulate(category.Sustain(), design, params=params).data
    options = {"covariates": {"group": "early"}, "lapse": 0}
    return data, cl.fit_hierarchical(category.Sustain(), data, ["d"], **options)
