"""What `fit_hierarchical` takes, refuses and reports."""

import signal
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import cuelearn as cl
from cuelearn import category, conditioning
from cuelearn.fitting.hierarchy.target import Target
from tests.fitting.hierarchy.coins import COUNTS, Coin, read, tossed
from tests.fitting.known import Die, answers

QUICK = {"max_evaluations": 2000}


def target(data, covariates=None, priors=None, by=None, **options):
    return Target.make(Coin(), data, None, by, covariates, priors, 0, **options)


def test_groups_differ_as_they_were_made_to(learners):
    data, posterior = learners
    effect, groups = posterior.effects.loc["d", "group[$late$]"], posterior.groups.loc["d"]
    assert posterior.converged and effect["reference"] == "early"
    assert effect["change_low"] < -10 < effect["change_high"] < -5 and effect["p_positive"] < 0.01
    assert list(groups.index) == ["early", "$late$"] and list(groups["n"]) == [8, 8]
    assert ((groups["low"] < [14, 4]) & (groups["high"] > [14, 4])).all()
    assert groups.loc["early", "median"] == posterior.population.loc["d", "median"]
    run = category.run(category.Sustain(), data, params=posterior.people)
    loss = -np.log(run.trials["p_response"]).groupby(run.trials["learner"]).sum()
    assert loss.to_numpy() == pytest.approx(posterior.people["loss"].to_numpy())


def test_the_result_depends_on_the_seed_alone():
    def draws(**options):
        found = cl.fit_hierarchical(Coin(), tossed(COUNTS), **QUICK, **options)
        return found.draws.posterior["p"].values

    with cl.use_threads(1):
        alone = draws()
    with cl.use_threads(3), ThreadPoolExecutor(2) as threads, ProcessPoolExecutor(1) as processes:
        for executor in (None, threads, processes):
            assert np.array_equal(draws(executor=executor), alone)
    assert draws(seed=1)[0, 0, 0] != alone[0, 0, 0]


def test_it_stops_at_the_limit_and_says_so():
    posterior = cl.fit_hierarchical(Coin(), tossed(COUNTS), min_ess=10**6, **QUICK)
    assert not posterior.converged and 1500 < posterior.n_evaluations <= 2000
    assert "limit" in posterior.notes[0] and "NOT CONVERGED" in repr(posterior)


def test_a_person_with_nothing_to_score_is_reported():
    frame = tossed(COUNTS, age=[20, None, 25, 31, 40, 52]).to_frame()
    data = read(frame.assign(answer=frame["answer"].mask(frame["who"] == 1)))
    posterior = cl.fit_hierarchical(Coin(), data, covariates="age", lapse=0.1, **QUICK)
    people = posterior.people
    assert "left out, with nothing to score: who 1" in posterior.notes
    assert people["loss"].isna().tolist() == [False, True, False, False, False, False]
    assert posterior.draws.posterior["person"].values.tolist() == [0, 2, 3, 4, 5]
    assert people["p"][5] > 0.8 > 0.3 > people["p"][2] and (people["lapse"] == 0.1).all()
    assert len(category.run(Coin(), data, params=people).trials) == 72


def test_a_person_may_be_several_learners():
    data = tossed(COUNTS, person=list("xyzxyz"), site=list("ababab"))
    losses = -target(data, by="person", lapse=0).log_likelihood(np.full((3, 1, 1), 0.5244))[:, 0]
    assert losses == pytest.approx(
        [-np.log([0.7, 0.3]) @ n for n in [(11, 13), (11, 13), (13, 11)]], 1e-4
    )
    with pytest.raises(cl.InputError, match="site varies within person x"):
        target(data, "site", by="person")


