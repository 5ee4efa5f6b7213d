"""A call of each public function, for `everything.py`.

A row's name is the public name and, after a comma, the case. Its value takes `Inputs` and returns
the work, so that making the input is not timed. The work can be pickled, for a cold process.
"""

from functools import partial as call

import numpy as np
import pandas as pd

import cuelearn as cl
from benchmarks.inputs import COLUMNS, CUED, FEATURES, RAW_WORDS
from cuelearn import category, conditioning, ldl, ndl, xsl
from cuelearn.core.discovery import find_models

RW, SUSTAIN, COUNTING = xsl.RescorlaWagner(), category.Sustain(), xsl.Cooccurrence()
DELTA = conditioning.RescorlaWagner()
RIVALS = {"delta": DELTA, "separate": conditioning.BushMosteller()}
BETAS = pd.DataFrame({"beta": np.linspace(0.01, 0.3, 256)})
TABLES = "csv", "csv.gz", "parquet", "xlsx"

# Errors, declarations, settings, base classes, and the results that timed calls return.
UNTIMED = """
    ClusterError DivergenceError InputError Model State Prior option parameter learned position
    reported working show_progress use_threads Comparison Estimate
    category.CategoryModel category.FinalState category.Learner category.Run category.Trial
    conditioning.AttentionModel conditioning.ConditioningModel xsl.WordModel xsl.Fit xsl.Run
    ndl.Activations ndl.Events ndl.Trace datasets.Dataset plot.check_figure_path
""".split()  # noqa: SIM905


def models(task):
    found = find_models(f"cuelearn.{task}.models")
    return {f"{task}.{name}": kind() for name, kind in found.items()}


def draw(name, *arguments, path=None, **options):
    import matplotlib.pyplot as plt

    plt.switch_backend("Agg")
    ax = getattr(cl.plot, name)(*arguments, **options)
    cl.plot.save(ax, path) if path else np.ravel(ax)[0].figure.canvas.draw()
    plt.close("all")


def load_whole(path):
    return cl.load(path).load()


def classify(X, y):
    return ndl.Classifier().fit(X, y).statistics(X, y)


FILES = {
    **{
        f"read_table, .{e}": lambda i, e=e: call(cl.read_table, i.table_of("frame", e))
        for e in TABLES
    },
    "read_table, a folder": lambda i: call(cl.read_table, i.folder_of("frame", "who")),
    **{
        f"write_table, .{e}": lambda i, e=e: call(cl.write_table, i.frame, i.file(f"out.{e}"))
        for e in TABLES
    },
    "write_table, wide": lambda i: call(
        cl.write_table, i.weights[:300].to_pandas(), i.file("out.csv")
    ),
    **{
        f"save, .{e}": lambda i, e=e: call(cl.save, i.weights, i.file(f"out.{e}"))
        for e in ("nc", "zarr")
    },
    **{f"load, .{e}": lambda i, e=e: call(load_whole, i.stored(f"w.{e}")) for e in ("nc", "zarr")},
    "datasets.available": lambda i: cl.datasets.available,
    **{
        f"datasets.{f}": lambda i, f=f: call(getattr(cl.datasets, f), "xsl_datasets")
        for f in ("info", "path", "load")
    },
}

WORDS = {
    "xsl.read_conditions": lambda i: call(xsl.read_conditions, *i.word_files),
    "xsl.read_conditions, raw files": lambda i: call(
        xsl.read_conditions, i.folder_of("raw_words", "id"), **RAW_WORDS
    ),
    "xsl.Condition, corpus": lambda i: call(xsl.Condition, *i.utterances),
    "xsl.ForcedChoice": lambda i: call(xsl.ForcedChoice, i.utterances[0][:, 0], i.utterances[0]),
    "xsl.run": lambda i: call(xsl.run, RW, i.conditions),
    "xsl.simulate": lambda i: call(xsl.simulate, RW, i.conditions),
    "xsl.score_lexicon": lambda i: call(xsl.score_lexicon, i.learned, {w: w for w in range(20)}),
    **{
        f"{name}, corpus": lambda i, model=model: call(xsl.run, model, i.corpus, n_sim=20)
        for name, model in models("xsl").items()
    },
    # Each of its trials changes the whole matrix, so it gets a tenth of the corpus.
    "xsl.Tilles, corpus": lambda i: call(
        xsl.run, xsl.Tilles(), xsl.Condition(*(side[: i.n(500)] for side in i.utterances))
    ),
}

