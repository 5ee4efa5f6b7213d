"""A model from its name and parameters on the command line."""

import dataclasses
import importlib
import inspect
import json
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from cuelearn.core.errors import InputError

MODEL_HELP = "A model's name, with any settings, as in NAME,C=0.9. Your own is MODULE:CLASS."
ModelName = Annotated[str, Option(help=MODEL_HELP)]
Params = Annotated[
    list[str] | None,
    Option("--param", "-p", metavar="NAME=VALUE", help="Set a parameter or option. Repeatable."),
]


def plain_name(name: str) -> str:
    return re.sub("[-_]", "", name).lower()


def make_model(task: str, spec: str, params: Sequence[str] | None = None) -> Any:
    """The model that `NAME,KEY=VALUE,...` and further `KEY=VALUE`s describe."""
    model, values = _parse(task, spec, params)
    return model(**values)


def usual_free(task: str, spec: str, data: Any, params: Sequence[str] | None = None) -> list[str]:
    """The model's usual free parameters, less those that the user has set.

    One with no value of its own, such as `phi`, must be set to be used at all, so it stays free.
    """
    from cuelearn.core.data import RATING_RULE

    kind, values = _parse(task, spec, params)
    model, defaults = kind(**values), {f.name: f.default for f in dataclasses.fields(kind)}
    held = [name for name in values if isinstance(defaults[name], int | float)]
    held += [name for name in values if name in RATING_RULE]
    return [name for name in model.usual_free(data) if name.partition("[")[0] not in held]


def _parse(task: str, spec: str, params: Sequence[str] | None) -> tuple[Any, dict[str, Any]]:
    name, *settings = (part for text in (spec, *(params or ())) for part in _split(text))
    model = _find(task, name)
    fields = {field.name: field for field in dataclasses.fields(model)}
    values = {}
    for setting in settings:
        key, equals, text = setting.partition("=")
        key = next((k for k in (key, f"{key}_") if k in fields), key)  # lambda is lambda_
        if not equals or key not in fields:
            raise InputError(
                f"{setting!r} must be NAME=VALUE, where {model.__name__} has {', '.join(fields)}"
            )
        values[key] = _value(text)
    for key, field in fields.items():
        if key not in values and field.default is field.default_factory:  # both are MISSING
            raise InputError(f"{model.__name__} needs a value for {key}, as in -p {key}=1")
    return model, values


def _split(text: str) -> list[str]:
    return re.split(r",\s*(?=\w+=)", text)


def _find(task: str, name: str) -> Any:
    from cuelearn.core.discovery import find_models
    from cuelearn.core.model import Model

    module, colon, attribute = name.partition(":")
    if colon:
        sys.path.append(str(Path.cwd()))
        try:
            model = getattr(importlib.import_module(module.removesuffix(".py")), attribute)
        except (ImportError, AttributeError, TypeError, ValueError) as error:
            raise InputError(f"cannot import the model {name}: {error}") from None
        if not (isinstance(model, type) and issubclass(model, Model)):
            raise InputError(f"{name} is not a model's class")
        if inspect.isabstract(model):
            raise InputError(f"{name} has no method {min(model.__abstractmethods__)}")
        return model
    models: dict[str, Any] = {}
    for folder in dict.fromkeys([task] if task == "xsl" else [task, "category", "conditioning"]):
        models |= find_models(f"cuelearn.{folder}.models")  # those two take the same trials
        for known, model in models.items():
            if plain_name(known) == plain_name(name):
                return model
    known = ", ".join(re.sub("(?<=.)(?=[A-Z])", "-", known).lower() for known in models)
    raise InputError(f"there is no model {name!r}; there are {known}")


def _value(text: str) -> Any:
    """A number, numbers joined by commas, true, false, none or JSON. Anything else is text."""
    words = {"true": True, "false": False, "none": None}
    if text.lower() in words:
        return words[text.lower()]
    try:
        if text[:1] in ("[", "{"):
            return json.loads(text)
        numbers = [float(part) for part in text.split(",")]
    except ValueError:
        return text
    return numbers if len(numbers) > 1 else numbers[0]
