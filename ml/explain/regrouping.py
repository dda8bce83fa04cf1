"""Converting scores for another tokenizer's pieces to scores for our words."""

from collections.abc import Sequence

from ..data.words import Texts
from .alignment import Span, locate_pieces
from .folding import NOT_LETTERS, FoldedText, normalised_letters
from .pieces import PartKind, PiecePart


def word_scores_from_pieces(
    pieces: Sequence[str],
    scores: Sequence[float | None],
    texts: Texts,
    *,
    counts_spaces: bool = True,
) -> list[float | None]:
    """Return each word's score, which is the sum of the scores of the pieces at its position.

    A piece that spans several words is shared equally among them. A piece of whitespace counts for
    the word that it precedes, unless `counts_spaces` is false. A special token counts for no word.
    """
    text = FoldedText(texts)
    located = locate_pieces(pieces, text)
    positions, neighbours = [list[int]() for _ in pieces], dict[int, int]()
    for (part, (start, end)), neighbour in zip(located, _neighbours(located, text), strict=True):
        for piece in part.pieces:
            positions[piece] += range(start, end)
            if part.kind is PartKind.TEXT or (part.kind is PartKind.SPACE and counts_spaces):
                neighbours[piece] = neighbour

    covered = [_words_at(each, text) for each in positions]
    sums: list[float | None] = [None if normalised_letters(word) else 0.0 for word in text.words]
    for piece, (words, score) in enumerate(zip(covered, scores, strict=True)):
        if not words and score and piece in neighbours:
            words = {neighbours[piece]}
        if score is not None:
            for word in words:
                sums[word] = (sums[word] or 0) + score / len(words)
    # Punctuation that the list leaves out was read if the word before it was.
    for word in sorted({*range(len(sums))}.difference(*covered)):
        if sums[word] is None and (word == 0 or sums[word - 1] is not None):
            sums[word] = 0.0
    return sums


def _words_at(positions: Sequence[int], text: FoldedText) -> set[int]:
    """Return the words with a letter at these positions or, if there are none, with a mark."""
    letters = [each for each in positions if text.classes[each] not in NOT_LETTERS]
    return {text.word_at[each] for each in letters or positions}


def _neighbours(located: Sequence[tuple[PiecePart, Span]], text: FoldedText) -> list[int]:
    """Return the word that each part counts for if it covers no character of the text."""
    words, following = [], None
    for part, (start, end) in reversed(located):
        if start < end:
            following = text.word_at[start]
        elif part.kind is PartKind.SPECIAL:
            following = None
        preceding = text.word_at[max(start - 1, 0)]
        words.append(following if part.follows_space and following is not None else preceding)
    return words[::-1]
