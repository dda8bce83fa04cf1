"""Two ways in which a study can be passed without understanding the model."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np
from scipy.special import bdtrc

from ..data.words import split_words
from ..study.conditions import condition_title
from .record import Card, Mark, Setup

_HIGH = 0.8
_NEARLY_ALWAYS = 0.9
_UNLIKELY = 0.01
_COMMONEST = "always give the commonest output"


@dataclass(frozen=True)
class Audit:
    """The fields are the columns of audits.csv. Rates are shares of the study's items."""

    condition: str
    items: int
    model_wrong: int
    by_answering_correctly: float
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
        audits.append(Audit(condition, count, wrong, (count - wrong) / count, chance, *best))
    return audits


def ceiling_finding(setup: Setup) -> Finding:
    items = setup.scored_items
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
    """The output whose other items have, on average, the nearest shares of each mark."""
    marks = get_args(Mark)
    shares = np.zeros((len(cards), len(marks)))
    for row, card in enumerate(cards):
        for words, mark in (piece for text in card.content["texts"] for piece in text):
            shares[row, marks.index(mark)] += len(split_words([words]))
    shares /= np.maximum(shares.sum(1, keepdims=True), 1)
    names, outputs = np.unique([card.model_output for card in cards], return_inverse=True)
    distances = np.full((len(cards), len(names)), np.inf)
    for output in range(len(names)):
        is_own = outputs == output
        others = is_own.sum() - is_own
        centres = (shares[is_own].sum(0) - shares * is_own[:, None]) / np.maximum(others, 1)[
            :, None
        ]
        distances[others > 0, output] = ((shares - centres) ** 2).sum(1)[others > 0]
    return [str(name) for name in names[distances.argmin(1)]]
