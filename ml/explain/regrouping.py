"""Converting scores for another tokenizer's tokens to scores for our words."""

import re
import unicodedata
from collections.abc import Sequence

from ..errors import InputError, quoted

_SPECIAL = re.compile(r"\[(CLS|SEP|PAD)\]|</?s>|<pad>|<\|endoftext\|>")


def normalised_letters(text: str) -> str:
    """Return the text without the case, accents and spacing that tokenizers drop."""
    decomposed = unicodedata.normalize("NFKD", text.casefold()).casefold()
    return "".join(c for c in decomposed if unicodedata.category(c)[0] not in "CMZ")


def word_scores_from_tokens(
    tokens: Sequence[str], scores: Sequence[float | None], words: Sequence[str]
) -> list[float | None]:
    """Return each word's score, the sum of the scores of the tokens that overlap it."""
    spelt = [normalised_letters(word) for word in words]
    whole, owners = "".join(spelt), [i for i, word in enumerate(spelt) for _ in word]
    summed: list[float | None] = [None if word else 0.0 for word in spelt]
    start = 0
    for token, score in zip(tokens, scores, strict=True):
        forms = [normalised_letters(re.sub(r"^(##|[Ġ▁Ċ]+)", "", token)), normalised_letters(token)]
        # A continuation token cannot begin a word, so at a word's start "##" is part of the text.
        if token.startswith("##") and owners[start - 1 : start] != owners[start : start + 1]:
            forms.reverse()
        piece = next((form for form in forms if whole.startswith(form, start)), None)
        if piece is None and _SPECIAL.fullmatch(token):
            continue
        if piece is None:
            there = f"has {quoted([words[owners[start]]])}" if start < len(whole) else "has ended"
            raise InputError(f"its words have {quoted([token])} where the item {there}.")
        for word in set(owners[start : start + len(piece)]):
            if score is not None:
                summed[word] = (summed[word] or 0) + score
        start += len(piece)
    if start < len(whole):
        raise InputError(
            f"its words end before the item's {quoted([words[owners[start]]])}. List the words "
            "that the model did not read too, each with the score null."
        )
    return summed
