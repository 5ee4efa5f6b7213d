"""Conditioning: models that learn which outcomes follow which cues, and designs for them."""

from cuelearn.core.discovery import task_names

__getattr__, __dir__, __all__ = task_names(__name__, __file__)
