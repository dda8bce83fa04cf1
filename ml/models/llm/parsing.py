"""Finding the choice that a language model's reply gives.

A choice counts only where it is stated as the answer. Guessing any further would score a mere
mention, as in `There is no way to tell`, and would overstate the model.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

VERDICT = re.compile(r"\banswer\W{0,3}(?::|\bis\b:?)", re.IGNORECASE)
"""The words that introduce a final answer."""

_WRAPPING = " \n.!*\"'`“”‘’:"
_OPENERS = r"[\s*_#>\"'`“‘«(\[-]*"
_CLOSERS = r"(?:[^\S\n]|[*_\"'`”’»\]])*"
_SENTENCE_START = re.compile(rf"(?:\A|[\n.!?。！]){_OPENERS}\Z")
_VERDICT_LINE = re.compile(rf"^{_OPENERS}(?:the |my )?(?:final |correct )?\Z", re.I | re.M)
_LEAD_IN = re.compile(
    r"(?:(?:\b(?:is|it['’]s|was|be|as|say|so|choose|chose|decided|therefore)\b"
    r"(?: (?:\w+ly|overall|very|quite|rather|somewhat))?(?P<article> an?\b)?)|[:：是为])"
    rf"{_OPENERS}\Z",
    re.I,
)
_CLAUSE_END = re.compile(
    rf"的?{_CLOSERS}(?:\Z|[\n.!,;:()。！，；–—]|- |(?:because|since|as|overall)\b"
    r"|is (?:correct|right|the (?:\w+ )?answer)\b)",
    re.I,
)
_JOINING = re.compile(r"[\W_]*(?:(?:or|and)\W+)?", re.I)
_DOUBT = re.compile(
    r"(?:\b(?:not|no|never|neither|cannot|unable|refuse|hardly|barely|if|whether|unless)\b"
    r"|n['’]t\b|[不没非])[^.!?,;:\n。，]*\Z",
    re.I,
)
_CONTEXT = 200
"""The number of characters before a mention that can bear on it."""


class Mention(NamedTuple):
    choice: int
    start: int
    end: int


def choice_in(reply: str, names: Sequence[str]) -> int | None:
    """Return the index of the one choice that the reply gives as its answer, or None."""
    found = answer_in(reply, names)
    return None if found is None else found.choice


def answer_in(reply: str, names: Sequence[str], letters: Sequence[str] = ()) -> Mention | None:
    """Return the place where the reply gives its answer, by a choice's name or its letter."""
    keys = list(map(_plain, names))
    for bare in (reply.strip(), reply.strip(_WRAPPING)):
        choice = keys.index(_plain(bare)) if _plain(bare) in keys else None
        if (letter := bare.strip("()[]").upper()) in letters:
            choice = letters.index(letter)
        if choice is not None:
            return Mention(choice, start := reply.index(bare), start + len(bare))
    mentions = _mentions(reply, names, letters)
    begin = _after_the_last_verdict(reply, mentions)
    mentions = [each for each in mentions if each.start >= begin]
    if not mentions or _DOUBT.search(_before(reply, begin).rstrip(":")):
        return None
    first = mentions[0]
    if re.fullmatch(_OPENERS, reply[begin : first.start]) and _CLAUSE_END.match(reply, first.end):
        # A reply that opens with a choice may go on to discuss the others, but not to list them.
        is_list = any(_is_listed(reply, first, other) for other in mentions)
        return None if is_list else first
    if len({each.choice for each in mentions if _plain(reply[each.start : each.end]) != "a"}) > 1:
        return None
    stated = [each for each in mentions if _is_stated(reply, each)]
    return stated[0] if len({each.choice for each in stated}) == 1 else None


def _mentions(reply: str, names: Sequence[str], letters: Sequence[str]) -> list[Mention]:
    forms = [
        (index, r"(?i:" + r"[\s_]+".join(map(re.escape, words)) + ")")
        # Longer names are matched first, so that "not spam" is not taken for "spam".
        for index, name in sorted(enumerate(names), key=lambda each: -len(each[1]))
        if (words := name.replace("_", " ").strip().rstrip(".").split())
    ]
    forms += [
        (index, rf"(?i:(?:option|choice):? )?[*(]*{letter}") for index, letter in enumerate(letters)
    ]
    either = "|".join(f"({pattern})" for _, pattern in forms)
    # Scripts without spaces have no word boundaries.
    letter = r"[^\W\u3040-\u9fff]"
    found = re.finditer(rf"(?<!{letter})(?:{either})(?!{letter})", reply) if forms else ()
    return [Mention(forms[(each.lastindex or 1) - 1][0], *each.span()) for each in found]


def _after_the_last_verdict(reply: str, mentions: Sequence[Mention]) -> int:
    """Return where the final answer begins. `This answer is based on…` introduces none."""
    starts = {each.start for each in mentions}
    for verdict in reversed(list(VERDICT.finditer(reply))):
        gap = re.compile(_OPENERS).match(reply, verdict.end())
        is_followed = gap and starts.intersection(range(verdict.end(), gap.end() + 1))
        is_line = ":" in verdict[0] and _VERDICT_LINE.search(_before(reply, verdict.start()))
        if is_followed or is_line:
            return verdict.end()
    return 0


def _is_listed(reply: str, first: Mention, other: Mention) -> bool:
    if other.choice == first.choice or not _CLAUSE_END.match(reply, other.end):
        return False
    is_next = _JOINING.fullmatch(reply, first.end, other.start)
    return bool(is_next or _SENTENCE_START.search(_before(reply, other.start)))


def _is_stated(reply: str, mention: Mention) -> bool:
    before = _before(reply, mention.start)
    lead_in = _LEAD_IN.search(before)
    if _DOUBT.search(before.rstrip(": ")) or not (lead_in or _SENTENCE_START.search(before)):
        return False
    describes_a_noun = lead_in and lead_in["article"] and mention.end - mention.start > len("yes")
    return bool(describes_a_noun or _CLAUSE_END.match(reply, mention.end))


def _before(reply: str, position: int) -> str:
    return reply[max(0, position - _CONTEXT) : position]


def _plain(text: str) -> str:
    return re.sub(r"[^\S\n]+|_", " ", text).casefold().strip()
