"""Finding the modules of a folder, so that adding a command, a route or a language takes one file."""

import importlib
import pkgutil
from types import ModuleType


def modules(package: str) -> dict[str, ModuleType]:
    """Import every public module of a package, by its short name."""
    names = sorted(found.name for found in pkgutil.iter_modules(importlib.import_module(package).__path__))
    return {name: importlib.import_module(f"{package}.{name}") for name in names if not name.startswith("_")}
