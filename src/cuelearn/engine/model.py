"""What the engine asks of any model that learns trial by trial."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from cuelearn.core.arrays import Floats
from cuelearn.core.errors import DivergenceError
from cuelearn.core.model import Model


@dataclass(frozen=True)
class TrialModel(Model):
    """The base of word and category models.

    Attributes:
        compiled: False runs the model's methods as plain Python. True compiles them with Numba.
            `"lanes"` also runs eight learners or candidates at once, so the methods must use
            `cuelearn.lanes.where`, and not `if`, on anything that can differ between them.
        rate_name: What a message tells the user to lower when the model diverges.
    """

    compiled: ClassVar[bool | Literal["lanes"]] = False
    rate_name: ClassVar[str] = "the learning rate"
    _unset: ClassVar[Any] = math.nan  # what a field that is None reads as in plain Python

    @property
    def is_driven(self) -> bool:
        """Whether the engine's results are the predictions, which no subclass has changed."""
        theirs = [c for c in type(self).__mro__ if not c.__module__.startswith("cuelearn.")]
        return not any({"predict", "answer"} & vars(c).keys() for c in theirs)

    def check_finite(self, values: Floats, where: str = "") -> None:
        """Refuse results that diverged."""
        if not np.isfinite(values).all():
            raise DivergenceError(f"the weights of {self} diverged{where}; lower {self.rate_name}")
