"""What category models share with all that learn from a table of trials, under their names."""

from cuelearn.engine.trial import Trial
from cuelearn.trials.designs import design
from cuelearn.trials.exemplars import exemplars
from cuelearn.trials.final import FinalState
from cuelearn.trials.model import CategoryModel
from cuelearn.trials.plain import Learner
from cuelearn.trials.running import Run, run, simulate
from cuelearn.trials.table import Trials

__all__ = [
    "CategoryModel",
    "FinalState",
    "Learner",
    "Run",
    "Trial",
    "Trials",
    "design",
    "exemplars",
    "run",
    "simulate",
]
