"""Methods from other packages. Each is a plain function, named by an entry point."""

import hashlib
import inspect
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any, ClassVar

from pydantic import create_model, field_validator

from ..data.words import Texts
from ..errors import InputError, first_line, quoted
from ..models.base import Ability, Classifier
from ..progress import Progress
from .base import Method
from .lines import Line
from .shapes import Result

GROUP = "secondguess.methods"


@cache
def installed() -> dict[str, EntryPoint]:
    """Return the installed methods' entry points by name, without importing any."""
    return {point.name: point for point in entry_points(group=GROUP)}


class Plugin(Method):
    source: str = ""
    """The package's version and a hash of its module, so that changed code is run again."""

    needs: ClassVar = Ability.PREDICTIONS
    function: ClassVar[Callable[..., Any]]

    @field_validator("source")
    @classmethod
    def _is_what_is_installed(cls, source: str) -> str:
        return cls.model_fields["source"].default

    def run(
        self, model: Classifier, inputs: Sequence[Texts], targets: Sequence[int], progress: Progress
    ) -> list[Result]:
        function, results = type(self).function, list[Result]()
        taken = inspect.signature(function).parameters
        settings = {key: value for key, value in self if key in taken}
        for texts, target in zip(inputs, targets, strict=True):
            progress("", len(results), len(inputs))
            returned = function(model, texts, target, **settings)
            try:
                if (result := Line.parse(returned).result(texts, target, model.labels)) is None:
                    raise InputError('it has no "scores", "spans", "examples" or "explanation".')
            except InputError as error:
                raise InputError(
                    f"What the method {self.name!r} returned for {quoted(texts)}: {error}"
                ) from None
            results.append(result)
        return results


@cache
def plugin(name: str) -> type[Method]:
    """Load a plug-in as a Method whose settings are the function's keyword-only parameters."""
    point = installed()[name]
    try:
        function = point.load()
        parameters = inspect.signature(function, eval_str=True).parameters.values()
        fields: dict[str, Any] = {
            p.name: (
                Any if p.annotation is p.empty else p.annotation,
                ... if p.default is p.empty else p.default,
            )
            for p in parameters
            if p.kind is p.KEYWORD_ONLY and p.name != "seed"
        }
        fields["source"] = (str, _source(point, function))
        method = create_model(name, __base__=Plugin, **fields)
    # Importing another package can fail in any way.
    except Exception as error:
        raise InputError(
            f"The method {name!r} ({point.value}) cannot be loaded: {first_line(error)}"
        ) from None
    method.name, method.function = name, function
    return method


def _source(point: EntryPoint, function: Callable[..., Any]) -> str:
    code = b""
    with suppress(OSError, TypeError):
        code = Path(inspect.getfile(inspect.unwrap(function))).read_bytes()
    package = f"{point.dist.name} {point.dist.version}" if point.dist else point.value
    return f"{package} {hashlib.sha256(code).hexdigest()[:12]}"
