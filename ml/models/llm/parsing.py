"""Parsing a language model's reply into one of the choices.

Guessing any further than these rules do would overstate the model's score.
"""

import re
from collections.abc import Sequence

VERDICT = re.compile(r"\banswer\W{0,3}(?::|\bis\b)", re.IGNORECASE)
"""The words that introduce a final answer."""
LETTER_REFERENCE = re.compile(
    r"(?:\b(?:[Oo]ption:?|[Cc]hoice:?|[Aa]nswer)\s+\**"
    r"|\b[Aa]nswer(?: is:?|:)\s+\**(?![AI] (?!because|is\b)\w)"
    r"|(?<![\w)])(?=\([A-Z]\))|(?:^|(?<=\n))[ *-]*(?=[A-Z][.)](?:\s|$)))"
    r"(?P<written>\((?P<bracketed>[A-Z])\)|(?P<bare>[A-Z])(?![\w'’-]))"
)
"""A mention of an option by its letter, such as `option B`, `(B)`, or `B.` opening a line."""

_NEGATION = re.compile(r"(\b(not|no|never|neither|non|cannot|unable)|n['’]t)\b")
_WRAPPING = " \n.!*\"'`“”‘’:"


def choice_in(reply: str, names: Sequence[str]) -> int | None:
    """Return the index of the one choice that the reply names without negation, or None."""
    said, keys = _plain(reply), [_plain(name) for name in names]
    for part in (said, VERDICT.split(said)[-1], said.strip().partition("\n")[0]):
        for bare in (part.strip(), part.strip(_WRAPPING)):
            if bare in keys:
                return keys.index(bare)
    # Longer choices are matched first, so that "not spam" is not taken for "spam".
    either = "|".join(map(re.escape, sorted(keys, key=len, reverse=True)))
    pattern = re.compile(rf"(?<![a-z0-9])(?:{either})(?![a-z0-9])")
    said = VERDICT.split(said)[-1]
    named = set(pattern.findall(said))
    is_negated = _NEGATION.search(pattern.sub(" ", said))
    return keys.index(named.pop()) if len(named) == 1 and not is_negated else None


def lettered_choice_in(reply: str, letters: Sequence[str], texts: Sequence[str]) -> int | None:
    """Return the index of the one option that the reply gives by its letter or its text, or None.

    A letter within a sentence counts only as a reference, since `A` is also a word.
    """
    said = VERDICT.split(reply)[-1].strip(_WRAPPING)
    if (bare := said.strip("()[]").upper()) in letters:
        return letters.index(bare)
    references = [each for each in LETTER_REFERENCE.finditer(said) if letter_of(each) in letters]
    if not references:
        return choice_in(said, texts)
    if len({letter_of(each) for each in references}) > 1:
        return None
    index = letters.index(letter_of(references[0]))
    # A model that gives one option's letter and another's text has not chosen.
    if choice_in(said[references[0].end() :], texts) not in (None, index):
        return None
    return None if _NEGATION.search(_plain(said).replace(_plain(texts[index]), "")) else index


def letter_of(reference: re.Match[str]) -> str:
    return reference["bracketed"] or reference["bare"]


def _plain(text: str) -> str:
    return re.sub(r"[^\S\n]+|_", " ", text).casefold().strip()
