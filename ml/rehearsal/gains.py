"""The gains that a rehearsal plants: reading them, checking them, and making room for them."""

import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from ..conditions import PREFERENCE, RATINGS, condition_full_title, condition_title
from ..errors import InputError, quoted, suggestion
from ..study.protocols.base import Protocol

Gains = Mapping[str, float]
"""Each condition's gain, as a proportion. A condition that is left out has none."""

_LOWEST_RATE, _HIGHEST_RATE = 0.05, 0.95


def parse_gains(texts: Iterable[str], conditions: Sequence[str]) -> dict[str, float]:
    """Parse each CONDITION=X. A condition is named by its name or its title, in any case."""
    gains = dict[str, float]()
    for text in texts:
        given, _, amount = text.rpartition("=")
        if not given.strip():
            raise InputError(
                f"--gain: {quoted([text])} should be CONDITION=X, such as {conditions[-1]}=10."
            )
        if (condition := _condition_named(given.strip(), conditions)) in gains:
            raise InputError(f"--gain: {condition!r} is given twice.")
        gains[condition] = _signed_proportion(amount.strip())
    return gains


def checked_gains(gains: Gains, protocol: Protocol, *, has_right_answers: bool) -> dict[str, float]:
    """Return the gains that are not zero, in the design's order. Refuse any that cannot be met."""
    named = {_condition_named(name, protocol.conditions): gain for name, gain in gains.items()}
    every = {name: round(named.get(name, 0.0), 6) for name in protocol.conditions}
    if not any(every.values()):
        return {}
    if not _has_outcome(protocol, has_right_answers):
        raise InputError(
            "A gain cannot be simulated: this study has no correct answer, and no rating on a "
            "bounded scale that belongs to one condition. Rehearse it without gains."
        )
    if protocol.design.asked == [PREFERENCE]:
        values, room, outcome = list(every.values()), _HIGHEST_RATE - 0.5, "a win rate from 50%"
    else:
        values, room, outcome = [0, *every.values()], _HIGHEST_RATE - _LOWEST_RATE, "a score"
    if round(spread := max(values) - min(values), 6) > round(room, 6):
        raise InputError(
            f"These gains would move {outcome} by {100 * spread:g} points, and {100 * room:.0f} is "
            f"the most, since scripts score between {_LOWEST_RATE:.0%} and {_HIGHEST_RATE:.0%}."
        )
    return {name: gain for name, gain in every.items() if gain}


def base_rate(usual: float, gains: Gains) -> float:
    """Return the score without a gain: the usual one, or the nearest that leaves room for all."""
    values = [0, *gains.values()]
    return min(max(usual, _LOWEST_RATE - min(values)), _HIGHEST_RATE - max(values))


def describe_gains(gains: Gains) -> str:
    """Return a phrase such as "gains of +10 points for LIME, −5 points for Random"."""
    each = [
        f"{100 * gain:+g}".replace("-", "−")
        + f" point{'s' * (abs(gain) != 0.01)} for {condition_full_title(name)}"
        for name, gain in sorted(gains.items(), key=lambda pair: (-pair[1], pair[0]))
    ]
    return f"{'gains' if each[1:] else 'a gain'} of {', '.join(each)}" if each else "no gains"


def _has_outcome(protocol: Protocol, has_right_answers: bool) -> bool:
    design = protocol.design
    if design.asked == [RATINGS]:
        moments = ["item"] if protocol.is_within else ["item", "middle", "end"]
        return any(extra.span for extra in design.extras_at(*moments))
    return has_right_answers or not design.asks_for_labels


def _condition_named(given: str, conditions: Sequence[str]) -> str:
    if given in conditions:
        return given
    spellings = {s.casefold(): name for name in conditions for s in (condition_title(name), name)}
    if given.casefold() not in spellings:
        hint = suggestion(given, conditions)
        raise InputError(f"--gain: the study has no condition {quoted([given])}. {hint}")
    return spellings[given.casefold()]


def _signed_proportion(text: str) -> float:
    """Parse a gain. A percentage, or a number of 1 or more either way, is in points."""
    with suppress(ValueError):
        if math.isfinite(value := float(text.replace("−", "-").removesuffix("%"))):
            return value / 100 if abs(value) >= 1 or text.endswith("%") else value
    raise InputError(f"--gain: {quoted([text])} is not a gain such as 0.1, 10 or -5%.")
