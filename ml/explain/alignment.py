"""Locating a tokenizer's pieces at spans of an item's text.

The pieces must spell the whole text, in order. Each `_Rule` says what one family of tokenizers may
leave out or replace, and the first rule under which all the pieces fit is used.
"""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import regex

from ..data.words import UNSPACED
from ..errors import InputError, quoted
from .folding import (
    INVISIBLE,
    MARK,
    NOT_LETTERS,
    PUNCTUATION,
    SPACE,
    SYMBOL,
    FoldedText,
    character_classes,
    fold,
)
from .pieces import REPLACEMENT, PartKind, PiecePart, decodings

Span = tuple[int, int]
"""A start and an end in a `FoldedText`. They are equal for a part that covers nothing."""

# BERT splits at whitespace, punctuation and ideographs, and replaces a whole token by [UNK].
_ALONE = r"\p{P}!-/:-@\[-`{-~\p{Unified_Ideograph}\uf900-\ufaff\U0002f800-\U0002fa1f"
_BERT_TOKEN = regex.compile(rf"[{_ALONE}]|[^\s{_ALONE}]+")
_WHOLE_WORD = regex.compile(rf"(?:(?!{UNSPACED})\S)+|\X(?<!\s)")
# A character newer than Python's Unicode tables, such as a recent emoji, is not dropped.
_DROPPED = MARK + INVISIBLE + SPACE
_BOUNDARY = re.compile(f"[{SPACE}{INVISIBLE}]")
_STEPS_PER_CHARACTER = 4
_LEAST_STEPS = 20_000
_CHARACTERS_PER_STEP = 16


@dataclass(frozen=True)
class _Rule:
    omitted: str = NOT_LETTERS
    """The classes of the characters that the pieces may leave out."""
    unknown_token: "regex.Pattern[str] | None" = None
    """What an unknown token replaces, if the tokenizer replaces whole tokens."""
    has_gaps: bool = False
    """Whether an unknown token or a fragment replaces any run of characters without a space."""
    overlaps: bool = False
    """Whether a piece may repeat the character before it, as pieces cut out by offsets do."""

    @property
    def is_strict(self) -> bool:
        """Return whether spaces and marks must match too, since letters alone are ambiguous."""
        return self.has_gaps or self.overlaps


def locate_pieces(pieces: Sequence[str], text: FoldedText) -> list[tuple[PiecePart, Span]]:
    """Return the parts of the pieces in order, each with its span of the text."""
    failures = []
    for parts in decodings(pieces):
        for rule in _rules(parts):
            search = _Search(parts, text, rule)
            if (spans := search.spans()) is not None:
                return list(zip(parts, spans, strict=True))
            index, position = search.furthest
            piece = parts[index].pieces[0] if index < len(parts) else len(pieces)
            failures.append((piece, position))
    raise InputError(_mismatch(pieces, text, *max(failures)))


def _rules(parts: Sequence[PiecePart]) -> Iterator[_Rule]:
    """Yield the rules that these parts could follow, the most exact first."""
    yield _Rule()
    unknown = {part.spellings[0].strip() for part in parts if part.kind is PartKind.UNKNOWN}
    has_fragments = any(part.kind is PartKind.FRAGMENT for part in parts)
    spellings = [each for part in parts for each in part.spellings]
    is_sentencepiece = any("▁" in each for each in spellings)
    if has_fragments:
        yield _Rule(SPACE, has_gaps=True)
    if unknown - {"[UNK]"} or (unknown and is_sentencepiece):
        yield _Rule(INVISIBLE + SPACE, has_gaps=True)
        yield _Rule(_DROPPED, has_gaps=True)
    if unknown and not is_sentencepiece:
        yield _Rule(_DROPPED, unknown_token=_BERT_TOKEN)
        yield _Rule(_DROPPED, unknown_token=_WHOLE_WORD)
    if unknown or has_fragments:
        return
    # SHAP cuts pieces out of the text by their offsets, with their spaces and no special tokens.
    if any(not each or each[-1].isspace() for each in spellings):
        yield _Rule(_DROPPED, overlaps=True)
    # A plain list of words may leave out all the punctuation, and then all the symbols too. The
    # underscore is no sign that it keeps them, since `\w` matches it.
    classes = [
        {*character_classes(part.spellings[0].replace("_", ""))} - {*NOT_LETTERS} for part in parts
    ]
    if {PUNCTUATION} not in classes and all(part.kind is not PartKind.SPECIAL for part in parts):
        yield _Rule(NOT_LETTERS + PUNCTUATION + SYMBOL * ({SYMBOL} not in classes))