TRIALS = {
    "category.Trials": lambda i: call(category.Trials.from_frame, i.frame, **COLUMNS),
    "category.Trials, a folder": lambda i: call(
        category.Trials.from_frame, i.folder_of("frame", "who"), **COLUMNS | {"learner": "file"}
    ),
    "category.Trials, cues": lambda i: call(category.Trials.from_frame, i.cue_frame, **CUED),
    "category.Trials, with_curves": lambda i: call(
        i.trials.with_curves, pd.DataFrame({"block": range(10), "e": 0.2}), "block", error="e"
    ),
    "category.slp_sustain": lambda i: call(category.slp_sustain, *i.slp),
    "category.run, regressors": lambda i: call(category.run, SUSTAIN, i.trials, regressors=True),
    "category.Run, curve": lambda i: call(i.category_run.curve, ["who", "block"]),
    "category.simulate": lambda i: call(category.simulate, SUSTAIN, i.trials, criterion=0.9),
    "category.exemplars": lambda i: call(category.exemplars, i.points),
    "category.design": lambda i: call(category.design, i.frame.iloc[:30, :6], i.n(100), 10),
    **{
        f"category.studies.{f}": lambda i, f=f: call(
            getattr(category.studies, f), n_learners=i.n(100)
        )
        for f in ("shepard", "inference", "free_sorting")
    },
    **{
        f"{name}, continuous": lambda i, model=model: call(category.run, model, i.points, n_sim=20)
        for name, model in models("category").items()
    },
    "conditioning.design": lambda i: call(
        conditioning.design, {g: ["!20A+/20BC-", "!10AB+/10C-", "#A/#B"] for g in "xyz"}, i.n(100)
    ),
    "conditioning.studies.base_rates": lambda i: call(conditioning.studies.base_rates, i.n(56)),
    "conditioning.run, probes": lambda i: call(conditioning.run, DELTA, i.cued, probes=list("ABC")),
    **{
        name: lambda i, model=model: call(conditioning.run, model, i.cued)
        for name, model in models("conditioning").items()
    },
}

FITTING = {
    "sweep, words": lambda i: call(cl.sweep, RW, i.conditions, BETAS, "likelihood"),
    "sweep, SUSTAIN": lambda i: call(cl.sweep, SUSTAIN, i.trials, BETAS, "likelihood"),
    "fit, words": lambda i: call(cl.fit, RW, i.conditions),
    "fit, SUSTAIN": lambda i: call(cl.fit, SUSTAIN, i.trials, "d"),
    "fit, conditioning": lambda i: call(cl.fit, DELTA, i.cued),
    "fit_each, words": lambda i: call(cl.fit_each, RW, i.conditions, by="condition"),
    "fit_each, SUSTAIN": lambda i: call(cl.fit_each, SUSTAIN, i.trials, "d"),
    "compare, words": lambda i: call(cl.compare, [RW, COUNTING], i.conditions),
    "compare, by trial": lambda i: call(cl.compare, RIVALS, i.cued, by="trial", cv=2),
    "compare_each": lambda i: call(cl.compare_each, RIVALS, i.cued),
    "model_frequencies": lambda i: call(cl.model_frequencies, i.evidence),
    **{
        f"intervals, {method}": lambda i, method=method: call(
            cl.intervals, cl.fit(RW, i.conditions), method, n=20
        )
        for method in ("profile", "bootstrap")
    },
    "recover": lambda i: call(cl.recover, RW, i.conditions[:5], n=i.n(20)),
    "recover_models": lambda i: call(cl.recover_models, [RW, COUNTING], i.conditions[:5], n=i.n(5)),
    "fit_hierarchical": lambda i: call(cl.fit_hierarchical, DELTA, i.cued, lapse=0),
    "Posterior, predict": lambda i: i.posterior.predict,
    "Posterior, loo": lambda i: i.posterior.loo,
    "Posterior, save": lambda i: call(i.posterior.save, i.file("posterior.nc")),
}

