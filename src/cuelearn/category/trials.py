"""The table of trials, under the names by which users of category models know it."""

from cuelearn.trials.designs import design
from cuelearn.trials.table import Trials

__all__ = ["Trials", "design"]
