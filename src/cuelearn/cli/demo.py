"""`cuelearn demo`: three models, on designs that are made here."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import cuelearn as cl


def demo(
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="DIR", help="Save a figure of each here.")
    ] = None,
) -> None:
    """Run three of the models on small designs. It needs no file and no network.

    \b
    Example:
      cuelearn demo -o figures
    """
    parts = {"words": _words, "categories": _categories, "lexicon": _lexicon}
    if output is not None:
        output.mkdir(parents=True, exist_ok=True)
        for name in parts:
            cl.plot.check_figure_path(output / f"{name}.png")
    for name, part in parts.items():
        title, table, draw = part()
        print(f"{title}\n\n{table.to_string(float_format='{:.3f}'.format)}\n", flush=True)
        if output is not None:
            cl.plot.save(draw(), output / f"{name}.png")
    if output is not None:
        print(f"The figures are in {output}")


def _words() -> tuple[str, Any, Any]:
    import numpy as np

    rng, conditions = np.random.default_rng(0), []
    for size in (2, 3, 4):
        trials = np.concatenate([rng.permutation(12) + 1 for _ in range(6)]).reshape(-1, size)
        conditions.append(cl.xsl.Condition(trials, trials, label=f"{size} words a trial"))
    run = cl.xsl.run(cl.xsl.RescorlaWagner(outcomes="all"), conditions)
    table = run.to_frame().groupby("condition")["p_correct"].mean().rename_axis(None)
    return (
        "Word learning (Rescorla-Wagner): 12 words, each heard 6 times among other words",
        table.to_frame("P(correct)"),
        lambda: cl.plot.heatmap(run.fits[-1].matrix),
    )


def _categories() -> tuple[str, Any, Any]:
    run = cl.category.run(cl.category.Sustain(), cl.category.studies.shepard())
    table = run.curve("type").set_index("type")[["error"]]
    final = run.trials.groupby(["type", "learner"])["n_clusters"].max()
    table["clusters"] = final.groupby("type").mean()
    return (
        "Category learning (SUSTAIN): Shepard's six problems, 100 learners each",
        table,
        lambda: cl.plot.learning_curves(run.curve(["type", "block"]), by="type"),
    )


def _lexicon() -> tuple[str, Any, Any]:
    import pandas as pd

    nouns = {"hand": 90, "land": 60, "band": 40, "sand": 25, "hat": 30, "lens": 8, "bus": 35}
    rows = [(noun, f"{noun}_SINGULAR", n) for noun, n in nouns.items()]
    for noun, n in nouns.items():
        rows.append((noun + ("es" if noun[-1] == "s" else "s"), f"{noun}_PLURAL", n // 2))
    events = pd.DataFrame(rows, columns=["Word", "Outcomes", "Frequency"])
    events["Cues"] = cl.ndl.ortho_coding(events["Word"], grams=2)
    weights = cl.ndl.estimate_weights(events)
    words = ["hand", "hands", "lens", "lenses", "bands", "lats"]  # the last is new
    probe = pd.DataFrame({"Cues": cl.ndl.ortho_coding(words, grams=2)})
    found = cl.ndl.estimate_activations(probe, weights).activation_matrix
    table = found.to_pandas().set_axis(words)[["hand", "lens", "band", "SINGULAR", "PLURAL"]]
    return (
        "Discriminative learning: meanings activated by the letter pairs of English nouns",
        table.round(3).rename_axis(columns=None) + 0.0,  # adding 0 turns -0 into 0
        lambda: cl.plot.heatmap(weights),
    )
