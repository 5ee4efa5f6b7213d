"""Files: tables, R data, stored weights and public data sets."""

import lazy_loader

# `cuelearn.datasets` is looked up as an attribute of this package.
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submodules=["datasets"])
