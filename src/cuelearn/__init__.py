"""Fast models of word, category and discriminative learning."""

import sys

import lazy_loader

__version__ = "0.2.0"

# The public names are listed in __init__.pyi and imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

if "rpycall" in sys.modules:  # the module by which reticulate calls R
    from cuelearn.io.reticulate import connect as _connect

    _connect()
