"""What a model needs to run in lanes, beyond the functions of Python, `math` and NumPy."""

from cuelearn.core.lanes import (
    any_lane,
    exp,
    largest,
    log,
    maximum,
    minimum,
    normal_cdf,
    sqrt,
    where,
    zeros,
)
from cuelearn.core.random import uniform

__all__ = [
    "any_lane",
    "exp",
    "largest",
    "log",
    "maximum",
    "minimum",
    "normal_cdf",
    "sqrt",
    "uniform",
    "where",
    "zeros",
]
