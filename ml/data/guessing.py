"""Choosing the columns that the user did not name.

A column is chosen if the file's layout or its own name settles it, or if nothing else could be
meant. Otherwise the user is asked.
"""

import re
from collections.abc import Collection, Sequence

from ..errors import InputError, quoted
from .column_kinds import Kind, is_categorical, kind_of, name_words, sample_of
from .table import Table, name_key

_PAIRS = [
    *((f"{stem}{a}", f"{stem}{b}") for stem in ("text", "sentence") for a, b in ("ab", "12")),
    ("question1", "question2"),
    ("premise", "hypothesis"),
    ("question", "sentence"),
    ("question", "passage"),
    ("question", "context"),
    ("claim", "evidence"),
]
# In each of these lists, any name in the first group is preferred to any in the second.
_TEXTS = [{"text"}, {"sentence", "review", "content", "body", "tweet"}]
_LABELS = [
    {"label", "labels", "goldlabel", "gold"},
    {"class", "sentiment", "category", "target", "stance"},
]
_OUTPUTS = [{"modeloutput"}, {"output", "prediction", "predicted", "predictedlabel", "pred"}]
_LABEL_FORMS = {"id", "index", "name"}
_NOT_LABELS = {
    *("output", "prediction", "predicted", "pred", "condition", "split", "fold", "source"),
    *("lang", "language", "annotator", "worker", "author", "user", "name", "length"),
}
"""Words in the names of columns that hold categories, but not gold labels."""
KNOWN_NAMES = {"comment", "input.text", "input.label"}.union(*_TEXTS, *_LABELS, *_PAIRS)
_NAME_THE_TEXT = "Name it with --text COL, twice for a pair of texts."


class UnclearColumnError(InputError):
    """A column cannot be chosen without asking. `reason` says why, and names no option."""

    def __init__(self, table: Table, reason: str, remedy: str) -> None:
        super().__init__(f"{table.path}: {reason} {remedy}")
        self.reason = reason


def guess_texts(table: Table, *, besides: Collection[int]) -> list[int]:
    """Return the text column, or the two of a pair."""
    free = _candidates(table, "text", besides)
    if pair := named_pair(table, free):
        if not (single := _named(table, free, _TEXTS[:1])):
            return pair
        reason = f"the text could be {_either(table, single + pair)}, or the last two as a pair."
        raise UnclearColumnError(table, reason, _NAME_THE_TEXT)
    kinds = {index: kind_of(table, index) for index in free}
    if table.width == 1:
        _check_for_labels_in_the_text(table)
    readable = [i for i in free if kinds[i] not in (Kind.EMPTY, Kind.NESTED, Kind.IDENTIFIER)]
    unnamed = [i for i in readable if not _named(table, [i], _LABELS + _OUTPUTS)]
    found = (
        _named(table, [i for i in free if kinds[i] != Kind.NESTED], _TEXTS[:1])
        or _named(table, [i for i in free if kinds[i] in (Kind.PROSE, Kind.WORDS)], _TEXTS)
        or [i for i in unnamed if kinds[i] == Kind.PROSE]
    )
    # A text inside a list is a likelier one than a column of single words.
    if not found and Kind.NESTED not in kinds.values():
        found = [i for i in unnamed if kinds[i] == Kind.WORDS] or [
            i for i in unnamed if kinds[i] != Kind.MEASUREMENT
        ]
    if len(found) == 1:
        return found
    remedy = _NAME_THE_TEXT
    if found:
        raise UnclearColumnError(table, f"the text could be {_either(table, found)}.", remedy)
    if Kind.NESTED in kinds.values():
        remedy += " A dotted name such as data.0.text reaches into lists and objects."
    among = _either(table, range(table.width))
    raise UnclearColumnError(table, f"no text was found in {among}.", remedy)


def unused_texts(table: Table, *, besides: Collection[int]) -> list[int]:
    """Return the other columns that hold running text."""
    return [i for i in _candidates(table, "text", besides) if kind_of(table, i) == Kind.PROSE]


