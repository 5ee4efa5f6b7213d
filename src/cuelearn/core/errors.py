"""The errors that a user can cause, and mend."""

DIVERGED = 1000.0
"""Weights have diverged if one ends above this many times the target and the starting weights."""

STABLE_GAIN = 2.0
"""An event overshoots, so that its error grows, if its cues' learning rates sum to more."""

OVERSHOT = 10.0
"""Weights have diverged too if such an event's activation ends above this many times that scale."""


class InputError(ValueError):
    """Bad input. The message names the file, row or parameter, and what was expected."""


class DivergenceError(ArithmeticError):
    """The weights grew without end. The message names the rate to lower."""


class ClusterError(RuntimeError):
    """The scheduler or its workers cannot do the work."""
