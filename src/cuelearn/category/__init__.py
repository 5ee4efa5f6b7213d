"""Category learning: tables of trials, the models that learn from them, and simulation."""

from cuelearn.core.discovery import task_names

__getattr__, __dir__, __all__ = task_names(__name__, __file__)
