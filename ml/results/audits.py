"""Audits of two ways to score well without understanding the model: ceiling and leakage."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

import scipy

from ..conditions import PREFERENCE, condition_full_title, condition_title
from ..pages.blocks import BLOCKS
from ..pages.blocks.base import AuditedCards, Block, LeakRule
from ..pages.blocks.free_text import TextExplanation
from .record import Setup
from .telling_words import telling_word_rule

_CEILING_SHARE = 0.8
_NEARLY_ALWAYS = 0.9
_LEAK_ALPHA = 0.01
_FEWEST_FOR_RELIANCE = 4
_UNEQUAL_LENGTHS = 2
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
    by_rule_names_shown: float | None = None
    """For written explanations, the best rule's replication with the classes' names left in."""
    by_rule_names_hidden: float | None = None


@dataclass(frozen=True)
class Finding:
    is_warning: bool
    words: str


def audits_of(setup: Setup) -> list[Audit]:
    """Return each condition's audit. A study with no model has no output to give away."""
    audits, items = [], setup.scored_items
    for condition in setup.conditions if items[0].model_output is not None else ():
        cards, count = [item.cards[condition] for item in items], len(items)
        wrong = sum(item.gold != item.cards[condition].model_output for item in items)
        chance = Counter(card.model_output for card in cards).most_common(1)[0][1] / count
        shown = [card.blocks for card in cards]
        best, both = _best_rule(setup, condition, shown, chance), list[float]()
        if _has_written_explanations(setup, condition):
            named = [card.unhidden or card.blocks for card in cards]
            hidden = [
                [block.hiding(item.options or setup.label_names) for block in blocks]
                for item, blocks in zip(items, shown, strict=True)
            ]
            both = [_best_rule(setup, condition, each, chance)[1] for each in (named, hidden)]
        has_gold = all(item.gold is not None for item in items)
        right = (count - wrong) / count if has_gold else None
        audits.append(
            Audit(condition, count, wrong if has_gold else None, right, chance, *best, *both)
        )
    return audits


def leaking_conditions(setup: Setup) -> list[str]:
    """Return the conditions that give away the output to people who are asked for it."""
    audits = audits_of(setup) if "simulatability" in setup.file.design.asked else []
    return [audit.condition for audit in audits if audit.leaks]


def design_findings(setup: Setup, audits: Sequence[Audit]) -> tuple[Finding, list[Finding]]:
    """Return what the items leave room to show, and what could be told without reading them."""
    asked = setup.file.design.asked
    if "simulatability" in asked:
        return _ceiling_finding(setup), leakage_findings(audits)
    harmless = [
        Finding(
            False,
            "Annotators are not asked to predict the model's output, so leakage does not apply.",
        )
    ]
    if not setup.file.has_model:
        harmless = [Finding(False, "The study has no model, so there is no output to leak.")]
    if PREFERENCE in asked:
        return _length_finding(setup), harmless
    if "accuracy" in asked and setup.file.has_model and setup.has_gold:
        return _advice_finding(setup), harmless
    return _label_finding(setup), harmless


def _advice_finding(setup: Setup) -> Finding:
    """Say how well copying the model would do, and whether there are enough items of each kind."""
    items, counts = setup.scored_items, []
    for name in setup.conditions:
        counts.append(sum(item.gold == item.cards[name].model_output for item in items))
    fewest, most, count = min(counts), max(counts), len(items)
    right = f"{fewest} to {most}" if most > fewest else str(most)
    said = (
        f"{'Each' if setup.own_models else 'The'} model is right on {right} of the {count} "
        f"items, so copying it is right {'up to ' * (most > fewest)}{most / count:.0%} of the time."
    )
    scarce = min(fewest, count - most)
    if not setup.protocol.measures_reliance or scarce >= _FEWEST_FOR_RELIANCE:
        return Finding(
            False, f"{said} Annotators can beat the model only by correcting it on the others."
        )
    measure, kind = ("AI reliance", "right") if scarce == fewest else ("self-reliance", "wrong")
    return Finding(
        True,
        f"{said} Relative {measure} rests on the {scarce} on which it is {kind}, which is too few "
        "for a useful interval. Add such items, or choose balanced sampling.",
    )


def _length_finding(setup: Setup) -> Finding:
    """Say whether a preference could be one for length alone."""
    lengths = {
        name: fmean(
            sum(
                b.word_count()
                for b in item.cards[name].blocks
                if b.is_explanation and not b.shows_item
            )
            for item in setup.scored_items
        )
        for name in setup.conditions
    }
    written = {name: words for name, words in lengths.items() if words}
    if len(written) < 2:
        return Finding(False, "Annotators are asked for their opinion, so there is no ceiling.")
    listed = ", ".join(f"{condition_title(name)} {words:.0f}" for name, words in written.items())
    said = f"The written explanations' mean lengths in words are: {listed}."
    if max(written.values()) < _UNEQUAL_LENGTHS * min(written.values()):
        return Finding(False, said)
    return Finding(True, f"{said} A preference between them could be due to length alone.")


