"""The words that every explanation method scores."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

import regex

Texts = tuple[str, ...]
"""One input: a text, or the two texts of a pair."""

UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
_HAS_UNSPACED = regex.compile(UNSPACED)
_CHARACTER_OR_RUN = regex.compile(rf"(?={UNSPACED})\X|(?:(?!{UNSPACED})\X)+")


class Word(NamedTuple):
    text: str
    segment: int
    """The index of the word's text: 0, or 1 for the second text of a pair."""
    start: int
    end: int


def split_words(texts: Sequence[str]) -> list[Word]:
    """Split on whitespace, and by character in scripts that are written without spaces."""
    words = []
    for segment, text in enumerate(texts):
        for run in re.finditer(r"\S+", text):
            parts = _CHARACTER_OR_RUN.findall(run[0]) if _HAS_UNSPACED.search(run[0]) else [run[0]]
            start = run.start()
            for part in parts:
                words.append(Word(part, segment, start, start + len(part)))
                start += len(part)
    return words


def text_key(texts: Sequence[str]) -> str:
    """Return a key for finding duplicate inputs, which ignores case, spacing and punctuation."""
    joined = "".join(texts).casefold()
    return "".join(filter(str.isalnum, joined)) or joined


def mask_words(
    texts: Texts,
    words: Sequence[Word],
    hidden: Collection[int],
    mask: str,
    *,
    with_space: bool = False,
) -> Texts:
    """Return the texts with `mask` in place of the words at the given positions.

    With `with_space`, the mask also replaces the space before each word.
    """
    pieces: list[list[str]] = [[] for _ in texts]
    ends = [0] * len(texts)
    for word in (words[index] for index in sorted(hidden)):
        before = texts[word.segment][ends[word.segment] : word.start]
        pieces[word.segment] += [before.rstrip() if with_space else before, mask]
        ends[word.segment] = word.end
    return tuple(
        "".join(done) + text[end:] for done, text, end in zip(pieces, texts, ends, strict=True)
    )


def delete_words(texts: Texts, words: Sequence[Word], deleted: Collection[int]) -> Texts:
    """Return the texts without the words at the given positions or the gaps they would leave."""
    kept, gaps, ends = [""] * len(texts), [""] * len(texts), [0] * len(texts)
    for index, (text, segment, start, end) in enumerate(words):
        gaps[segment] = gaps[segment] or texts[segment][ends[segment] : start]
        ends[segment] = end
        if index in deleted:
            continue
        if before := kept[segment]:
            would_merge = not _HAS_UNSPACED.search(before[-1] + text[0])
            before += gaps[segment] or " " * would_merge
        kept[segment], gaps[segment] = before + text, ""
    return tuple(kept)
