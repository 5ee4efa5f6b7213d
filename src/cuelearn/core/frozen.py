"""Values that cannot be edited, down to their arrays."""

from dataclasses import FrozenInstanceError
from typing import Any

import numpy as np


def freeze(value: Any) -> None:
    """Make an array read-only, or those in a named tuple such as a `Ragged`."""
    if isinstance(value, np.ndarray):
        value.flags.writeable = False
    elif hasattr(value, "_fields"):
        for part in value:
            freeze(part)


class Frozen:
    """A base for values that compute their attributes, and give them all to `_set`."""

    def _set(self, **attributes: Any) -> None:
        for value in attributes.values():
            freeze(value)
        vars(self).update(attributes)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._set(**state)  # a pickled or copied array can be written again

    def __setattr__(self, name: str, _: Any = None) -> None:
        way = "replace() makes a changed copy" if hasattr(self, "replace") else "make a new one"
        raise FrozenInstanceError(f"a {type(self).__name__} cannot change its {name}; {way}")

    __delattr__ = __setattr__