def _label_finding(setup: Setup) -> Finding:
    if not setup.metrics or not setup.has_gold:
        return Finding(False, "No answer is right or wrong, so there is no ceiling.")
    items = setup.scored_items
    share = Counter(item.gold for item in items).most_common(1)[0][1] / len(items)
    said = f"Always giving the same answer is right on {share:.0%} of these items."
    return Finding(share >= _CEILING_SHARE, said)


def _ceiling_finding(setup: Setup) -> Finding:
    items = setup.scored_items
    if setup.file.items.label is None:
        return Finding(
            False,
            "The items have no gold labels, so the audit cannot tell how often the correct answer "
            "matches the model's output.",
        )
    if not setup.has_gold:
        return Finding(
            False,
            "No one has labelled the edits, so the audit cannot tell how often the correct answer "
            "matches the model's output. Read some edits in the preview: an edit may also change "
            "the correct answer.",
        )
    right = sum(item.gold == item.model_output for item in items)
    share, wrong = right / len(items), len(items) - right
    said = (
        f"The model is right on {right} of the {len(items)} items, so someone who ignores it and "
        f"answers correctly replicates it {share:.0%} of the time."
    )
    if share < _CEILING_SHARE:
        return Finding(
            False, f"{said} The other {wrong} can show whether annotators understand the model."
        )
    rest = f"Only {wrong} can" if wrong else "No item can"
    remedy = "To draw as many wrong predictions as right ones, choose balanced sampling."
    if setup.file.design.sampling == "balanced":
        remedy = (
            "Balanced sampling uses the original texts, so add edits that the model gets wrong."
        )
    return Finding(
        True, f"{said} {rest} show whether annotators can predict the model's mistakes. {remedy}"
    )


def leakage_findings(audits: Sequence[Audit]) -> list[Finding]:
    findings = [
        Finding(
            True,
            f"{condition_full_title(audit.condition)} leaks the model's output. Without reading "
            f"the item, one can {audit.rule}, and match the model {audit.by_rule:.0%} of the "
            f"time, against {audit.by_commonest_output:.0%} by always giving its most frequent "
            "output."
            + " To prevent this, turn off the setting that shows the examples' labels."
            * ("label" in audit.rule),
        )
        for audit in audits
        if audit.leaks
    ]
    if (chance := max(audit.by_commonest_output for audit in audits)) >= _CEILING_SHARE:
        lopsided = (
            f"Always giving the same answer matches the model on {chance:.0%} of these items."
        )
        findings.append(Finding(True, lopsided))
    unfound = (
        "No leakage was found: no rule that the audit tried predicts the model's output clearly "
        "better than a constant guess."
    )
    return (findings or [Finding(False, unfound)]) + [
        Finding(
            False,
            f"In {condition_title(audit.condition)}, the best such rule matches the model "
            f"{audit.by_rule_names_shown:.0%} of the time with the classes' names shown, and "
            f"{audit.by_rule_names_hidden:.0%} with them hidden.",
        )
        for audit in audits
        if audit.by_rule_names_shown is not None
    ]


def _has_written_explanations(setup: Setup, condition: str) -> bool:
    """Return whether a condition shows a language model's own text, or hides classes in any."""
    if not any(block.has_free_text for block in setup.scored_items[0].cards[condition].blocks):
        return False
    settings = setup.file.known_conditions()[condition].settings
    is_ours = setup.prompting is not None and bool(settings.methods)
    return is_ours or settings.hidden_words is not None


def _best_rule(
    setup: Setup, condition: str, blocks: Sequence[Sequence[Block]], chance: float
) -> tuple[str, float, bool]:
    """Return the best rule for these cards, its replication, and whether that is a leak."""
    outputs = [item.cards[condition].model_output for item in setup.scored_items]
    best, count = (_COMMONEST, chance, False), len(outputs)
    for rule, guesses, is_fitted in _leak_rules(setup, condition, blocks):
        hits = sum(guess == output for guess, output in zip(guesses, outputs, strict=True))
        if hits / count > best[1]:
            is_plain = not is_fitted and hits / count >= _NEARLY_ALWAYS
            is_significant = bool(scipy.special.bdtrc(hits - 1, count, chance) < _LEAK_ALPHA)
            best = (rule, hits / count, is_plain or is_significant)
    return best


def _leak_rules(
    setup: Setup, condition: str, shown: Sequence[Sequence[Block]]
) -> Iterator[LeakRule]:
    """Yield the rules of each block that the condition shows beside the judged items."""
    items, names = setup.scored_items, setup.label_names
    cards = AuditedCards(
        blocks=shown,
        outputs=[item.cards[condition].model_output or "" for item in items],
        class_names=[
            {text: name for text, name in zip(item.options or names, names, strict=True) if text}
            for item in items
        ],
    )
    for kind in BLOCKS.values():
        own = ([block for block in blocks if type(block) is kind] for blocks in cards.blocks)
        for column in zip(*own, strict=False):
            yield from kind.leak_rules(column, cards)
    if _has_written_explanations(setup, condition):
        texts = [" ".join(b.text for b in own if isinstance(b, TextExplanation)) for own in shown]
        yield telling_word_rule(texts, cards.outputs)
