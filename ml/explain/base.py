"""The base class of all explanation methods."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from itertools import islice
from typing import Any, ClassVar, Self

from ..data.words import Texts
from ..errors import InputError
from ..models.base import Ability, Classifier
from ..progress import Progress, silent
from ..settings import Seed, Settings
from .faithfulness import faithfulness_of
from .shapes import Result, WordScores


class Method(Settings):
    """A method together with its settings."""

    seed: Seed = 0

    name: ClassVar[str]
    needs: ClassVar[Ability]
    items_per_batch: ClassVar[int] = 64
    """The number of inputs explained together. It bounds memory use for any number of inputs."""
    items_per_job: ClassVar[int] = 16
    """The number of items in one job.

    It is small so that workers share a study, and so that a crashed worker loses little.
    """

    def withholding(self, inputs: Sequence[Texts]) -> Self:
        """Return a copy of this method that never shows these training texts."""
        return self

    def run(
        self, model: Classifier, inputs: Sequence[Texts], targets: Sequence[int], progress: Progress
    ) -> Sequence[Result]:
        """Explain each input's target. Pass `progress` to every long call of the model."""
        raise NotImplementedError

    def explain(
        self,
        model: Classifier,
        texts: Texts,
        target: int | None = None,
        *,
        faithfulness: bool = False,
    ) -> dict[str, Any]:
        targets = None if target is None else [int(target)]
        return next(self.explain_all(model, [texts], targets, faithfulness=faithfulness))

    def explain_all(
        self,
        model: Classifier,
        inputs: Iterable[Texts],
        targets: Iterable[int] | None = None,
        *,
        faithfulness: bool = False,
        progress: Progress = silent,
    ) -> Iterator[dict[str, Any]]:
        """Yield a JSON-serialisable explanation of each input's target class.

        The default target is the predicted class.
        """
        if self.needs not in model.abilities:
            raise InputError(f"The method {self.name!r} needs {self.needs.value}.")
        inputs, targets = iter(inputs), None if targets is None else iter(targets)
        while part := list(islice(inputs, self.items_per_batch)):
            if targets is None:
                classes = model.predict(part).argmax(1).tolist()
            else:
                classes = list(islice(targets, len(part)))
            results = self.run(model, part, classes, progress)
            records = [self._record(model, result) for result in results]
            if faithfulness and isinstance(results[0], WordScores):
                scores = [record["scores"] for record in records]
                measured = faithfulness_of(model, part, classes, scores, self.seed, progress)
                for record, its in zip(records, measured, strict=True):
                    record["faithfulness"] = its
            yield from records

    def _record(self, model: Classifier, result: Result) -> dict[str, Any]:
        fields = asdict(result)
        settings = self.model_dump() | fields.pop("reached")
        return {"method": self.name, **fields, "settings": settings, "model_hash": model.hash}
