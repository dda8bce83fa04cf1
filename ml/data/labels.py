"""Labels: which spellings count as the same label, and how classes are ordered."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property, lru_cache

_NUMBER = re.compile(r"[+-]?[0-9]{1,15}(\.[0-9]{0,18})?([eE][+-][0-9]{2})?")
_MISSING_MARKERS = {
    *("", "-", "--", "–", "—", "?", "na", "n/a", "#n/a", "<na>", "nan", "null"),
    *("unlabeled", "unlabelled"),
}


def as_number(value: str) -> Decimal | None:
    value = value.replace("−", "-")
    return Decimal(value) if _NUMBER.fullmatch(value) else None


@lru_cache(maxsize=4096)
def label_key(value: str) -> str:
    """Return one spelling for `1` and `1.0`, and for `positive` and ` Positive`."""
    value = " ".join(unicodedata.normalize("NFKC", value).split()).casefold()
    number = as_number(value)
    return value if number is None else format(number.normalize() + 0, "f")


def missing_label_markers(values: Collection[str]) -> list[str]:
    """Return those of a label column's values that, by convention, mean "no gold label"."""
    keys = {value: label_key(value) for value in values}
    markers = _MISSING_MARKERS - ({"-"} if "+" in keys.values() else set())
    numbers = [n for key in keys.values() if (n := as_number(key)) is not None]
    # -1 is a class beside 0 and 1, as in a scale from negative to positive, but not beside 2.
    lowest, highest = min(numbers, default=0), max(numbers, default=0)
    is_scale = lowest == -highest or highest - lowest <= 2 or highest < 0
    markers |= set() if is_scale else {format(number, "f") for number in numbers if number < 0}
    return [value for value, key in keys.items() if key in markers]


@dataclass(frozen=True)
class Labels:
    """The classes in order: their values in the files, and the names that people see."""

    values: tuple[str, ...]
    names: tuple[str, ...]

    @classmethod
    def found_in(cls, values: Iterable[str]) -> "Labels":
        """Make labels of the distinct values, sorted, each in its commonest spelling."""
        spellings: dict[str, Counter[str]] = defaultdict(Counter)
        for value, count in Counter(values).items():
            spellings[label_key(value)][value] += count
        if all(as_number(key) is not None for key in spellings):
            found = tuple(sorted(spellings, key=Decimal))
        else:
            found = tuple(spellings[key].most_common(1)[0][0] for key in sorted(spellings))
        return cls(found, found)

    @classmethod
    def from_pairs(cls, pairs: Iterable[Iterable[str]]) -> "Labels":
        values, names = zip(*pairs, strict=True)
        return cls(values, names)

    def pairs(self) -> list[list[str]]:
        """Return [value, name] pairs, since the keys of a JSON object may lose their order."""
        return [list(pair) for pair in zip(self.values, self.names, strict=True)]

    def __len__(self) -> int:
        return len(self.values)

    def find(self, value: str) -> int | None:
        """Return the class with this value, or failing that with this name."""
        return self._indices.get(label_key(value))

    @cached_property
    def _indices(self) -> dict[str, int]:
        spellings = [*enumerate(self.names), *enumerate(self.values)]
        return {label_key(spelling): index for index, spelling in spellings}
