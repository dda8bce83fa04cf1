"""Counts and lists in sentences."""

from collections.abc import Iterable

from django.utils.text import get_text_list


def counted(count: int, singular: str, plural: str = "") -> str:
    return f"{count:,} {singular if count == 1 else plural or f'{singular}s'}"


def listed(names: Iterable[object]) -> str:
    return get_text_list([f"“{name}”" for name in names], "and")
