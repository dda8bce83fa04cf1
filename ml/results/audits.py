"""Two ways in which a study can be passed without understanding the model."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np
from scipy.special import bdtrc

from ..conditions import condition_title
from ..data.words import split_words
from .record import Card, Mark, Marked, Setup

_HIGH = 0.8
_NEARLY_ALWAYS = 0.9
_UNLIKELY = 0.01
_COMMONEST = "always give the commonest output"


@dataclass(frozen=True)
class Audit:
    """The fields are the columns of audits.csv. Rates are shares of the study's items."""

    condition: str
    items: int
    model_wrong: int | None
    by_answering_correctly: float | None
    """Neither is known without gold labels."""
    by_commonest_output: float
    rule: str
    """The best of those that never read the item."""
    by_rule: float
    leaks: bool


@dataclass(frozen=True)
class Finding:
    is_warning: bool
    words: str


def audits_of(setup: Setup) -> list[Audit]:
    audits, items = [], setup.scored_items
    for condition in setup.conditions:
        cards, count = [item.cards[condition] for item in items], len(items)
        wrong = sum(item.gold != item.cards[condition].model_output for item in items)
        chance = Counter(card.model_output for card in cards).most_common(1)[0][1] / count
        best = (_COMMONEST, chance, False)
        for rule, guesses, is_fitted in _rules(cards, list((setup.file.labels or {}).values())):
            hits = sum(g == card.model_output for g, card in zip(guesses, cards, strict=True))
            if hits / count > best[1]:
                is_plain = not is_fitted and hits / count >= _NEARLY_ALWAYS
                best = (
                    rule,
                    hits / count,
                    is_plain or bool(bdtrc(hits - 1, count, chance) < _UNLIKELY),
                )
        has_gold = all(item.gold is not None for item in items)
        right = (count - wrong) / count if has_gold else None
        audits.append(Audit(condition, count, wrong if has_gold else None, right, chance, *best))
    return audits


def ceiling_finding(setup: Setup) -> Finding:
    items = setup.scored_items
    if not setup.has_gold:
        return Finding(
            False,
            "No one has labelled the edits, so there is no telling how far answering correctly "
            "would go. Read some in the preview: an edit may also change the right answer.",
        )
    right = sum(item.gold == item.model_output for item in items)
    share, wrong = right / len(items), len(items) - right
    said = (
        f"The model is right on {right} of the {len(items)} items, so someone who ignores it and "
        f"answers correctly replicates it {share:.0%} of the time."
    )
    if share < _HIGH:
        return Finding(False, f"{said} The other {wrong} can show whether people understand it.")
    rest = f"Only {wrong} can" if wrong else "No item can"
    return Finding(
        True,
        f"{said} {rest} show whether people foresee its mistakes. For as many wrong predictions as "
        'right ones, set design.sampling = "balanced".',
    )


def leakage_findings(audits: Sequence[Audit]) -> list[Finding]:
    findings = [
        Finding(
            True,
            f"{condition_title(audit.condition)} gives the output away. Without reading the item, "
            f"one can {audit.rule}, and match the model {audit.by_rule:.0%} of the time, against "
            f"{audit.by_commonest_output:.0%} by always giving its commonest output."
            + " To hide those labels, set design.show_labels = false."
            * ("label" in audit.rule),
        )
        for audit in audits
        if audit.leaks
    ]
    if (chance := max(audit.by_commonest_output for audit in audits)) >= _HIGH:
        lopsided = f"Giving one answer throughout matches the model on {chance:.0%} of these items."
        findings.append(Finding(True, lopsided))
    unfound = "No rule that was tried recovers the output clearly better than a constant guess."
    return findings or [Finding(False, unfound)]


def _rules(
    cards: Sequence[Card], names: Sequence[str]
) -> Iterator[tuple[str, Sequence[str | None], bool]]:
    """Each rule that applies, its guesses, and whether it had to be fitted."""
    contents = [card.content for card in cards]
    if all("decision" in content for content in contents):
        yield "copy the decision that is shown", [c["decision"] for c in contents], False
    if len(cards) > 2 and all("edit" in content and "decision" in content for content in contents):
        yield "keep or change the decision by how much was edited", _by_edits(cards), True
    labels = [[example["label"] for example in c.get("examples", [])] for c in contents]
    if all(shown and all(shown) for shown in labels):
        commonest = [Counter(shown).most_common(1)[0][0] for shown in labels]
        yield "take the commonest label among the examples", commonest, False
        yield "take the first example's label", [shown[0] for shown in labels], False
    if all("explanation" in content for content in contents):
        named = [_last_named(content["explanation"], names) for content in contents]
        yield "give the last class that the explanation names", named, False
    if len(cards) > 2 and all(c.get("shaded") or c.get("spans") for c in contents):
        yield "go by how much of the text has each mark", _by_marks(cards), True


def _last_named(explanation: str, names: Sequence[str]) -> str | None:
    # The longest first, so that "not spam" is not taken for "spam".
    names = sorted(names, key=len, reverse=True)
    either = "|".join(f"({re.escape(name)})" for name in names)
    found = list(re.finditer(rf"(?<![a-z0-9])(?:{either})(?![a-z0-9])", explanation, re.I))
    return names[(found[-1].lastindex or 1) - 1] if names and found else None


def _by_marks(cards: Sequence[Card]) -> list[str]:
    shares = _shares([card.content["texts"] for card in cards])
    return _nearest(shares, [card.model_output for card in cards])


def _by_edits(cards: Sequence[Card]) -> list[str]:
    """Where it guesses a change, it takes the commonest of the other outputs."""
    shown = [card.content["decision"] for card in cards]
    kept = [decision == card.model_output for decision, card in zip(shown, cards, strict=True)]
    guesses = _nearest(_shares([card.content["edit"] for card in cards]), kept)
    outputs = [name for name, _ in Counter(card.model_output for card in cards).most_common()]
    return [
        decision if keeps else next((name for name in outputs if name != decision), decision)
        for decision, keeps in zip(shown, guesses, strict=True)
    ]


def _shares(marked: Sequence[Marked]) -> np.ndarray:
    """For each item, the share of its words with each mark."""
    marks = get_args(Mark)
    shares = np.zeros((len(marked), len(marks)))
    for row, texts in enumerate(marked):
        for words, mark in (piece for text in texts for piece in text):
            shares[row, marks.index(mark)] += len(split_words([words]))
    return shares / np.maximum(shares.sum(1, keepdims=True), 1)


def _nearest(shares: np.ndarray, kinds: Sequence[Any]) -> list[Any]:
    """For each item, the kind whose other items have, on average, the nearest shares."""
    names, numbers = np.unique(kinds, return_inverse=True)
    distances = np.full((len(shares), len(names)), np.inf)
    for number in range(len(names)):
        is_own = numbers == number
        others = is_own.sum() - is_own
        sums = shares[is_own].sum(0) - shares * is_own[:, None]
        centres = sums / np.maximum(others, 1)[:, None]
        distances[others > 0, number] = ((shares - centres) ** 2).sum(1)[others > 0]
    return names[distances.argmin(1)].tolist()
