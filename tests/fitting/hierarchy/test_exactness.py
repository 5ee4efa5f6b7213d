"""The draws are from the posterior, by quadrature, by the prior, and by Stan."""

import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy.special import ndtr
from scipy.stats import multivariate_t

import cuelearn as cl
from cuelearn.fitting.hierarchy.chains import OWN, Chain, Cycle, Tuning, advance, along
from cuelearn.fitting.hierarchy.mixtures import DEGREES, Mixtures
from tests.fitting.hierarchy.coins import COUNTS, quadrature

REFERENCE = Path(__file__).parents[2] / "reference"


def assert_mean(draws, expected, most_error):
    """Within four Monte Carlo errors, which must themselves be small."""
    error = array_stats.mcse(np.asarray(draws))
    assert error < most_error
    assert abs(np.mean(draws) - expected) < 4 * error


def test_a_group_effect_agrees_with_quadrature(coins):
    posterior, draws = coins[1], coins[1].draws.posterior
    grids, weight, likelihood, mean = quadrature(COUNTS, [0, 0, 0, 1, 1, 1])
    assert posterior.converged
    for name, grid in grids.items():
        for power in (1, 2):
            assert_mean(draws[name].squeeze().values ** power, (weight * grid**power).sum(), 0.035)
    for person in range(6):
        assert_mean(draws["p"].values[..., person], (weight * mean[person]).sum(), 0.003)
    effect, change = posterior.effects.iloc[0], ndtr(grids["mu"] + grids["b"]) - ndtr(grids["mu"])
    assert effect["change"] == pytest.approx((weight * change).sum(), abs=0.015)
    outside = [(weight * (change < effect[f"change_{end}"])).sum() for end in ("low", "high")]
    assert outside == pytest.approx([0.025, 0.975], abs=0.012)
    left_out = [-np.log((weight / (own + 1e-300)).sum()) for own in likelihood]
    assert posterior.loo().elpd_i.values == pytest.approx(left_out, abs=0.2)
    assert posterior.loo().elpd == pytest.approx(sum(left_out), abs=0.35)


@pytest.mark.parametrize(
    "cycle",
    [
        Cycle(24, 4, 4),
        Cycle(24, 4, 4, even=True),
        Cycle(1, 1, 1, (OWN,) * 8),
        Cycle(1, 1, 1, (0, 1, 2, 3, 4, 5, OWN)),
        Cycle(1, 1, 1, (along(0), along(1)) * 6 + (OWN,)),
    ],
    ids=["pool", "lattice", "own", "shifts", "along"],
)
def test_each_move_keeps_the_prior_however_wrong_its_tuning(cycle):
    rng, x = np.random.default_rng(0), np.array([[1.0, 0], [1, 0], [1, 1]])
    prior = np.array([[0.5, 0.4, 0.3, 0.8], [-0.5, 0.5, 0.6, 0.6]])
    flat = SimpleNamespace(x=x, prior=prior, problem=SimpleNamespace(seed=1))
    flat.log_likelihood = lambda z: np.zeros(z.shape[:2])
    root, centre = np.tile([[1.0, 0], [0.3, 0.9]], (3, 1, 1)), rng.normal(0, 0.3, (3, 2))
    mixtures = Mixtures(np.ones((3, 1)), centre[:, None].copy(), root[:, None].copy())
    directions = np.eye(6).reshape(6, 3, 2) + rng.normal(0, 0.1, (6, 3, 2))
    sketch = 0.7 * root @ root.swapaxes(1, 2), rng.normal(0, 0.5, (3, 2))
    steps = np.array([1, 1, 0.7]), directions, np.full(6, 0.7)
    tuning = Tuning(cycle, mixtures, centre, root, *sketch, *steps)
    with cl.use_threads(1):
        done = advance(flat, ([Chain.start(flat, i) for i in range(4)], tuning, 500))
    z, _, beta, sigma = (np.stack(x)[:, 50:] for x in zip(*(d for _, d in done), strict=True))
    for j, (mu, mu_sd, b_sd, sigma_sd) in enumerate(prior):
        assert_mean(beta[..., 0, j], mu, 0.04)
        assert_mean(abs(beta[..., 0, j] - mu) / mu_sd, 0.7979, 0.04)
        assert_mean(abs(beta[..., 1, j]) / b_sd, 0.7979, 0.04)
        assert_mean(sigma[..., j] / sigma_sd, 0.7979, 0.05)
        e = (z[..., j] - beta[..., j] @ x.T) / sigma[..., j, None]
        assert_mean((e**2).mean(axis=2), 1, 0.04)


def test_a_mixture_draws_from_its_density():
    rng = np.random.default_rng(0)
    points = (
        rng.normal(size=(1, 400, 2)) @ [[0.3, 0.2], [0, 0.1]] + np.repeat([2, -2], 200)[:, None]
    )
    broad = Mixtures.broad(np.zeros((1, 2)), np.full((1, 2), 2.0))
    mixtures = broad.with_fitted(points, np.eye(2)[None] / 10, 2)
    assert mixtures.centre[0, 1:] == pytest.approx(np.array([[2, 2], [-2, -2]]), abs=0.05)
    z = mixtures.draw(40_000, np.ones(1, np.uint64))
    parts = [
        multivariate_t(centre, np.tril(root) @ np.tril(root).T, DEGREES).pdf(z[0])
        for centre, root in zip(mixtures.centre[0], mixtures.root[0], strict=True)
    ]
    density = mixtures.share[0] @ parts
    assert mixtures.log_density(z)[0] == pytest.approx(np.log(density))
    assert (parts / density).mean(axis=1) == pytest.approx(1, abs=0.05)


def test_the_means_are_stans():
    case = json.loads((REFERENCE / "hierarchical.json").read_text())["posterior"]
    roles = {"cues": "cues", "label": "category", "response": "response", "learner": "learner"}
    trials = cl.category.Trials.from_frame(REFERENCE / "hierarchical.csv.gz", **roles)
    free = {name: tuple(known["bounds"]) for name, known in case.items()}
    posterior = cl.fit_hierarchical(cl.conditioning.RescorlaWagner(), trials, free, lapse=0)
    assert posterior.converged and posterior.notes == []
    for name, known in case.items():
        for hyper in ("mu", "sigma"):
            draws, (mean, sd) = posterior.draws.posterior[hyper].sel(parameter=name), known[hyper]
            assert abs(posterior.population.loc[name, hyper] - mean) < 0.15 * sd
            assert float(draws.std()) == pytest.approx(sd, rel=0.1)
        assert (
            abs(posterior.people[name] - known["people_mean"]) / known["people_sd"]
        ).max() < 0.15
        spread = posterior.draws.posterior[name].std(["chain", "draw"]).values
        assert spread == pytest.approx(known["people_sd"], rel=0.15)
