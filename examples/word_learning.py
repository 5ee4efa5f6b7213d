"""Rescorla-Wagner word learning in 53 conditions, against people's accuracy.

python examples/word_learning.py [FOLDER]

The conditions come from several laboratories, and were collected by George Kachergis and
colleagues for the R package XSLmodels.
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt

import cuelearn as cl
from cuelearn import xsl

folder = Path(sys.argv[1] if len(sys.argv) > 1 else "figures")
folder.mkdir(parents=True, exist_ok=True)

conditions = cl.datasets.load("xsl_datasets")
best = cl.fit(xsl.RescorlaWagner(outcomes="all"), conditions)
print(best)

items = xsl.run(best.model, conditions).to_frame()
means = items.groupby("condition")[["p_correct", "accuracy"]].mean()
figure, (left, right) = plt.subplots(1, 2, figsize=(9, 4.5), layout="constrained")
cl.plot.predicted_observed(items, ax=left).set_title(f"{len(items)} words")
cl.plot.predicted_observed(means, predicted="p_correct", ax=right).set_title(
    f"{len(means)} conditions"
)
for ax in (left, right):
    ax.set(xlabel="Rescorla-Wagner's P(correct)", ylabel="People's accuracy")
cl.plot.save(figure, folder / "word_learning.png")
