"""Data, models, explanations and statistics, in plain Python.

The apps import this package as `ml`, and plug-ins and other programs as `secondguess.ml`. Imports
within it are relative, so it loads under either name. A process must hold only one copy of it, or
a model from one copy would not be a `Classifier` to the other. So the name that is imported second
becomes an alias of the first.
"""

import sys
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType

_PUBLIC_NAME = "secondguess.ml"


class _PackageAlias(MetaPathFinder, Loader):
    """An import hook that answers `alias` and its submodules with the modules of `package`."""

    def __init__(self, alias: str, package: str) -> None:
        self._alias, self._package = alias, package

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        is_aliased = name == self._alias or name.startswith(f"{self._alias}.")
        return ModuleSpec(name, self) if is_aliased and find_spec(self._real_name(name)) else None

    def exec_module(self, module: ModuleType) -> None:
        # An import returns whatever is in sys.modules afterwards, not the empty module it made.
        sys.modules[module.__name__] = import_module(self._real_name(module.__name__))

    def _real_name(self, name: str) -> str:
        return self._package + name.removeprefix(self._alias)


# Imported only by its public name, the package leaves `ml` alone: that may be the program's own.
if __name__ == "ml":
    if _PUBLIC_NAME in sys.modules:
        sys.modules["ml"] = sys.modules[_PUBLIC_NAME]
        sys.meta_path.insert(0, _PackageAlias("ml", _PUBLIC_NAME))
    else:
        sys.meta_path.insert(0, _PackageAlias(_PUBLIC_NAME, "ml"))
