"""Runs a loop over a model's methods: as plain Python, compiled, or in lanes.

A loop takes the model as its first argument, and calls `bind` to get the `self` of one candidate.
Compiled, that argument is a named tuple of the model's options, whose class knows the model's code.
"""

import collections
import copy
import dataclasses
import dis
import functools
import itertools
import linecache
import math
import operator
import re
import types
from pathlib import Path
from typing import Any

import numpy as np
from numba.extending import overload

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.errors import InputError
from cuelearn.core.jit import kernel
from cuelearn.core.lanes import WIDTH
from cuelearn.core.model import fingerprint
from cuelearn.core.numba_internals import (
    Choice,
    NumbaError,
    UnsupportedBytecodeError,
    define_record,
    place_of,
    record,
)
from cuelearn.engine.adopting import Code, is_ours
from cuelearn.engine.model import TrialModel
from cuelearn.engine.state import State, views
from cuelearn.engine.trial import Trial

_ENTRIES = ("start", "respond", "update", "diverged", "step", "strengths", "diverged_on")
_CAUSES = (
    r"(?:>>> |Unknown attr|Untyped global|Cannot (?:unify|resolve)|NRT|Use of uns|Only accept"
    r"|The use of|\w+ cannot be repl).*"
)
_HINTS = {
    r"<class 'bool'>": "lanes cannot branch, so use where(condition, a, b) and & | ~ in place of "
    "if, and, or; or set compiled = True",
    r"'super'|SUPER": "in place of super().step(...), name the class, as in Base.step(self, ...)",
    r"NRT|Only accept returning": "no array can be made during a trial; keep it in the state",
    r"Unknown attr|resolve setattr": "it must be a field, a variable of the state or a method",
    r"etitem\(\dD . of [^,]*, .*float64": "an index must be whole, as in a[int(j + 1), k]",
    r"\dD [ACF] of|array\(": "write it as a loop over single numbers, or set compiled = False",
}
_known: dict[type, tuple[Code, Any]] = {}


def bind(model: Any, values: Floats, places: Ints, options: Any) -> Any:
    """The model with the parameters that lie in `values`. `options` is the model again."""
    bound = copy.copy(model)
    unset = {name: model._unset for name, value in vars(model).items() if value is None}
    if model._unset is not None:  # so that ~ is "not", as it is when compiled
        unset |= {name: np.bool_(v) for name, v in vars(model).items() if isinstance(v, bool)}
    arrays = views(_parameter_axes(type(model)), values, places)
    vars(bound).update(unset, **{n: a[()] for n, a in arrays.items() if a.ndim or a == a})
    return bound


def new_state(model: Any, memory: Floats, places: Ints, others: Any) -> Any:
    """The model's state, in `memory`. `others` are the last arguments of `State`."""
    return model.State(views(_state_axes(model.State), memory, places), *others)


def new_trial(model: Any, memory: Floats, places: Ints, fields: Any) -> Trial:
    """A trial with these fields. Numbers are NumPy's, so that ~ negates their comparisons."""
    own: Any = [np.array(f)[()] if isinstance(f, int | float) else f for f in fields]
    return Trial(*own)


define_record(bind, lambda options: options.records[0])
define_record(new_state, lambda options: options.records[1])
define_record(new_trial, lambda options: options.records[2])


def width(model: TrialModel) -> int:
    """How many jobs the model can run at once."""
    return WIDTH if model.compiled == "lanes" else 1


def call(loop: Any, model: TrialModel, *arguments: Any, allocates: bool = False) -> None:
    """Run `loop(model, *arguments)`, compiled if the model is."""
    if hasattr(model, "State"):
        _check_respond(type(model))
    if not model.compiled:
        with np.errstate(all="ignore"):  # a plain model that diverges gives NaN, as others do
            return loop(model, *arguments)
    options, name = _options_class(type(model)), type(model).__name__
    values = options(*(_option(model, field, options) for field in options._fields))
    try:
        _kernel(loop, options, allocates)(values, *arguments)
    except IndexError:
        raise InputError(
            f"{name} used an index that is out of bounds; check the order of its indices, or set "
            "compiled = False to see the line"
        ) from None
    except (NumbaError, UnsupportedBytecodeError) as error:
        raise InputError(_explain(name, str(error), options.code.files)) from None


@functools.cache
def _check_respond(model: Any) -> None:
    """Refuse `evidence = ...` and `return ...`, which would leave the evidence at chance."""
    code = model.respond.__code__
    for earlier, step in itertools.pairwise(dis.get_instructions(code)):
        stored = step.argrepr.split(",")[0] if step.opname.startswith("STORE_FAST") else None
        assigns = stored in code.co_varnames[3 : code.co_argcount]
        returns = step.opname == "RETURN_VALUE" and earlier.argrepr != "None"
        if returns or (assigns and not earlier.argrepr.endswith("=")):
            raise InputError(
                f"{model.__name__}.respond must fill in the evidence, as in evidence[k] = ... or "
                "evidence[:] = ..., and neither replace it nor return anything"
            )


def _parameter_axes(model: Any) -> dict[str, int]:
    return {name: int(parameter.vector) for name, parameter in model.parameters().items()}


