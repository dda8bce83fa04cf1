"""Finding the terms of a bag of words, which may be n-grams, in an item's texts."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
import regex

from ...data.words import Texts
from ...errors import InputError, quoted
from ...explain.folding import normalised_letters
from .attribution import ScoredSpan

_TOKEN = regex.compile(r"\w+|[^\w\s]")

_Token = tuple[str, int, int, int]
"""A token's spelling, the index of its text, and its start and end there."""


def term_spans(terms: Mapping[str, np.ndarray], texts: Texts) -> list[ScoredSpan]:
    """Give each occurrence of a term its score. The words of an n-gram share that equally."""
    missing: list[str] = []
    # A vectorizer may fold the case, keep it, or drop accents too.
    spellings: list[Callable[[str], str]] = [str.lower, str, normalised_letters]
    for spell in spellings:
        tokens = [
            (spell(found[0]), segment, *found.span())
            for segment, text in enumerate(texts)
            for found in _TOKEN.finditer(text)
        ]
        parts = {term: _TOKEN.findall(term) for term in terms}
        # A vectorizer forms n-grams after it has dropped punctuation and stop words.
        known = {part for each in parts.values() for part in each}
        kept = [token for token in tokens if token[0] in known]
        matches = {
            term: [*_runs(each, tokens)] or [*_runs(each, kept)] for term, each in parts.items()
        }
        if all(matches.values()):
            return [
                (segment, start, end, terms[term] / len(run))
                for term, runs in matches.items()
                for run in runs
                for _, segment, start, end in run
            ]
        missing = missing or [term for term, runs in matches.items() if not runs]
    raise InputError(
        f"it has the feature(s) {quoted(missing, 4)}, which the item's text {quoted(texts)} lacks. "
        "Check the order of the rows. For features that are not words, such as stems, explain the "
        "whole pipeline with shap.maskers.Text."
    )


def _runs(parts: Sequence[str], tokens: Sequence[_Token]) -> Iterator[Sequence[_Token]]:
    for start, token in enumerate(tokens):
        if parts and token[0] == parts[0]:
            run = tokens[start : start + len(parts)]
            if [each[0] for each in run] == parts:
                yield run
