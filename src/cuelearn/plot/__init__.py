"""Figures of models and their fits.

Each function draws on `ax`, or on a new figure if that is None, and returns the Matplotlib axes.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
