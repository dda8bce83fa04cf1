"""Edits of a text in which a masked language model replaces a few words."""

import random
from collections.abc import Iterator, Sequence
from typing import Any

import regex
import torch

from ..data.words import Texts, Word, split_words
from ..hashing import digest
from ..progress import Progress, silent
from .hardware import device, report_out_of_memory
from .hub import load_masked_model

_MAX_CANDIDATES = 12
"""The most candidate words to consider replacing in each text."""
_CONTEXT_WORDS = 20
"""The number of words of context on either side of a masked word."""
_REPLACEMENTS = 8
_LETTERS = r"\p{L}[\p{L}\p{M}]*"
_CORE = regex.compile(rf"\p{{P}}*({_LETTERS})\p{{P}}*")


def substitutions(
    source: str,
    inputs: Sequence[Texts],
    *,
    words: int,
    tries: int,
    seed: int,
    progress: Progress = silent,
) -> list[list[Texts]]:
    """Return up to `tries` different edits of each input.

    All edits of an input change equally many words, so that number reveals nothing of the output.
    """
    model, tokenizer = load_masked_model(source)
    model.to(device())
    made = []
    for done, texts in enumerate(inputs):
        progress("substituting", done, len(inputs))
        rng = random.Random(digest(seed, texts))
        places = _candidate_words(texts, rng)
        with report_out_of_memory("Choose a smaller edits.backbone"):
            found = dict(zip(places, _replacements(model, tokenizer, texts, places), strict=True))
        usable = [place for place in places if found[place]]
        edits = (
            _replaced(texts, {p: rng.choice(found[p]) for p in rng.sample(usable, count)})
            for count in [min(words, len(usable))] * tries
            if count
        )
        made.append(list(dict.fromkeys(edits)))
    return made


def _candidate_words(texts: Texts, rng: random.Random) -> list[Word]:
    """Sample the words to replace, without surrounding punctuation.

    Longer words are favoured, since they more often carry meaning.
    """
    cores = [
        Word(core[1], word.segment, word.start + core.start(1), word.start + core.end(1))
        for word in split_words(texts)
        if (core := _CORE.fullmatch(word.text))
    ]
    return sorted(cores, key=lambda word: rng.expovariate(len(word.text) ** 2))[:_MAX_CANDIDATES]


@torch.inference_mode()
def _replacements(
    model: Any, tokenizer: Any, texts: Texts, places: list[Word]
) -> Iterator[list[str]]:
    if not places:
        return
    masked = [_masked(texts[place.segment], place, tokenizer.mask_token) for place in places]
    longest = min(getattr(model.config, "max_position_embeddings", 512) - 2, 256)
    batch = tokenizer(
        masked, padding=True, truncation=True, max_length=longest, return_tensors="pt"
    )
    logits = model(**batch.to(model.device)).logits
    anchor = tokenizer("a", add_special_tokens=False)["input_ids"]
    special = set(tokenizer.all_special_ids)
    for place, ids, scores in zip(places, batch["input_ids"], logits, strict=True):
        words = []
        for at_mask in scores[ids == tokenizer.mask_token_id]:
            for token in at_mask.topk(min(50, len(at_mask))).indices.tolist():
                # A subword that continues a word decodes without a space after the anchor.
                _, space, word = tokenizer.decode([*anchor, token]).strip().partition(" ")
                if space and token not in special and regex.fullmatch(_LETTERS, word):
                    words.append(_cased(word, place.text))
        others = (word for word in dict.fromkeys(words) if word.lower() != place.text.lower())
        yield list(others)[:_REPLACEMENTS]


def _masked(text: str, place: Word, mask: str) -> str:
    before, after = (part.replace(mask, "") for part in (text[: place.start], text[place.end :]))
    earlier, later = split_words([before])[-_CONTEXT_WORDS:], split_words([after])[:_CONTEXT_WORDS]
    return (
        before[earlier[0].start if earlier else 0 :] + mask + after[: later[-1].end if later else 0]
    )


def _cased(word: str, like: str) -> str:
    if like.isupper() and len(like) > 1:
        return word.upper()
    return word.capitalize() if like[0].isupper() else word.lower()


def _replaced(texts: Texts, replacements: dict[Word, str]) -> Texts:
    edited = list(texts)
    for place in sorted(replacements, key=lambda word: -word.start):
        text = edited[place.segment]
        edited[place.segment] = text[: place.start] + replacements[place] + text[place.end :]
    return tuple(edited)
