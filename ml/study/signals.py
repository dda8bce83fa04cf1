"""Optional signals that a participant handed the task to a chatbot.

The browser counts events on each page. Only those counts are stored, and never any text or key.
A signal can raise a flag for the researcher, but never excludes anyone or changes their pay.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

MAX_COUNT = 1_000_000
"""The largest count that one page can report. static/signals.js stops counting there."""
COPYING_PAGES = 2
PASTING_CHARACTERS = 20
AWAY_SECONDS = 3
AWAY_ITEMS = 2
AWAY_SHARE = 0.25
TYPING_CHARACTERS = 40
TYPING_SHARE = 0.5

PageCounts = Mapping[str, int]
"""The counts from one page, under the names of the fields of `SignalCounts`."""


class SignalKind(NamedTuple):
    flag: str
    counts: tuple[str, ...]
    """The names of the counts that the browser reports for this signal."""
    description: str
    """What is counted, as a phrase for the methods paragraph."""
    threshold: str
    """What raises the flag, as a phrase for the methods paragraph."""


SIGNALS = {
    "copy": SignalKind(
        "copying",
        ("copies",),
        "copying text from a page",
        f"copying text on {COPYING_PAGES} or more pages",
    ),
    "paste": SignalKind(
        "pasting",
        ("pastes", "pasted_characters"),
        "pasting into an answer box",
        f"pasting {PASTING_CHARACTERS} or more characters",
    ),
    "tab": SignalKind(
        "tab_switching",
        ("tab_switches", "seconds_away"),
        "leaving the study's tab",
        f"leaving the tab for {AWAY_SECONDS} seconds or more on at least {AWAY_SHARE:.0%} of the "
        f"items (and at least {AWAY_ITEMS})",
    ),
    "typing": SignalKind(
        "little_typing",
        ("typed_characters",),
        "typing too little for the text that was sent",
        f"typing under {TYPING_SHARE:.0%} of the {TYPING_CHARACTERS} or more characters sent",
    ),
}
SIGNAL_FLAGS = tuple(kind.flag for kind in SIGNALS.values())
SIGNAL_PHRASES = {name: kind.description for name, kind in SIGNALS.items()}

_COUNT = re.compile(r"([a-z_]{1,40})=([0-9]{1,7})")
_LONGEST_REPORT = 500


class SignalCounts(NamedTuple):
    """One participant's totals. The fields are the columns of signals.csv.

    A count is None if the study does not collect it, or if none of the person's pages reported it.
    """

    annotator: str
    pages_counted: int | None = None
    """The number of answered pages for which the browser reported counts."""
    copies: int | None = None
    pastes: int | None = None
    pasted_characters: int | None = None
    tab_switches: int | None = None
    seconds_away: int | None = None
    typed_characters: int | None = None
    sent_characters: int | None = None
    """The length of the free-text answers on the counted pages, as measured by the server."""


def count_names(signals: Iterable[str]) -> list[str]:
    """Return the names of the counts that the browser reports for these signals."""
    return [name for signal in signals for name in SIGNALS[signal].counts]


def parse_counts(report: str, signals: Sequence[str]) -> dict[str, int] | None:
    """Parse a browser's report, such as "copies=2&pastes=0", keeping only the chosen signals.

    A report that is missing, malformed or absurd gives None. It is never an error, since that
    would cost someone their answer.
    """
    if not signals or len(report) > _LONGEST_REPORT:
        return None
    given = {found[1]: int(found[2]) for found in map(_COUNT.fullmatch, report.split("&")) if found}
    names = count_names(signals)
    if not all(name in given and given[name] <= MAX_COUNT for name in names):
        return None
    return {name: given[name] for name in names}


def total_counts(annotator: str, pages: Sequence[PageCounts]) -> SignalCounts:
    """Add up the counts from those of a participant's pages that have any."""
    if not pages:
        return SignalCounts(annotator)
    return SignalCounts(annotator, len(pages), **{name: _sum(pages, name) for name in pages[0]})


def signal_flags(pages: Sequence[PageCounts], items: Sequence[Sequence[PageCounts]]) -> list[str]:
    """Return the flags that a participant's counts raise. With no counts there are none.

    `pages` has every page with counts. `items` has, for each judged item, those of its own pages.
    Only items count towards leaving the tab, since people are invited to take breaks.
    """
    items_away = sum(_sum(own, "seconds_away") >= AWAY_SECONDS for own in items)
    typed, sent = _sum(pages, "typed_characters"), _sum(pages, "sent_characters")
    raised = {
        "copy": sum(bool(page.get("copies")) for page in pages) >= COPYING_PAGES,
        "paste": _sum(pages, "pasted_characters") >= PASTING_CHARACTERS,
        "tab": items_away >= max(AWAY_ITEMS, AWAY_SHARE * len(items)),
        "typing": sent >= TYPING_CHARACTERS and typed < TYPING_SHARE * sent,
    }
    return [SIGNALS[signal].flag for signal, is_raised in raised.items() if is_raised]


def _sum(pages: Iterable[PageCounts], name: str) -> int:
    return sum(page.get(name, 0) for page in pages)
