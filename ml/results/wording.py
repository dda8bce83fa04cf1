"""Small helpers for the sentences that describe a study."""

from collections.abc import Sequence


def join_words(parts: Sequence[str], last: str = "and") -> str:
    return f"{', '.join(parts[:-1])} {last} {parts[-1]}" if len(parts) > 1 else "".join(parts)


def count_of(count: int, one: str, several: str = "") -> str:
    return f"{count:,} {one if count == 1 else several or one + 's'}"


def people_count(count: int) -> str:
    return count_of(count, "person", "people")


def points_of(share: float) -> str:
    return f"{100 * share:.3g} points"
