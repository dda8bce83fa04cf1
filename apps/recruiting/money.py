"""Amounts of money, held in pence or cents."""

import re

from ml.errors import InputError

CURRENCY_SYMBOLS = {"GBP": "£", "USD": "$"}

_AMOUNT = re.compile(r"([£$]?)\s*([0-9]{0,6})(?:[.,]([0-9]{1,2}))?\s*([£$]?)")


def parse_minor_units(text: str, currency: str | None) -> int:
    """Parse an amount such as "1.50" into pence or cents.

    Three digits after a point or a comma are refused, since they might be thousands. Without a
    currency, either symbol is accepted.
    """
    found = _AMOUNT.fullmatch(text.strip())
    if not found or not (found[2] or found[3]):
        raise InputError(f"{text[:40]!r} is not an amount such as 1.50.")
    if currency and found[1] + found[4] not in ("", CURRENCY_SYMBOLS[currency]):
        raise InputError(f"{text!r} is not in the study's currency, {currency}.")
    return 100 * int(found[2] or 0) + int((found[3] or "").ljust(2, "0"))


def format_major_units(amount: int) -> str:
    return f"{amount // 100}.{amount % 100:02}"


def format_money(amount: float, currency: str) -> str:
    return CURRENCY_SYMBOLS[currency] + format_major_units(round(amount))
