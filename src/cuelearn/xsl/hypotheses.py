"""Guesses at a word's object, for the models that test hypotheses.

A guess is an object's code as a float, so that each lane can hold its own. Every lane uses the
same random numbers, whether it needs them or not.
"""

from typing import Any

from cuelearn.core.arrays import Ints
from cuelearn.core.jit import inline
from cuelearn.core.random import uniform


@inline
def draw(objects: Ints, rng: Any) -> Any:
    """One of the objects, at random."""
    return objects[int(uniform(rng) * len(objects))]


@inline
def is_among(guess: Any, objects: Ints) -> Any:
    found = False
    for i in range(len(objects)):
        found |= guess == objects[i]
    return found
