"""Converting explanations that were stored as JSON back to typed values."""

from collections.abc import Mapping
from typing import Any

from ..data.words import split_words
from .shapes import Examples, FreeText, Result, ShownExample, Spans, UnsignedScores, WordScores


def parse_explanation(content: Mapping[str, Any]) -> Result:
    """Return the typed explanation for `content`, which is what `Method.explain` returns."""
    target = content.get("target", 0)
    match content["shape"]:
        case "words":
            kind = WordScores if content.get("signed", True) else UnsignedScores
            return kind(target, content["words"], content["scores"])
        case "spans":
            return Spans(target, content["words"], content["scores"], content["spans"])
        case "examples":
            examples = [
                ShownExample(each["texts"], each["label"], each["words"], each["attention"])
                for each in content["examples"]
            ]
            return Examples(target, examples)
    return FreeText(target, content["explanation"])


def words_added(explanation: Result) -> int:
    """Return the number of words that an explanation adds to its item."""
    if isinstance(explanation, Examples):
        return sum(len(example.words) for example in explanation.examples)
    return len(split_words([explanation.explanation])) if isinstance(explanation, FreeText) else 0
