"""The words that the model names as having mattered, marked where they stand in the text."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

import regex

from ...data.words import Texts, split_words
from ...models.llm import PromptText
from ...models.llm.classifier import PromptedClassifier
from ...models.llm.replies import Exchange, is_refusal
from ...progress import Progress
from ..shapes import Result, Spans
from .base import PromptedMethod

_QUOTED = re.compile(r"[\"“„«「]([^\"“”„«»「」\n]+)[\"”“»」]|\*\*([^*\n]+)\*\*")
_INTRODUCTION = re.compile(r"^[^,\n]*:(?=\s*\S)")
_SEPARATOR = re.compile(r"[,;\n，、；]")
_LIST_MARK = re.compile(r"^\s*(?:\d{1,2}[.)]|and\b)\s+")
_PART = regex.compile(r"[\p{L}\p{M}\p{N}]+|\p{So}")
_ENDINGS = ("s", "es", "d", "ed", "ing")


class SelfHighlight(PromptedMethod):
    prompt: PromptText = "Which key words in the text show this? List them, separated by commas."

    name: ClassVar = "self_highlight"
    result_shape: ClassVar = "spans"

    def ask(
        self,
        model: PromptedClassifier,
        inputs: Sequence[Texts],
        targets: Sequence[int],
        progress: Progress,
    ) -> list[tuple[Result, Exchange]]:
        prompts = [self.messages(model, *each) for each in zip(inputs, targets, strict=True)]
        replies, results = model.write(prompts, progress), list[tuple[Result, Exchange]]()
        for whole, target, prompt, reply in zip(inputs, targets, prompts, replies, strict=True):
            texts = model.split(whole)[0]
            is_whole = reply.status == "answered" and not is_refusal(reply.text)
            phrases = named_phrases(reply.text) if is_whole else []
            chosen, absent = words_named(texts, phrases)
            selection = [
                (index in chosen) if is_read else None
                for index, is_read in enumerate(model.words_read(texts))
            ]
            counts: dict[str, float] = {"phrases_named": len(phrases), "phrases_absent": absent}
            spans = replace(Spans.of(texts, target, selection), reached=counts)
            results.append((spans, Exchange.of(prompt, reply, is_readable=any(selection))))
        return results


def named_phrases(reply: str) -> list[str]:
    """Return the phrases that a reply lists: those in quotation marks, if it has any."""
    if not (phrases := [a or b for a, b in _QUOTED.findall(reply) if not (a or b).endswith(":")]):
        listed = _SEPARATOR.split(_INTRODUCTION.sub("", reply))
        phrases = [_LIST_MARK.sub("", phrase) for phrase in listed]
    return list(dict.fromkeys(phrase.strip() for phrase in phrases if _PART.search(phrase)))


def words_named(texts: Texts, phrases: Sequence[str]) -> tuple[set[int], int]:
    """Return the words wherever a phrase occurs, and the number of phrases that occur nowhere.

    Case and punctuation are ignored. A word that is not there may match its regular English
    inflection, since models name `moment` for `moments`.
    """
    parts, owners = _parts(texts)
    chosen, absent = set[int](), 0

    def places(wanted: list[str]) -> set[int]:
        starts = (at for at in range(len(parts)) if parts[at : at + len(wanted)] == wanted)
        return {owners[at + step] for at in starts for step in range(len(wanted))}

    for phrase in phrases:
        found = places(_parts([phrase])[0])
        # Some models list single words without commas between them.
        each = [places(own) for word in phrase.split() if (own := _parts([word])[0])]
        if not found and all(each):
            found = set().union(*each)
        if not found and len(own := _parts([phrase])[0]) == 1 and len(own[0]) > 2:
            found = set[int]().union(*(places([own[0] + ending]) for ending in _ENDINGS))
        chosen, absent = chosen | found, absent + (not found)
    return chosen, absent


def _parts(texts: Sequence[str]) -> tuple[list[str], list[int]]:
    """Return the runs of letters and digits in the texts, and the word that each is in."""
    found = [
        (part, index)
        for index, word in enumerate(split_words(texts))
        for part in _PART.findall(word.text.casefold())
    ]
    return [part for part, _ in found], [index for _, index in found]