def guess_label(table: Table, *, besides: Collection[int]) -> int | None:
    """Return the label column, or None if no column could hold labels."""
    free = _candidates(table, "label", besides)
    found = free if "label" in table.layout.roles else _named(table, free, _LABELS[:1])
    found = found or _could_be_labels(table, free)
    if len(found) > 1:
        reason = f"the label could be {_either(table, found)}."
        raise UnclearColumnError(table, reason, "Name it with --label COL.")
    return found[0] if found else None


def _could_be_labels(table: Table, free: Collection[int]) -> list[int]:
    kinds = {index: kind_of(table, index) for index in free}
    short = [i for i in free if kinds[i] in (Kind.CATEGORY, Kind.WORDS, Kind.CONSTANT)]
    words = {index: name_words(_name(table, index)) for index in short}
    # `sentiment_id` and `label_name` are labels too.
    if named := [
        i
        for i in short
        if "".join(w for w in words[i] if w not in _LABEL_FORMS) in _LABELS[0] | _LABELS[1]
    ]:
        return named
    unnamed = [index for index in short if _NOT_LABELS.isdisjoint(words[index])]
    # The one column that is left may also never recur in a small file, or never vary if unnamed.
    is_alone = sum(kind not in (Kind.IDENTIFIER, Kind.EMPTY) for kind in kinds.values()) == 1
    is_constant = Kind.CONSTANT in kinds.values()
    is_plausible = is_alone and (not table.header if is_constant else len(table.rows) < 10)
    return [index for index in unnamed if kinds[index] == Kind.CATEGORY or is_plausible]


def guess_output(table: Table) -> int | None:
    """Return the column of predictions made elsewhere, if exactly one is named as such."""
    found = _named(table, range(table.width), _OUTPUTS)
    return found[0] if len(found) == 1 else None


def named_pair(table: Table, among: Collection[int]) -> list[int]:
    """Return the two columns whose names mark them as a pair of texts, if there are such."""
    for pair in _PAIRS:
        first, second = (_named(table, among, [{name}]) for name in pair)
        if len(first) == len(second) == 1:
            return first + second
    return []


def _candidates(table: Table, role: str, besides: Collection[int]) -> list[int]:
    layout, free = table.layout, [i for i in range(table.width) if i not in besides]
    if not table.header:
        return free
    if role in layout.roles:
        return [i for i in free if table.header[i] in layout.roles[role]]
    return [i for i in free if table.header[i] not in layout.metadata]


def _name(table: Table, index: int) -> str:
    return table.header[index].removeprefix(table.layout.prefix) if table.header else ""


def _named(table: Table, among: Collection[int], groups: Sequence[Collection[str]]) -> list[int]:
    """Return the columns that have a name from the first group that matches any."""
    matches = ([i for i in among if name_key(_name(table, i)) in group] for group in groups)
    return next(filter(None, matches), [])


def _either(table: Table, indices: Collection[int]) -> str:
    described = [table.describe(index) for index in indices]
    return " or ".join(described[:12] + ["another"] * (len(described) > 12))


def _check_for_labels_in_the_text(table: Table) -> None:
    """Ask about a lone column whose rows all begin, or all end, with one of a few words."""
    rows = [(cell or "").split() for cell in sample_of(table, 0)]
    if table.header or any(len(words) < 2 for words in rows):
        return
    for position, verb in [(0, "begins"), (-1, "ends")]:
        tokens = [words[position] for words in rows]
        values = sorted(set(tokens))
        are_digits = len(values) > 1 and {*values} <= {*"012345", "-1", "+1"}
        are_words = not any((v.istitle() and len(rows) < 50) or not v[-1].isalnum() for v in values)
        are_codes = all(re.fullmatch(r"[A-Z]+:[a-z]+", value) for value in values)  # As in TREC.
        if are_digits or are_codes or (are_words and len(values) <= 10 and is_categorical(tokens)):
            raise UnclearColumnError(
                table,
                f"every row {verb} with one of {quoted(values)}. If that is its label, put a tab "
                "between it and the text.",
                "If it is part of the text, add --text 1.",
            )
