"""A study's items and cards before it is built, with placeholders for a model's work."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from ..data.words import split_words
from ..explain.base import Method
from ..explain.random_words import RandomWords
from ..explain.shapes import Examples, FreeText, Result, ShownExample, Spans, UnsignedScores
from ..models.base import Ability
from ..models.external import External, NoModel
from ..pages.blocks.base import Block
from ..pages.blocks.output import ModelOutput
from ..pages.phrases import Phrases
from .cards import ModelResults, PlannedCard, make_cards
from .drawing import draw_items
from .edits import Edit, by_original
from .items import StudyItem
from .marked_words import explained_items
from .plan import Plan
from .protocols.base import DrawnItems

_OUTPUT = "[model output]"
_CONFIDENCE = 0.5
_EDIT = "[A model will write this text.]"
_EXAMPLE = "[A training example will appear here.]"
_EXPLANATION = "[The model’s explanation will appear here.]"


@dataclass(frozen=True)
class UnbuiltCards:
    """Makes a plan's cards without running a model. All that the researcher supplied is real."""

    plan: Plan
    say: Phrases

    @cached_property
    def drawn(self) -> DrawnItems:
        """The items that a build would draw, or a random sample if that depends on a model."""
        study, protocol = self.plan.study, self.plan.protocol
        if not (self._runs_model or self._writes_edits):
            edits = study.edits if protocol.shows_edits else None
            return draw_items(study, protocol, self._given_outputs, edits)
        drawn, given = self.plan.provisional, by_original(study.edits)
        if not protocol.shows_edits:
            return drawn
        return replace(
            drawn,
            edits={
                item.row: given[item.row][0] if item.row in given else _placeholder_edit(item)
                for item in drawn.shown
            },
        )

    def cards(self, condition: str) -> list[PlannedCard]:
        cards = make_cards(self.plan, self.drawn, condition, self._results(condition), self.say)
        if not self.lacks_outputs(condition):
            return cards
        return [
            replace(card, blocks=_masked(card.blocks), unexplained=_masked(card.unexplained))
            for card in cards
        ]

    def lacks_outputs(self, condition: str) -> bool:
        """Return whether the condition's outputs are unknown until a model has run."""
        supplied = self.plan.study.supplied.get(condition)
        runs_model = self._runs_model or condition in self.plan.study.own_models
        return runs_model and not (supplied and supplied.outputs)

    def placeholders(self, condition: str, *, is_explained: bool) -> Iterator[str]:
        """Yield a name for each kind of placeholder that a card may have, besides its output."""
        settings = self.plan.conditions[condition].settings
        if is_explained and not all(map(_is_made_without_model, self._methods(condition))):
            yield "the explanation"
        if is_explained and settings.shows_confidence and self.lacks_outputs(condition):
            yield "the confidence"
        if self._writes_edits:
            yield "the second text"

    @property
    def _runs_model(self) -> bool:
        return not isinstance(self.plan.study.model, External | NoModel)

    @property
    def _writes_edits(self) -> bool:
        return self.plan.protocol.shows_edits and not self.plan.study.edits

    @cached_property
    def _given_outputs(self) -> dict[int, int]:
        return {item.row: item.output for item in self.plan.study.items if item.output is not None}

    def _methods(self, condition: str) -> list[Method]:
        names = self.plan.conditions[condition].settings.methods
        return [self.plan.study.methods[name] for name in names]

    def _results(self, condition: str) -> ModelResults:
        study, drawn = self.plan.study, self.drawn
        supplied, edits = study.supplied.get(condition), drawn.edits.values()
        if self.lacks_outputs(condition):
            outputs = {item.row: _first_choice(item) for item in drawn.shown}
            results = ModelResults(outputs, dict.fromkeys(outputs, _CONFIDENCE))
        elif supplied and supplied.outputs:
            of_edits = {edit.of: supplied.outputs[edit.row] for edit in edits if edit.row}
            results = ModelResults(supplied.outputs, supplied.confidences, of_edits)
        else:
            of_edits = {edit.of: edit.output for edit in edits if edit.output is not None}
            results = ModelResults(self._given_outputs, study.confidences, of_edits)
        explanations = {
            method.name: {
                item.row: self._explanation(method, item, results.outputs.get(item.row, 0))
                for item in explained_items(self.plan, drawn)
            }
            for method in self._methods(condition)
        }
        return replace(results, explanations=explanations)

    def _explanation(self, method: Method, item: StudyItem, target: int) -> Result:
        """Return an explanation of the shape that the method gives."""
        if method.result_shape == "text":
            return FreeText(target, _EXPLANATION)
        if method.result_shape == "examples":
            texts = [_EXAMPLE] * len(item.texts)
            words = [word.text for word in split_words(texts)]
            is_attended = method.needs is Ability.PROTOTYPES
            attention: list[float | None] = [float(is_attended and w == "example") for w in words]
            example = ShownExample(texts, target, words, attention)
            return Examples(target, [example] * getattr(method, "count", 1))
        (random,) = RandomWords(seed=method.seed).run_without_model([item.texts], [target])
        sizes = [abs(score or 0) for score in random.scores]
        if method.result_shape == "spans":
            return Spans.of(item.texts, target, [size == max(sizes) for size in sizes])
        return UnsignedScores.of(item.texts, target, [*sizes]) if method.is_unsigned else random


def _is_made_without_model(method: Method) -> bool:
    return isinstance(method, RandomWords)


def _first_choice(item: StudyItem) -> int:
    return next((index for index, option in enumerate(item.options) if option), 0)


def _placeholder_edit(item: StudyItem) -> Edit:
    return Edit(item.row, (*item.texts[:-1], _EDIT), item.label)


def _masked(blocks: list[Block]) -> list[Block]:
    return [ModelOutput(choice=_OUTPUT) if block.states_output else block for block in blocks]
