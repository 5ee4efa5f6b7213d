"""Random numbers that depend on the seed alone, not on threads, chunks or workers."""

import secrets
from typing import Any

import numpy as np
from numba.extending import overload

from cuelearn.core.checks import check_count
from cuelearn.core.errors import InputError
from cuelearn.core.jit import inline

# SplitMix64 (Steele, Lea and Flood, 2014).
_STEP = np.uint64(0x9E3779B97F4A7C15)
_MIX_1 = np.uint64(0xBF58476D1CE4E5B9)
_MIX_2 = np.uint64(0x94D049BB133111EB)


def check_seed(seed: int | None) -> int:
    """Return the seed, or a fresh one for None."""
    return secrets.randbits(63) if seed is None else check_count("seed", seed, 0, 2**63 - 1)


def derive_seed(seed: int, *keys: int) -> int:
    """An independent seed for the part of a job that `keys` name."""
    return int(np.random.SeedSequence(seed, spawn_key=keys).generate_state(1, np.uint64)[0]) >> 1


def check_draws(allowed: bool) -> None:
    """Refuse a model that drew random numbers, but would be run only once."""
    if not allowed:
        raise InputError("a model that draws random numbers must set stochastic = True")


class _NoDraws:
    """The generator of a model that is run only once."""

    def __getattr__(self, name: str) -> Any:
        check_draws(allowed=False)


def generator(stochastic: bool, seed: int, unit: int, run: int) -> Any:
    """NumPy's random numbers for one run of one learner or condition, in a plain model."""
    return np.random.default_rng([seed, unit, run]) if stochastic else _NoDraws()


@inline
def _mix(z: Any) -> Any:
    z = (z ^ (z >> np.uint64(30))) * _MIX_1
    z = (z ^ (z >> np.uint64(27))) * _MIX_2
    return z ^ (z >> np.uint64(31))


@inline
def start_stream(rng: Any, seed: int, unit: int, run: int) -> None:
    """Set `rng`, an array of one uint64, to the stream of one run of one learner or condition."""
    key = _mix(_mix(np.uint64(seed) + _STEP) + np.uint64(unit))
    rng[0] = _mix(key + np.uint64(run) * _STEP)


def uniform(rng: Any) -> float:
    """The next random number in [0, 1), from the `rng` that a word model's `step` gets."""
    return _next(rng) if isinstance(rng, np.ndarray) else rng.random()


def _next(rng: Any) -> float:
    rng[0] += _STEP
    return np.int64(_mix(rng[0]) >> np.uint64(11)) * 2.0**-53


overload(uniform, strict=False, jit_options={"forceinline": True})(lambda rng: _next)