@pytest.mark.parametrize(
    ("values", "first", "terms", "column"),
    [
        (list("bbaacc"), None, ["v[b]", "v[c]"], [1, 1, 0, 0, 0, 0]),
        (list("bbaacc"), "c", ["v[a]", "v[b]"], [0, 0, 1, 1, 0, 0]),
        (pd.Categorical(list("bbaaaa"), ["z", "b", "a"]), None, ["v[a]"], [0, 0, 1, 1, 1, 1]),
        ([True, False] * 3, None, ["v[True]"], [1, 0] * 3),
        ([1, 2] * 3, "2", ["v[1]"], [1, 0] * 3),
        ([1, 3, 3, 3, 3, 5], None, ["v"], np.array([-2, 0, 0, 0, 0, 2]) / 1.6**0.5),
        (["1", "3", "3", "3", "3", "5"], None, ["v"], np.array([-2, 0, 0, 0, 0, 2]) / 1.6**0.5),
    ],
)
def test_covariates_are_coded(values, first, terms, column):
    predictors = target(tossed(COUNTS, v=values), {"v": first}).predictors
    assert predictors.terms == terms
    assert predictors.x[:, 1] == pytest.approx(column)


@pytest.mark.parametrize(
    ("values", "covariates", "message"),
    [
        ([1, 2, None, 4, 5, 6], "v", "v is missing for who 2"),
        (["a", "a", "b", "NA", "b", "a"], "v", "v is missing for who 3"),
        (["a", "a", "b", "", "b", "a"], "v", "v is missing for who 3"),
        (["21", "22", "23", "old", "25", "26"], "v", "'old' among its numbers"),
        ([1, 2, np.inf, 4, 5, 6], "v", "finite"),
        (["ill", "ill", "Ill", "well", "well", "well"], "v", "spell them alike"),
        (list("aaaaaa"), "v", "a for everyone"),
        (list("abcdef"), "v", "6 groups of 6 people"),
        (list("aaabbb"), {"v": "c"}, "no group c; it has a, b"),
        ([0, 2, 4, 6, 8, 10], ["v", "who"], "who follows from"),
        (list("aaabbb"), "label", "label must be a column with one value for each person"),
        (list("aaabbb"), "absent", "absent"),
    ],
)
def test_bad_covariates_are_refused(values, covariates, message):
    with pytest.raises(cl.InputError, match=message):
        cl.fit_hierarchical(Coin(), tossed(COUNTS, v=values), covariates=covariates)


@pytest.mark.parametrize(
    ("counts", "options", "message"),
    [
        (COUNTS[:2], {}, "at least 3 people, and there are 2"),
        (COUNTS, {"free": [], "lapse": 0}, "needs a free parameter"),
        (COUNTS, {"restarts": 2}, "takes no restarts"),
        (COUNTS, {"priors": {"q": cl.Prior()}}, "only p, lapse have priors"),
        (COUNTS, {"priors": {"p": (0, 1)}}, "must be a cuelearn.Prior"),
        (COUNTS, {"level": 95}, "level"),
    ],
)
def test_bad_arguments_are_refused(counts, options, message):
    with pytest.raises(cl.InputError, match=message):
        cl.fit_hierarchical(Coin(), tossed(counts), **options)


def test_means_are_refused(exact, truth):
    with pytest.raises(cl.InputError, match="single responses"):
        cl.fit_hierarchical(truth, exact)
    with pytest.raises(cl.InputError, match="single responses"):
        cl.fit_hierarchical(category.Sustain(), category.studies.shepard(3, 1))


def test_priors_can_be_changed():
    data, tight = tossed(COUNTS), cl.Prior(1, 0.01, 2, 0.02)
    assert target(data).prior.tolist() == [[0, 1, 1, 1], [-2, 1, 1, 1]]
    assert target(data, priors=tight).prior.tolist() == [[1, 0.01, 2, 0.02], [-2, 1, 1, 1]]
    found = cl.fit_hierarchical(Coin(), data, priors={"p": tight}, lapse=0, **QUICK)
    assert found.people["p"].to_numpy() == pytest.approx(0.84, abs=0.01)


