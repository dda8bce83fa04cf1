"""Validating one explanation that was made elsewhere, and converting it to our shapes.

It is a line of a file, or what a method from another package returns. See docs/your-own.md.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, AliasChoices, BeforeValidator, ConfigDict, Field

from ..data.labels import Labels, as_number
from ..data.limits import MAX_FIELDS, MAX_TEXT_LENGTH
from ..data.storable import UNSTORABLE, is_storable
from ..data.table import plain_text
from ..data.words import Texts, split_words
from ..errors import InputError, quoted
from ..settings import Settings, parse_settings
from .folding import normalised_letters
from .regrouping import word_scores_from_pieces
from .shapes import Examples, FreeText, Result, ShownExample, Spans, UnsignedScores, WordScores

_MAX_EXAMPLES = 50
_KEYS_OF_ANY_LINE = {
    *("row", "text", "texts", "target", "output", "prediction", "model_output", "shape"),
    "confidence",
}
_KEYS_BY_SHAPE = {
    "words": {"words", "tokens", "scores", "signed"},
    "spans": {"words", "tokens", "scores", "spans"},
    "examples": {"examples"},
    "text": {"explanation", "rationale"},
}
_KEYS_OF_OUR_LINES = {"method", "settings", "model_hash", "faithfulness", "status", "exchange"}
_KEYS_OF_AN_EXAMPLE = {"text", "texts", "label", "attention", "words"}


def _storable(text: str) -> str:
    if not is_storable(text):
        raise ValueError(UNSTORABLE)
    if not (text := re.sub(r"\r\n?", "\n", text).strip()):
        raise ValueError("is empty.")
    return text


_Text = Annotated[str, Field(max_length=MAX_TEXT_LENGTH), AfterValidator(_storable)]
_Texts = Annotated[
    list[_Text],
    Field(min_length=1, max_length=MAX_FIELDS),
    BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
]
_Score = Annotated[float, Field(gt=-1e100, lt=1e100)] | None


class _Lenient(Settings):
    model_config = ConfigDict(extra="ignore", strict=False)


class _Example(_Lenient):
    texts: _Texts = Field(validation_alias=AliasChoices("texts", "text"))
    label: Any = None
    attention: list[_Score] | None = None


class Line(_Lenient):
    row: Annotated[int, Field(ge=1)] | None = None
    texts: _Texts | None = Field(None, validation_alias=AliasChoices("texts", "text"))
    target: int | None = None
    output: Any = Field(None, validation_alias=AliasChoices("output", "prediction", "model_output"))
    shape: Literal["words", "spans", "examples", "text"] | None = None
    words: list[str] | None = Field(None, validation_alias=AliasChoices("words", "tokens"))
    scores: list[_Score] | None = None
    signed: bool | None = None
    """False if the scores say only how much each word mattered."""
    spans: list[tuple[int, int]] | None = None
    examples: Annotated[list[_Example], Field(min_length=1, max_length=_MAX_EXAMPLES)] | None = None
    explanation: _Text | None = Field(
        None, validation_alias=AliasChoices("explanation", "rationale")
    )
    confidence: Any = None
    """The model's confidence, which is validated only if a condition shows it."""
    model_hash: Any = None
    """The model's hash, which only the lines written by `secondguess explain` have."""

    @classmethod
    def parse(cls, value: Any) -> "Line":
        if not isinstance(value, Mapping):
            raise InputError('expected an object such as {"scores": […]}.')
        if value.get("shape") == "text" and not value.keys() & {"explanation", "rationale"}:
            value = {**value, "explanation": value.get("text"), "text": None}
        return parse_settings(cls, value)

    def found_shape(self) -> str | None:
        """Return the explanation's shape, or None for a bare prediction."""
        held = {"examples": self.examples, "text": self.explanation, "spans": self.spans}
        shapes = [shape for shape, value in held.items() if value is not None]
        shapes += ["words"] * (self.scores is not None and self.spans is None)
        if self.shape is None and len(shapes) > 1:
            raise InputError(
                f'could be of the shapes {quoted(shapes)}. Say which in "shape". To show several, '
                "give each a file of its own, and list those in the condition's `show`."
            )
        if self.shape and self.shape not in shapes and (self.shape, shapes) != ("spans", ["words"]):
            key = {"words": "scores", "text": "explanation"}.get(self.shape, self.shape)
            raise InputError(f"the shape {self.shape!r} needs the key {key!r}.")
        return self.shape or next(iter(shapes), None)

    def unused_keys(self, record: Mapping[str, Any]) -> list[str]:
        """Return the keys of this line's record that play no part in what people see."""
        used = _KEYS_OF_ANY_LINE | _KEYS_BY_SHAPE.get(self.found_shape() or "", set())
        used = used | _KEYS_OF_OUR_LINES if self.model_hash else used
        unused = [key for key, value in record.items() if key not in used and value is not None]
        examples = record["examples"] if self.found_shape() == "examples" else ()
        return unused + [
            f"examples.{key}" for each in examples for key in each if key not in _KEYS_OF_AN_EXAMPLE
        ]

    def predicted(self, labels: Labels) -> int | None:
        if self.target is not None and self.target not in range(len(labels)):
            raise InputError(
                f"target: should be a class's index from 0 to {len(labels) - 1} (it is "
                f'{self.target}). To give a label instead, use "output".'
            )
        if self.output is None:
            return self.target
        output = _class_named(self.output, labels, "output")
        if self.target not in (None, output):
            raise InputError(f"output is class {output}, but target is {self.target}.")
        return output

    def result(self, texts: Texts, target: int, labels: Labels) -> Result | None:
        """Return the explanation, checked against the texts that it is meant to explain."""
        if self.texts and normalised_letters("".join(self.texts)) != normalised_letters(
            "".join(texts)
        ):
            raise InputError(
                f"its text is {quoted(self.texts)}, but the item's is {quoted(texts)}."
            )
        match self.found_shape():
            case "words" if self.signed is False:
                if (lowest := min(filter(None, self.scores or []), default=0)) < 0:
                    raise InputError(f'scores: {lowest:g} is below 0, but "signed" is false.')
                return UnsignedScores.of(texts, target, self._by_word(texts, self.scores or []))
            case "words":
                return WordScores.of(texts, target, self._by_word(texts, self.scores or []))
            case "spans":
                flags = self._by_word(texts, self._flags(texts), counts_spaces=False)
                return Spans.of(texts, target, [None if f is None else f > 0 for f in flags])
            case "examples":
                return Examples(target, [self._shown(e, labels) for e in self.examples or []])
            case "text":
                return FreeText(target, self.explanation or "")
        return None

    def _flags(self, texts: Texts) -> Sequence[float | None]:
        if self.spans is None:
            if not set(self.scores or []) <= {0, 1, None}:
                raise InputError("scores: for spans, each should be 1, 0 or null.")
            return self.scores or []
        count = len(split_words(texts) if self.words is None else self.words)
        flags = [None if s is None else 0.0 for s in self.scores or [0] * count]
        if len(self.spans) > count:
            raise InputError(f"spans: there are more than the {count} words.")
        for start, end in self.spans:
            if not 0 <= start < end <= min(count, len(flags)):
                raise InputError(
                    f"spans: [{start}, {end}] is not within the {count} words. A span is its first "
                    "word's index, from 0, and the index after its last."
                )
            flags[start:end] = [1.0] * (end - start)
        return flags

    def _by_word(
        self, texts: Texts, scores: Sequence[float | None], *, counts_spaces: bool = True
    ) -> list[float | None]:
        ours = [word.text for word in split_words(texts)]
        theirs = ours if self.words is None else self.words
        if len(scores) != len(theirs):
            whose = "the item has" if self.words is None else "there are"
            raise InputError(f"there are {len(scores)} scores, but {whose} {len(theirs)} words.")
        if theirs == ours:
            return list(scores)
        return word_scores_from_pieces(theirs, scores, texts, counts_spaces=counts_spaces)

    def _shown(self, example: _Example, labels: Labels) -> ShownExample:
        words = [word.text for word in split_words(example.texts)]
        attention = [0.0] * len(words) if example.attention is None else example.attention
        if len(attention) != len(words):
            raise InputError(
                f"examples: {quoted(example.texts)} has {len(words)} words, but attention for "
                f"{len(attention)}."
            )
        return ShownExample(example.texts, self._class(example.label, labels), words, [*attention])

    def _class(self, label: Any, labels: Labels) -> int | None:
        if type(label) is not int:
            return None if label is None else _class_named(label, labels, "examples: the label")
        is_index = label in range(len(labels))
        has_numbers = any(as_number(value) is not None for value in labels.values)
        if is_index and (self.model_hash or not has_numbers or labels.find(str(label)) == label):
            return label
        raise InputError(
            f"examples: the label {label} could be a value or a class's index. Write it as a "
            f"string, which is one of {quoted(labels.values)}."
        )


def _class_named(value: Any, labels: Labels, key: str) -> int:
    if (found := labels.find(plain_text(value))) is None:
        raise InputError(
            f"{key} {quoted([value])} is unknown. The labels are {quoted(labels.values)}."
        )
    return found
