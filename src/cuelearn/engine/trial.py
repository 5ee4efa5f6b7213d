"""One trial, as a model's `respond` and `update` see it."""

from dataclasses import dataclass
from typing import Any

from cuelearn.core.arrays import Bools, Floats, Ints
from cuelearn.core.lanes import cos_of_turns, log, maximum, minimum, n_lanes, sqrt, where, with_lane
from cuelearn.core.random import uniform


@dataclass(frozen=True)
class Trial:
    """The stimulus, the right answer and the random numbers of one trial.

    Attributes:
        x: The stimulus, with a value for each dimension. A continuous value is scaled by its
            range, a nominal one is a code from 0, and a missing one is NaN. For a conditioning
            model it has a value for each cue: 1 if it is present, and otherwise 0.
        category: The code of the right answer, from 0, or -1 if there is none.
        n_options: The number of answers that the learner chooses among.
        nominal: Whether each dimension, and after them the label, is nominal.
        features: `x`, and after it the code of the label.
        query: The feature that is asked for. It is the label, unless the model takes queries.
            With outcomes, it is the outcome that is asked about.
        shown: The features that some trial of the table shows, as a range.
        asked: The features that some trial asks for, as a range.
        taught: Those that some trial teaches: all, if any trial has no right answer.
        cues: For a conditioning model, the indices of the cues that are present. In lanes it lists
            those of other lanes too, so cue `i` must count only as much as `x[i]`.
        outcomes: For a conditioning model, 1 for each outcome that occurs, or for the right
            category, and 0 for the rest.
        has_outcomes: Whether the table has outcomes, and not one right category on each trial.
    """

    x: Floats
    category: Any
    n_options: Any
    nominal: Bools
    features: Floats
    query: Any
    shown: range
    asked: range
    taught: range
    cues: Ints
    outcomes: Floats
    has_outcomes: bool
    first_unit: Ints
    streams: Any

    def distance(self, value: Any, i: int) -> Any:
        """|value − x[i]|, which is 0 or 1 on a nominal dimension, and 0 if either is missing."""
        apart = abs(value - self.x[i])
        apart = where(apart > 0, apart, 0.0)
        return minimum(apart, 1.0) if self.nominal[i] else apart

    def units(self, i: int) -> range:
        """The units of feature `i`: one for each of its values, or just one if it is continuous."""
        return range(self.first_unit[i], self.first_unit[i + 1])

    def uniform(self) -> Any:
        """A random number in [0, 1), from a stream that the seed, learner, run and trial decide.

        All candidates see the same numbers, so a model must draw as many whatever its parameters
        and its state: never under an `if`, or in a loop over its rows.
        """
        drawn = self.n_options
        for k in range(n_lanes(drawn)):
            drawn = with_lane(drawn, k, uniform(self.streams[k:]))
        return drawn

    def normal(self) -> Any:
        """A random number from the standard normal distribution. It takes two of `uniform`."""
        radius = sqrt(maximum(-2 * log(1 - self.uniform()), 0.0))
        return radius * cos_of_turns(self.uniform())
