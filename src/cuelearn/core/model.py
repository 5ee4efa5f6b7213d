"""The model protocol: named parameters, and predictions for a table of candidates."""

import dataclasses
import functools
import hashlib
import inspect
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from cuelearn.core.arrays import Bools, Floats, Ints
from cuelearn.core.checks import check_number, check_option
from cuelearn.core.data import Data, Target
from cuelearn.core.errors import InputError
from cuelearn.core.labels import Ragged

Candidates = Mapping[str, Floats]
"""A C-ordered array for each parameter that is not None, with a row for each candidate."""


def count_candidates(table: Candidates) -> int:
    """The rows of a table of candidates. With no parameters, there is one."""
    return max(map(len, table.values()), default=1)


class Parameter(NamedTuple):
    """A parameter's valid range, and its usual bounds in a fit (None: usually fixed)."""

    low: float
    high: float
    above: bool
    fit: tuple[float, float] | None
    vector: bool
    shares: bool = False
    per: str | int | None = None
    direction: bool = False

    def check(self, name: str, value: Any) -> float:
        return check_number(name, value, self.low, self.high, above=self.above)

    def check_column(self, name: str, column: Any) -> Floats:
        """A column of a table, with a value of this parameter in each row."""
        if len(column) and column.dtype.kind not in "fiu":
            raise InputError(f"the column {name} must be numbers, not {column.dtype}")
        values = column.to_numpy(float, na_value=np.nan)
        for i in (values.argmin(), values.argmax()) if len(values) else ():  # both find a NaN
            self.check(f"{name} in row {column.index[i]}", values[i].item())
        return values


LAPSE = Parameter(0, 1, above=False, fit=(0, 1), vector=False)
"""The share of responses that are guesses. It belongs to a person, and to no model."""

FLOOR = 1e-10
"""The smallest probability in a likelihood, which keeps it finite where there are no lapses."""

Scorer = Callable[[Candidates, Floats, Ints], Floats]
"""From candidates, their lapse rates and the part of the data that each is for, each one's log L.

The candidates of one part run fastest side by side, in eights.
"""


def with_lapses(p: Floats, lapse: Any, chance: Any) -> Floats:
    """A model's probabilities, when a share `lapse` of the responses are guesses."""
    return (1 - lapse) * p + lapse * chance


def parameter(
    low: float = 0.0,
    high: float = math.inf,
    *,
    above: bool = False,
    fit: tuple[float, float] | None = None,
    default: Any = dataclasses.MISSING,
    vector: bool = False,
    shares: bool = False,
    per: str | int | None = None,
    direction: bool = False,
) -> Any:
    """Declare a numeric field of a model, which is checked when the model is made.

    Args:
        low: The smallest valid value. Give `-math.inf` to allow negative values.
        high: The largest valid value.
        above: If true, `low` itself is not valid, as for a number that the model divides by.
        fit: The usual bounds `(low, high)` of a search, which lie within the valid range. A fit
            frees the parameters that have them, unless it is told which to free.
        default: The value if none is given. Without one, the parameter is required. A default of
            None makes it optional, and a fit then leaves it off unless it is set or named.
        vector: If true, the value may also be a sequence or a mapping of numbers, such as one for
            each dimension. Fits name its entries `name[key]`.
        shares: If true, it is a vector of which only the ratios matter, because the model divides
            it by its sum. A fit then counts k − 1 parameters for its k entries, takes their bounds
            as shares of 1, and reports values that sum to 1.
        per: `"dimension"`, `"category"` or `"cue"` makes it a vector with an entry for each of
            those in the trials, and a whole number one of that length.
        direction: If true, only its direction matters, because the model gets it scaled to length
            1. A fit that frees all k entries counts k − 1 parameters, and reports them at that
            length. So one number alone is a sign, of which a fit tries both and counts none.

    Examples:
        >>> from dataclasses import dataclass
        >>> import cuelearn as cl
        >>> @dataclass(frozen=True)
        ... class Leaky(cl.xsl.Cooccurrence):
        ...     leak: float = cl.parameter(0, 1, fit=(0, 0.5), default=0.1)
        >>> Leaky().params["leak"], Leaky().parameter("leak").fit
        (0.1, (0, 0.5))
    """
    spec = Parameter(low, high, above, fit, vector or shares or bool(per), shares, per, direction)
    return dataclasses.field(default=default, metadata={"parameter": spec})


