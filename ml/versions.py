"""The versions of the software that determines a study's results."""

import platform
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version

_PACKAGES = ("secondguess", "numpy", "scipy", "torch", "transformers", "captum", "lime", "shap")
_version = cache(version)


def versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for package in _PACKAGES:
        with suppress(PackageNotFoundError):
            found[package] = _version(package)
    return found