class _Search:
    """A depth-first search for each part's span, which gives up after linearly many steps."""

    def __init__(self, parts: Sequence[PiecePart], text: FoldedText, rule: _Rule) -> None:
        self.parts, self.text, self.rule = parts, text, rule
        self.furthest = (0, 0)
        """The index of the first part that never fitted, and the position at which it was tried."""
        self._required = re.compile(f"[^{rule.omitted}]|$")
        self._steps = _LEAST_STEPS + _STEPS_PER_CHARACTER * len(text.folded) + 2 * len(parts)
        self._known = {c for p in parts if p.kind is PartKind.TEXT for c in p.spellings[0]}

    def spans(self) -> list[Span] | None:
        spans, tried = list[Span](), set[tuple[int, int]]()
        choices = [self._candidates(0, 0)]
        while choices and self._steps > 0:
            self._steps -= 1
            if (span := next(choices[-1], None)) is None:
                choices.pop()
                del spans[-1:]
            elif len(spans) == len(self.parts):
                return spans
            elif (state := (len(spans) + 1, span[1])) not in tried:
                tried.add(state)
                spans.append(span)
                choices.append(self._candidates(*state))
        return None

    def _candidates(self, index: int, position: int) -> Iterator[Span]:
        """Yield the spans that a part may have if the one before it ends at `position`."""
        required = self._next_required(position)
        self.furthest = max(self.furthest, (index, required))
        if index == len(self.parts):
            if required == len(self.text.folded):
                yield position, position
            return
        part = self.parts[index]
        if self.rule.overlaps and self._may_overlap(part, position):
            yield from self._overlapping(part, position)
            return
        for spelling in part.spellings:
            if (span := self._match(spelling, position)) and self._is_spaced(part, position, span):
                yield span
        if part.kind is PartKind.SPECIAL:
            yield position, position
        elif part.kind is PartKind.UNKNOWN and self.rule.unknown_token:
            yield from self._tokens(self.rule.unknown_token, position, required)
        elif part.kind in (PartKind.UNKNOWN, PartKind.FRAGMENT) and self.rule.has_gaps:
            yield from self._gaps(part, position, required)

    def _next_required(self, position: int) -> int:
        """Return the position of the next character that some piece must cover."""
        found = self._required.search(self.text.classes, position)
        required = found.start() if found else position
        self._steps -= (required - position) // _CHARACTERS_PER_STEP
        return required

    def _match(self, spelling: str, position: int) -> Span | None:
        """Return the span of the next characters if they have this spelling, marks aside."""
        if not (wanted := fold(spelling.strip())):
            return position, position
        folded, first = self.text.folded, None
        self._steps -= len(wanted) // _CHARACTERS_PER_STEP
        if (
            start := folded.find(wanted, position, self._next_required(position) + len(wanted))
        ) >= 0:
            return start, start + len(wanted)
        for character in "".join(wanted.split()):
            if self._steps <= 0:
                return None
            if (found := folded.find(character, position, self._next_required(position) + 1)) >= 0:
                first, position = found if first is None else first, found + 1
            elif self.rule.is_strict or unicodedata.category(character)[0] not in "CM":
                return None
        return position if first is None else first, position

    def _is_spaced(self, part: PiecePart, position: int, span: Span) -> bool:
        """Return whether the span has the text and the space that a strict rule demands."""
        start, end = span
        if not self.rule.is_strict or start == end:
            return not self.rule.is_strict or part.kind is not PartKind.TEXT
        if not (part.follows_space and position):
            return True
        return bool(_BOUNDARY.search(self.text.classes, position - 1, start + 1))

    def _tokens(self, token: "regex.Pattern[str]", position: int, required: int) -> Iterator[Span]:
        """Yield the next token, after any of marks alone, which only some tokenizers keep."""
        text = self.text
        for found in token.finditer(text.original, bisect_left(text.positions, position)):
            start, end = text.positions[found.start()], text.positions[found.end()]
            self._steps -= (end - start) // _CHARACTERS_PER_STEP
            if text.classes[start:end].strip(INVISIBLE):
                yield start, end
            if end > required:
                return

    def _gaps(self, part: PiecePart, position: int, required: int) -> Iterator[Span]:
        """Yield the runs of characters that the part may stand for, the shortest first."""
        text = self.text
        starts = [position]
        if part.follows_space:
            # SentencePiece turns some invisible characters into spaces.
            spaces = SPACE + INVISIBLE * (INVISIBLE in self.rule.omitted)
            self._steps -= required - position
            starts = [
                start
                for start in range(position, min(required + 1, len(text.folded)))
                if not start or text.classes[start - 1] in spaces
            ]
            starts.sort(key=lambda start: text.classes[start] in spaces)
        for start in starts:
            for last in range(start, len(text.folded)):
                is_known = text.original[text.origins[last]] in self._known
                # Fragments do not say which of several words each of them is from.
                stays_in_word = part.kind is PartKind.FRAGMENT or is_known
                is_in_word = text.word_at[last] == text.word_at[start]
                if text.classes[last] == SPACE or (stays_in_word and not is_in_word):
                    break
                yield start, last + 1

    def _may_overlap(self, part: PiecePart, position: int) -> bool:
        if part.follows_space or not position:
            return False
        before = self.text.original[self.text.origins[position - 1]]
        # A lone "▁" has the offsets of its word's first character, and a byte those of its own.
        is_first = position == 1 or self.text.classes[position - 2] == SPACE
        return (is_first or not before.isascii()) and part.spellings[0].startswith(before)

    def _overlapping(self, part: PiecePart, position: int) -> Iterator[Span]:
        """Yield the part's spans as new text in the same word, and as starting a character back."""
        text = self.text
        for start in (position, text.positions[text.origins[position - 1]]):
            if span := self._match(part.spellings[0], start):
                if text.word_at[span[0]] == text.word_at[position - 1]:
                    yield span
                elif span[0] == position:
                    # The next word is the same character, so the piece could be from either.
                    return


def _mismatch(pieces: Sequence[str], text: FoldedText, index: int, position: int) -> str:
    word = quoted([text.words[text.word_at[position]]]) if position < len(text.folded) else None
    if index < len(pieces):
        there = f"has {word}" if word else "has ended"
        problem, advice = f"its words have {quoted([pieces[index]])} where the item {there}.", ""
    else:
        problem = f"its words end before the item's {word}."
        advice = " List the words that the model did not read too, each with the score null."
    lime_words = re.findall(r"\w+", text.original)
    if [*pieces] != lime_words and [*pieces] == [*dict.fromkeys(lime_words)]:
        advice = (
            " They list a repeated word only once, as LIME does with bow=True. Use bow=False, or "
            "list the word wherever it occurs."
        )
    elif [*pieces] != lime_words[: len(pieces)] and {*pieces} <= {*lime_words}:
        advice += " List every word in the text's order, with the score 0 if it has none."
    elif any(REPLACEMENT in piece for piece in pieces) and REPLACEMENT not in text.original:
        advice = (
            f" Pieces such as {REPLACEMENT!r} lost their characters when they were decoded. Give "
            "the pieces as the tokenizer's convert_ids_to_tokens returns them."
        )
    return problem + advice