def _state_axes(state: type[State]) -> dict[str, int]:
    return {name: len(variable.axes) for name, variable in state.variables().items()}


def _option(model: Any, name: str, options: Any) -> Any:
    """A field as kernels take it. One that may be None is a float, so that one kernel serves."""
    value = getattr(model, name)
    if choices := options.records[0].others[name]:
        return choices.index(value)
    if value is None or (getattr(type(model), name, 0) is None and isinstance(value, int)):
        return math.nan if value is None else float(value)
    return value


def _options_class(model: Any) -> Any:
    """The class of a model's options, which is named after a hash of all that gets compiled."""
    if model not in _known or not _known[model][0].is_current():
        _known[model] = _gather(model)
    return _known[model][1]


def _gather(model: Any) -> tuple[Code, Any]:
    code, state = Code(), getattr(model, "State", State)
    methods = code.methods([model, state, Trial], _ENTRIES)
    fields, others = {field.name: field for field in dataclasses.fields(model)}, {}
    for name in code.names:
        if name in state.variables() and name in fields and not code.reads_own(name):
            continue  # as ALCOVE's h, which is a field too, but of another type for each value
        constant = isinstance(getattr(model, name, None), int | float | str | tuple)
        if (name in fields or constant) and name not in model.parameters() and name[0] != "_":
            choices = fields[name].metadata.get("choices", ()) if name in fields else ()
            others[name] = choices if all(isinstance(c, str) for c in choices) else ()
    for name in code.asked_if_none & fields.keys():
        raise InputError(
            f"compiled, {model.__name__}'s {name} is NaN in place of None; test it with np.isnan"
        )
    if "random" in code.names:
        raise InputError(
            f"{model.__name__} draws numbers that no seed decides; set stochastic = True, and use "
            "trial.uniform(), or in a word model cuelearn.lanes.uniform(rng)"
        )
    growing = [n for n, v in state.variables().items() if v.axes[:1] == (state.rows,)]
    contents = [
        (_parameter_axes(model), [], others, True),
        (_state_axes(state), growing, dict.fromkeys(["_memory", "_in_use"]), False),
        ({}, [], dict.fromkeys(Trial.__dataclass_fields__), True),
    ]
    code.digest.update(fingerprint(contents, is_ours(model), [list(m) for m in methods]))
    name = f"{model.__name__}_{code.digest.hexdigest()[:16]}"
    if name not in globals():  # the cache stores the class by its name, and finds it here
        make: Any = collections.namedtuple
        options = make(name, others)
        options.code, options.records = code, []
        for i, (own, content) in enumerate(zip(methods, contents, strict=True)):
            # What the engine lends to a user's model is checked, as its own code is.
            checked = {n: not is_ours(model if i else f) for n, f in own.items()}
            options.records.append(record(f"{name}_{i}", own, checked, *content))
        globals()[name] = options
    return code, globals()[name]


@functools.cache
def _kernel(loop: Any, options: Any, allocates: bool) -> Any:
    """The loop under a name of its own, so that each model has its own files in the cache."""
    function = types.FunctionType(loop.__code__, loop.__globals__)
    function.__qualname__ = options.__name__
    return kernel(allocates=allocates, cache=options.code.can_be_cached)(function)


def _explain(name: str, report: str, files: set[str]) -> str:
    """Cut Numba's report, in which the innermost cause comes first, to the user's own line."""
    before, line = report, ""
    own = {Path(file).name: file for file in files}
    for place in re.finditer(r'File "(.*?)", line (\d+)|During: .* at (.*) \((\d+)\)', report):
        file, number = filter(None, place.groups())
        if file := own.get(Path(file).name):
            text = linecache.getline(file, int(number)).strip()
            line = f" at {Path(file).name}, line {number}" + f" ({text})" * bool(text)
            before = report[: place.start()]
            break
    causes = [c for c in re.findall(_CAUSES, before) if ">>> implementation(" not in c]
    cause = (causes or before.strip().splitlines())[-1]
    cause = re.sub(r"\w+_[0-9a-f]{16}_\d.*", name, cause).replace(">>> ", "there is no ")
    hint = next((h for sign, h in _HINTS.items() if re.search(sign, before)), None)
    return f"{name} cannot be compiled{line}: {cause[:150]}; {hint or 'or set compiled = False'}"


def _compare(a: Any, b: Any, equal: bool) -> Any:
    """Compile the comparison of an option with text, which for a literal is one of integers."""
    if isinstance(b, Choice) and not isinstance(a, Choice):
        return lambda a, b: (b == a) == equal
    if not isinstance(a, Choice):
        return None
    choices, text = a.choices, getattr(b, "literal_value", None)
    if text is None:
        return lambda a, b: (choices[place_of(a)] == b) == equal
    place = choices.index(text) if text in choices else -1
    return lambda a, b: (place_of(a) == place) == equal


for _operator, _equal in ((operator.eq, True), (operator.ne, False)):
    overload(_operator, prefer_literal=True, jit_options={"forceinline": True})(
        (lambda equal: lambda a, b: _compare(a, b, equal))(_equal)
    )