def option(*choices: Any) -> Any:
    """Declare a field of a model that chooses between variants. Fits never change it.

    Args:
        *choices: The valid values, such as names or `False, True`. The first is the default, and
            a model that is given any other value raises `InputError`.

    Examples:
        >>> from dataclasses import dataclass
        >>> import cuelearn as cl
        >>> @dataclass(frozen=True)
        ... class Forgetful(cl.xsl.Cooccurrence):
        ...     forgets: str = cl.option("words", "objects")
        >>> Forgetful().forgets, Forgetful(forgets="objects").forgets
        ('words', 'objects')
    """
    return dataclasses.field(default=choices[0], metadata={"choices": choices})


class Entries(Mapping[Any, float]):
    """The value of a vector parameter that was given as a mapping. Unlike a dict, it is frozen."""

    def __init__(self, entries: Mapping[Any, float]) -> None:
        self._entries = dict(entries)

    def __getitem__(self, key: Any) -> float:
        return self._entries[key]

    def __iter__(self) -> Any:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __hash__(self) -> int:
        return hash(frozenset(self._entries.items()))

    def __repr__(self) -> str:
        return repr(self._entries)


@dataclasses.dataclass(frozen=True)
class Model(ABC):
    """The base of every model: a frozen value that holds parameters and no state.

    A model checks its parameters when it is made, and running or fitting it never changes it. So
    one model can serve many calls, and two with the same values are equal. To write your own,
    subclass the base of its task, such as `xsl.WordModel` or `category.CategoryModel`, and declare
    its fields with `parameter` and `option`.

    Examples:
        >>> import cuelearn as cl
        >>> model = cl.category.Gcm(sensitivity=2, weights=[3, 1])
        >>> model.params
        {'sensitivity': 2.0, 'weights[0]': 3.0, 'weights[1]': 1.0, 'gamma': 1.0}
        >>> model.replace({"weights[1]": 2}).weights, model.weights
        ((3.0, 2.0), (3.0, 1.0))
    """

    def __init_subclass__(cls) -> None:
        """Let a subclass give an inherited parameter or option another default, as in `d = 5`."""
        for name, field in getattr(cls, "__dataclass_fields__", {}).items():
            if field.metadata and not isinstance(vars(cls).get(name, field), dataclasses.Field):
                setattr(
                    cls, name, dataclasses.field(default=vars(cls)[name], metadata=field.metadata)
                )
                cls.__annotations__ = {name: field.type, **inspect.get_annotations(cls)}

    def __post_init__(self) -> None:
        if any(isinstance(value, dataclasses.Field) for value in vars(type(self)).values()):
            raise InputError(f"write @dataclass(frozen=True) above the class {type(self).__name__}")
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if "choices" in field.metadata:
                choices = field.metadata["choices"]
                value = choices[choices.index(check_option(field.name, value, choices))]
            elif "parameter" in field.metadata and not (value is None and field.default is None):
                value = _checked(field.name, field.metadata["parameter"], value)
            object.__setattr__(self, field.name, value)
        for name, spec in self.parameters().items():
            if (spec.shares or spec.direction) and set(self._flat(name).values()) == {0}:
                other = "above" if spec.shares else "other than"
                raise InputError(f"{name} must have an entry {other} 0")

    @property
    def stochastic(self) -> bool:
        """Whether predictions depend on the seed."""
        return False

    @classmethod
    @functools.cache
    def parameters(cls) -> dict[str, Parameter]:
        """The numeric fields, in order."""
        fields = sorted(dataclasses.fields(cls), key=lambda field: bool(field.kw_only))
        return {f.name: f.metadata["parameter"] for f in fields if "parameter" in f.metadata}

    @property
    def params(self) -> dict[str, float]:
        """The value of every parameter that is set, by name. A vector's entries are `name[key]`."""
        return {key: value for name in self.parameters() for key, value in self._flat(name).items()}

    def parameter(self, name: str) -> Parameter:
        """The range and bounds of a parameter or of a vector's entry."""
        unset = [n for n, p in self.parameters().items() if not p.vector and not self._flat(n)]
        valid = [*self.params, *unset]
        if name not in valid:
            raise InputError(
                f"{type(self).__name__} has no parameter {name!r}; it has {', '.join(valid)}"
            )
        return self.parameters()[name.partition("[")[0]]

    def usual_free(self, data: Any) -> list[str]:
        """What a fit frees unless it is told: the parameters that are set and have usual bounds."""
        return [name for name in self.params if self.parameter(name).fit]

    def usual_options(self, data: Any, of_means: bool) -> dict[str, Any]:
        """The model's own defaults for the `lapse`, `n_sim` and `tol` of a fit, to means or not."""
        return {}

    def with_entries(self, names: Iterable[str], data: Any) -> Self:
        """The same model, in which the vectors among `names` have the entries that `data` asks."""
        return self

    def replace(self, params: Mapping[str, float]) -> Self:
        """Return a copy with other values, which are given by their names in `params`."""
        changes: dict[str, Any] = {}
        for key in params:
            self.parameter(key)
            name = key.partition("[")[0]
            old = getattr(self, name)
            if key == name:
                changes[name] = params[key]
            else:
                new = [params.get(entry, value) for entry, value in self._flat(name).items()]
                changes[name] = (
                    dict(zip(old, new, strict=True)) if isinstance(old, Entries) else new
                )
        return dataclasses.replace(self, **changes)

    def candidates(self, varied: Mapping[str, Floats] | None = None) -> Candidates:
        """A table of candidates: the columns in `varied`, and this model's values for the rest."""
        varied = varied or {}
        n = count_candidates(varied)
        table = {}
        for name in self.parameters():
            if isinstance(value := getattr(self, name), float):
                table[name] = np.empty(n)
                table[name][:] = varied.get(name, value)
            elif flat := self._flat(name):
                table[name] = np.empty((n, len(flat)))
                for i, (key, value) in enumerate(flat.items()):
                    table[name][:, i] = varied.get(key, value)
        return table

    def unused(self, data: Any) -> Collection[str]:
        """The parameters that have no part in predicting such data, and so are never fitted."""
        return ()

    def _flat(self, name: str) -> dict[str, float]:
        value = getattr(self, name)
        if value is None or isinstance(value, float):
            return {} if value is None else {name: value}
        entries = value.items() if isinstance(value, Entries) else enumerate(value)
        return {f"{name}[{key}]": entry for key, entry in entries}

    @abstractmethod
    def prepare(self, data: Any, **options: Any) -> Data:
        """Check and code a user's data. Data that is already prepared is returned as it is."""

    @abstractmethod
    def predict(
        self, data: Any, candidates: Candidates, target: Target, n_sim: int, seed: int
    ) -> Floats:
        """The probability of `target`, as candidates × runs × items, from prepared data.

        There is one run, or `n_sim` of a stochastic model whose runs must be scored apart. Every
        candidate sees the same random numbers. One that diverges gets NaN.
        """

    def follow(
        self, data: Any, candidates: Candidates, lapse: Floats, scored: Bools, n_sim: int, seed: int
    ) -> Floats | None:
        """Each response's probability given the person's earlier `scored` ones, as one run.

        The likelihood is that of the runs of `predict`, but is estimated more exactly. It is None
        where the model has no such way. The result has no lapses, but its weights allow for them.
        """
        return None

    def scorer(self, data: Any, scored: Bools, parts: Ragged) -> Scorer | None:
        """A way to score any candidate on any part's `scored` responses, if the model has one.

        Row i of `parts` lists that part's people, as `Choices` numbers them. It gives what
        `predict` would, but one call serves parts whose candidates differ.
        """
        return None

    @abstractmethod
    def simulate(self, data: Any, seed: int, lapse: float = 0.0) -> Data:
        """Prepared data in which this model gave the responses, a share `lapse` by guessing."""


def _checked(name: str, spec: Parameter, value: Any) -> Any:
    if not spec.vector or isinstance(value, str) or not isinstance(value, Iterable):
        return spec.check(name, value)
    named = hasattr(value, "items")
    given = value.items() if named else enumerate(value)  # type: ignore[attr-defined]
    entries = {key: spec.check(f"{name}[{key}]", entry) for key, entry in given}
    if not entries:
        raise InputError(f"{name} must hold at least one number")
    return Entries(entries) if named else tuple(entries.values())


def fingerprint(*parts: Any) -> bytes:
    """A hash of arrays, tuples of them and plain values that is equal in every process."""
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray) and part.dtype != object:
            digest.update(f"{part.dtype}{part.shape}".encode() + part.tobytes())
        elif isinstance(part, tuple | list | np.ndarray):
            digest.update(fingerprint(*part))
        else:
            digest.update(f"{part!r},".encode())
    return digest.digest()
