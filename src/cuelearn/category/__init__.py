"""Category learning: tables of trials, the models that learn from them, and simulation."""

from typing import Any

import lazy_loader

# The public names are listed in __init__.pyi and imported on first use.
_listed, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    """A listed name, or any model that a file in `models/` defines."""
    if name not in __all__ and name[:1].isupper():
        from cuelearn.core.discovery import find_models

        if model := find_models(f"{__name__}.models").get(name):
            return model
    return _listed(name)
