"""What conditioning models share with all that learn from a table of trials, under their names."""

from cuelearn.trials.exemplars import exemplars
from cuelearn.trials.running import Run, run, simulate
from cuelearn.trials.table import Trials

__all__ = ["Run", "Trials", "exemplars", "run", "simulate"]
