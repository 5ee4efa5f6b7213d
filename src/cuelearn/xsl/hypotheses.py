"""Guesses at a word's object, for the models that test hypotheses.

A guess is an object's code as a float, so that each lane can hold its own. Every lane uses the
same random numbers, whether it needs them or not.
"""

from typing import Any

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.jit import inline
from cuelearn.core.lanes import where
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


@inline
def as_matrix(M: Floats, guess: Floats, strength: Floats) -> Floats:
    """Fill M with each word's strength at its guess, and 0 in the rest of its row."""
    for w in range(M.shape[0]):
        for o in range(M.shape[1]):
            M[w, o] = where(guess[w] == o, strength[w], 0.0)
    return M