NDL = {
    "ndl.ortho_coding": lambda i: call(ndl.ortho_coding, i.tokens, 3),
    "ndl.text_to_events": lambda i: call(ndl.text_to_events, i.text),
    "ndl.write_events": lambda i: call(ndl.write_events, i.events, i.file("out.tab.gz")),
    "ndl.read_events": lambda i: call(ndl.read_events, i.event_file),
    "ndl.read_events, words": lambda i: call(
        ndl.read_events, pd.DataFrame({"Word": i.tokens}), words="Word"
    ),
    "ndl.bandsample": lambda i: call(ndl.bandsample, i.events, 100, cutoff=1),
    "ndl.filter_events": lambda i: call(ndl.filter_events, i.events, keep_outcomes=i.tokens[:100]),
    "ndl.learn": lambda i: call(ndl.learn, i.events),
    "ndl.learn, unequal betas": lambda i: call(ndl.learn, i.events, betas=(0.1, 0.05)),
    "ndl.trace": lambda i: call(ndl.trace, i.probe),
    "ndl.trace, measures": lambda i: call(
        ndl.trace, i.word_list, words="Word", participant="Who", weights=i.weights, measures=True
    ),
    "ndl.widrow_hoff": lambda i: call(ndl.widrow_hoff, i.events, outcome_vectors=i.vectors),
    "ndl.estimate_weights": lambda i: call(ndl.estimate_weights, i.events),
    "ndl.estimate_activations": lambda i: call(ndl.estimate_activations, i.probe, i.weights),
    "ndl.measures": lambda i: call(ndl.measures, i.probe, i.weights),
    "ndl.measures, words": lambda i: call(ndl.measures, i.word_list, i.weights, words="Word"),
    "ndl.strongest_cues": lambda i: call(ndl.strongest_cues, i.weights, i.tokens[0]),
    "ndl.Classifier": lambda i: call(classify, i.frame[COLUMNS["dimensions"]], i.frame["answer"]),
}

LDL = {
    "ldl.simulate_meanings": lambda i: call(ldl.simulate_meanings, i.paradigms, FEATURES),
    "ldl.read_vectors": lambda i: call(ldl.read_vectors, i.vector_file),
    "ldl.split": lambda i: call(ldl.split, i.paradigms, FEATURES, grams=2),
    "ldl.estimate": lambda i: call(ldl.estimate, i.paradigms, i.meanings),
    **{
        f"ldl.Lexicon, {method}": lambda i, method=method: getattr(i.lexicon, method)
        for method in ("comprehend", "produce", "measures")
    },
    "ldl.Lexicon, trace": lambda i: call(i.lexicon.trace, i.paradigms[:200], i.meanings[:200]),
    "ldl.Lexicon, supports": lambda i: call(i.lexicon.supports, i.paradigms[:8], i.meanings[:8]),
    "ldl.Lexicon, save": lambda i: call(i.lexicon.save, i.file("out.npz")),
    "ldl.load": lambda i: call(ldl.load, i.lexicon_file),
    "ldl.accuracy": lambda i: call(ldl.accuracy, i.lexicon.comprehend()),
}

PLOTS = {
    "plot.heatmap": lambda i: call(draw, "heatmap", i.weights),
    "plot.learning_curves": lambda i: call(draw, "learning_curves", i.category_run, by="who"),
    "plot.save": lambda i: call(draw, "learning_curves", i.category_run, path=i.file("out.pdf")),
    "plot.attention": lambda i: call(draw, "attention", i.category_run),
    "plot.clusters": lambda i: call(draw, "clusters", i.category_run),
    "plot.expectations": lambda i: call(
        draw, "expectations", conditioning.run(DELTA, i.cued, probes=list("ABC"))
    ),
    "plot.predicted_observed, words": lambda i: call(
        draw, "predicted_observed", xsl.run(RW, i.conditions)
    ),
    "plot.predicted_observed, trials": lambda i: call(draw, "predicted_observed", i.category_run),
    "plot.weight_history": lambda i: call(
        draw, "weight_history", xsl.run(RW, i.conditions[0], i.n(5), trajectory=True).fits[0]
    ),
    "plot.loss_surface": lambda i: call(draw, "loss_surface", i.grid, i.grid.z, "true", "estimate"),
    **{
        f"plot.{name}": lambda i, name=name: call(draw, name, i.posterior)
        for name in ("people", "effects", "predictive")
    },
    "plot.recovery": lambda i: call(draw, "recovery", i.grid.assign(parameter="C")),
    "plot.confusion": lambda i: call(draw, "confusion", pd.DataFrame(np.eye(i.n(3)))),
    "plot.comparison": lambda i: call(
        draw, "comparison", pd.DataFrame({"model": range(i.n(5)), "cv_loss": range(i.n(5))})
    ),
    "plot.model_frequencies": lambda i: call(
        draw, "model_frequencies", pd.DataFrame({"model": range(i.n(5)), "frequency": 1 / i.n(5)})
    ),
}

CALLS = FILES | WORDS | TRIALS | FITTING | NDL | LDL | PLOTS