def test_divergence_names_the_person():
    @dataclass(frozen=True)
    class Broken(Coin):
        def scorer(self, data, scored, parts):
            return lambda candidates, lapse, part: np.where(part == 4, np.nan, 0)

    with pytest.raises(cl.DivergenceError, match="who 4"):
        cl.fit_hierarchical(Broken(), tossed(COUNTS), **QUICK)


def test_shares_sum_to_one():
    data = answers((60, 30, 10), (50, 40, 10), (65, 25, 10), (55, 30, 15))
    posterior = cl.fit_hierarchical(Die(), data, covariates={"group": 0}, lapse=0, **QUICK)
    names = ["odds[0]", "odds[1]", "odds[2]"]
    assert posterior.people[names].sum(axis=1).to_numpy() == pytest.approx(1)
    assert posterior.people[names].mean().to_numpy() == pytest.approx([0.57, 0.31, 0.12], abs=0.02)
    assert posterior.population["mu"].isna().tolist() == [False, False, True]
    assert posterior.effects["change"].sum() == pytest.approx(0, abs=1e-12)
    assert posterior.effects["ess"].notna().all()


def test_the_rule_of_ratings_is_sampled():
    frame = pd.DataFrame(
        {"learner": np.repeat(range(3), 30), "cues": "A", "us": "US", "rating": 0.0}
    )
    design = category.Trials.from_frame(
        frame, cues="cues", outcomes="us", rating="rating", learner="learner"
    )
    true = conditioning.RescorlaWagner(alpha=0.2, intercept=10, slope=70, sd=4)
    data = category.simulate(true, design).data
    posterior = cl.fit_hierarchical(conditioning.RescorlaWagner(alpha=0.2), data, [], **QUICK)
    means = posterior.people[["intercept", "slope", "sd"]].mean()
    assert (abs(means - [10, 70, 4]) < [5, 6, 1.2]).all()
    assert posterior.draws.posterior["slope"].std() > 1
    assert posterior.predict(n=50)["predicted"][0] == pytest.approx(data.coded.rating.mean(), abs=1)


def test_word_learners_are_fitted_and_recovered(answered, truth):
    options = {"n": 12, "truth": {"beta": (0.01, 0.3)}, "lapse": 0, **QUICK}
    found = cl.recover(truth, answered, ["beta"], hierarchical=True, **options)
    assert (
        len(found.posterior.people) == 12 and len(found.posterior.predict("participant", n=8)) == 12
    )


def test_recovery_fits_people_together():
    design = category.studies.shepard(3, 16, types=[6])
    options = {"n": 40, "truth": {"d": (0, 16)}, "lapse": 0, **QUICK}
    found = cl.recover(category.Sustain(), design, ["d"], hierarchical=True, **options)
    true, estimate = found.estimates[["true", "estimate"]].to_numpy().T
    assert len(true) == 40 and 2 < true.std() < 4
    assert np.mean((estimate - true) ** 2) ** 0.5 < 0.5 * true.std()
    with pytest.raises(cl.InputError, match="takes no objective"):
        cl.recover(category.Sustain(), design, ["d"], "sse", hierarchical=True)


@pytest.mark.parametrize(("counts", "noted"), [((3, 3), True), ((5, 1), False)])
def test_guessing_is_noted_however_few_each_persons_responses(counts, noted):
    notes = cl.fit_hierarchical(Coin(), tossed([counts] * 12), lapse=0, **QUICK).notes
    assert any("no better than guessing" in note for note in notes) == noted


def test_ctrl_c_stops_it():
    calls = []

    @dataclass(frozen=True)
    class Interrupted(Coin):
        def scorer(self, data, scored, parts):
            def score(*jobs):
                calls.append(None)
                if len(calls) == 100:
                    signal.raise_signal(signal.SIGINT)
                return Coin().scorer(data, scored, parts)(*jobs)

            return score

    with pytest.raises(KeyboardInterrupt):
        cl.fit_hierarchical(Interrupted(), tossed(COUNTS), min_ess=10**6)
    assert len(calls) < 110
