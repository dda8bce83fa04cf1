"""The base class of all explanation methods."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from itertools import islice
from typing import Any, ClassVar, Self

from ..data.examples import Example
from ..data.words import Texts
from ..errors import InputError
from ..models.base import Ability, Classifier
from ..models.llm.classifier import OneItemClassifier, PromptedClassifier
from ..progress import Progress, silent
from ..settings import Seed, Settings
from .faithfulness import faithfulness_of
from .shapes import Result, WordScores


class Method(Settings):
    """A method together with its settings."""

    seed: Seed = 0

    name: ClassVar[str]
    needs: ClassVar[Ability | None]
    """What the model must have, or None for a method that can do without running it."""
    result_shape: ClassVar[str] = "words"
    """The shape of its explanations, which a preview's placeholders take."""
    items_per_batch: ClassVar[int] = 64
    """The number of inputs explained together. It bounds memory use for any number of inputs."""
    items_per_job: ClassVar[int] = 16
    """The number of items in one job.

    It is small so that workers share a study, and so that a crashed worker loses little.
    """
    typical_words: ClassVar[int] = 0
    """The length of a written explanation, for the estimate of time before a study is built."""
    has_own_outputs: ClassVar[bool] = False
    """Whether the method decides the class itself, and so ignores the target."""
    reads_training_rows: ClassVar[bool] = False
    """Whether the method must be given them, by `with_training_rows`, before it runs."""

    @property
    def is_unsigned(self) -> bool:
        """Whether its scores say only how much each word mattered, and nothing of any class."""
        return False

    def withholding(self, inputs: Sequence[Texts]) -> Self:
        """Return a copy of this method that never shows these training texts."""
        return self

    def with_training_rows(self, rows: Sequence[Example]) -> Self:
        """Return a copy of this method that has these rows, if it reads any."""
        return self

    def most_runs(self, texts: Texts) -> int | None:
        """Return the most times that one explanation runs the model, or None if that is unknown."""
        return None

    def run(
        self, model: Classifier, inputs: Sequence[Texts], targets: Sequence[int], progress: Progress
    ) -> Sequence[Result]:
        """Explain each input's target. Pass `progress` to every long call of the model."""
        raise NotImplementedError

    def run_without_model(
        self, inputs: Sequence[Texts], targets: Sequence[int]
    ) -> Sequence[Result]:
        """Explain a model that ran elsewhere. Only a method that needs no ability can."""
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
        if self.needs and self.needs not in model.abilities:
            raise InputError(f"The method {self.name!r} needs {self.needs.value}.")
        inputs, targets = iter(inputs), None if targets is None else iter(targets)
        while part := list(islice(inputs, self.items_per_batch)):
            classes = None if targets is None else list(islice(targets, len(part)))
            if not isinstance(model, PromptedClassifier):
                classes = classes or model.predict(part).argmax(1).tolist()
                yield from self._records(model, part, classes, faithfulness, progress)
            elif classes or self.has_own_outputs:
                yield from self.prompted_records(model, part, classes or [], faithfulness, progress)
            else:
                yield from self._records_of_answers(model, part, faithfulness, progress)

    def prompted_records(
        self,
        model: PromptedClassifier,
        inputs: Sequence[Texts],
        targets: Sequence[int],
        faithfulness: bool,
        progress: Progress,
    ) -> Iterator[dict[str, Any]]:
        """Explain a language model's targets, by varying each item's texts but not its options."""
        for whole, target in zip(inputs, targets, strict=True):
            texts, options = model.split(whole)
            own = OneItemClassifier(model, options)
            (record,) = self._records(own, [texts], [target], faithfulness, progress)
            record["settings"]["unanswered_runs"] = own.unanswered
            yield record

    def _records_of_answers(
        self,
        model: PromptedClassifier,
        inputs: Sequence[Texts],
        faithfulness: bool,
        progress: Progress,
    ) -> Iterator[dict[str, Any]]:
        """Explain a language model's own answers. An input without one gets only its status."""
        answers = model.answers(inputs, progress)
        answered = [t for t, a in zip(inputs, answers, strict=True) if a.output is not None]
        outputs = [answer.output for answer in answers if answer.output is not None]
        records = self.prompted_records(model, answered, outputs, faithfulness, progress)
        for answer in answers:
            if answer.output is not None:
                yield next(records)
                continue
            failure = {"status": answer.exchange.status, "exchange": asdict(answer.exchange)}
            yield {"method": self.name, "target": None, **failure, "model_hash": model.hash}

    def _records(
        self,
        model: Classifier,
        inputs: Sequence[Texts],
        targets: Sequence[int],
        faithfulness: bool,
        progress: Progress,
    ) -> list[dict[str, Any]]:
        results = self.run(model, inputs, targets, progress)
        records = [self._record(model, result) for result in results]
        if faithfulness and isinstance(results[0], WordScores):
            scores = [record["scores"] for record in records]
            measured = faithfulness_of(model, inputs, targets, scores, self.seed, progress)
            for record, its in zip(records, measured, strict=True):
                record["faithfulness"] = its
        return records

    def _record(self, model: Classifier, result: Result) -> dict[str, Any]:
        fields = asdict(result)
        settings = self.model_dump() | fields.pop("reached")
        return {"method": self.name, **fields, "settings": settings, "model_hash": model.hash}
