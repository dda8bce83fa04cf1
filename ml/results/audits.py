"""Audits of two ways to score well without understanding the model: ceiling and leakage."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from scipy.special import bdtrc

from ..conditions import condition_title
from ..pages.blocks import BLOCKS
from ..pages.blocks.base import AuditedCards, LeakRule
from .record import Setup

_CEILING_SHARE = 0.8
_NEARLY_ALWAYS = 0.9
_LEAK_ALPHA = 0.01
_COMMONEST = "always give the commonest output"


@dataclass(frozen=True)
class Audit:
    """One row of audits.csv. Rates are shares of the study's items."""

    condition: str
    items: int
    model_wrong: int | None
    by_answering_correctly: float | None
    """The replication from answering correctly. Like `model_wrong`, it needs gold labels."""
    by_commonest_output: float
    rule: str
    """The description of the best rule that guesses the output without reading the item."""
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
        for rule, guesses, is_fitted in _leak_rules(setup, condition):
            hits = sum(g == card.model_output for g, card in zip(guesses, cards, strict=True))
            if hits / count > best[1]:
                is_plain = not is_fitted and hits / count >= _NEARLY_ALWAYS
                best = (
                    rule,
                    hits / count,
                    is_plain or bool(bdtrc(hits - 1, count, chance) < _LEAK_ALPHA),
                )
        has_gold = all(item.gold is not None for item in items)
        right = (count - wrong) / count if has_gold else None
        audits.append(Audit(condition, count, wrong if has_gold else None, right, chance, *best))
    return audits


def ceiling_finding(setup: Setup) -> Finding:
    items = setup.scored_items
    if setup.file.items.label is None:
        return Finding(
            False,
            "The items have no gold labels, so there is no telling how far answering correctly "
            "would go.",
        )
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
    if share < _CEILING_SHARE:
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
    if (chance := max(audit.by_commonest_output for audit in audits)) >= _CEILING_SHARE:
        lopsided = f"Giving one answer throughout matches the model on {chance:.0%} of these items."
        findings.append(Finding(True, lopsided))
    unfound = "No rule that was tried recovers the output clearly better than a constant guess."
    return findings or [Finding(False, unfound)]


def _leak_rules(setup: Setup, condition: str) -> Iterator[LeakRule]:
    """Yield the rules of each block that the condition shows beside the judged items."""
    items, names = setup.scored_items, setup.label_names
    cards = AuditedCards(
        blocks=[item.cards[condition].blocks for item in items],
        outputs=[item.cards[condition].model_output for item in items],
        class_names=[
            {text: name for text, name in zip(item.options or names, names, strict=True) if text}
            for item in items
        ],
    )
    for kind in BLOCKS.values():
        own = ([block for block in blocks if type(block) is kind] for blocks in cards.blocks)
        for column in zip(*own, strict=False):
            yield from kind.leak_rules(column, cards)
