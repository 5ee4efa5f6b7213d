"""Cross-situational word learning."""

from typing import Any

import lazy_loader

_listed, _, __all__ = lazy_loader.attach_stub(__name__, __file__)


def _models() -> dict[str, Any]:
    from cuelearn.core.discovery import find_models

    return find_models("cuelearn.xsl.models")


def __getattr__(name: str) -> Any:
    is_model = name not in __all__ and name[0].isupper() and name in _models()
    return _models()[name] if is_model else _listed(name)


def __dir__() -> list[str]:
    return sorted({*__all__, *_models()})
