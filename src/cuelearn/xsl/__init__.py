"""Cross-situational word learning."""

from cuelearn.core.discovery import task_names

__getattr__, __dir__, __all__ = task_names(__name__, __file__)
