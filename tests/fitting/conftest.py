import numpy as np
import pytest

from cuelearn import category, xsl


@pytest.fixture(scope="session")
def designs():
    """Six word-learning conditions without results."""
    rng, conditions = np.random.default_rng(0), []
    for i in range(6):
        trials = [rng.choice(8, 2 + i % 2, replace=False) for _ in range(20)]
        conditions.append(xsl.Condition(trials, trials, n_subj=10 + i, label=f"c{i}"))
    return conditions


@pytest.fixture(scope="session")
def truth():
    return xsl.RescorlaWagner(C=0.93, beta=0.2)


@pytest.fixture(scope="session")
def exact(designs, truth):
    """The conditions, with the accuracies that `truth` predicts."""
    return [
        xsl.Condition(c.words, c.objects, fit.perf, n_subj=c.n_subj, label=c.label)
        for c, fit in zip(designs, xsl.run(truth, designs).fits, strict=True)
    ]


@pytest.fixture(scope="session")
def answered(designs, truth):
    """The conditions, with responses that are drawn from `truth`."""
    return truth.simulate(truth.prepare(designs), seed=1).conditions


@pytest.fixture(scope="session")
def people():
    """Six learners of one category problem, who guess on a fifth of their 48 trials."""
    return category.Sustain(d=8).simulate(category.studies.shepard(6, 3, types=[2]), 0, 0.2)
