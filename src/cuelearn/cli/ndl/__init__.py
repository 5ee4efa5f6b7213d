"""`cuelearn ndl`."""

from typer import Typer

from cuelearn.cli.ndl import classify, events, learning, predicting
from cuelearn.cli.options import with_groups

app = Typer()
for name, command in {
    "events": events.from_text,
    "filter": events.filter_events,
    "learn": learning.learn,
    "weights": learning.weights,
    "widrow-hoff": learning.widrow_hoff,
    "activations": predicting.activations,
    "measures": predicting.measures,
    "trace": predicting.trace,
    "classify": classify.classify,
}.items():
    app.command(name)(with_groups(command))
