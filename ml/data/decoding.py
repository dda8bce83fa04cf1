"""Decoding a file's bytes as text."""

import codecs
import re
from pathlib import Path

from ..errors import InputError

# UTF-32's little-endian mark starts with UTF-16's, so it is tried first.
_BYTE_ORDER_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
]
_BINARY = {
    b"PK\x03\x04": "an Excel workbook or a ZIP archive",
    b"\xd0\xcf\x11\xe0": "an Excel workbook of the old kind (.xls), or one with a password",
    b"%PDF-": "a PDF document",
}


def decode_text(path: Path, data: bytes, notes: list[str]) -> str:
    """Return a file's text with `\\n` line endings. A guessed encoding is added to `notes`."""
    for magic, what in _BINARY.items():
        if data.startswith(magic):
            raise InputError(f"{path}: this is {what}. Save it as UTF-8 text, such as CSV.")
    text = _decode(path, data, notes)
    if "\r\r" in text:
        text = re.sub(r"(?<!\r)\r+\n", "\n", text)
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{path}, line {line}: holds a NUL character, which text cannot hold.")
    # Files joined end to end have a byte-order mark wherever one of them began.
    if "\ufeff" in text:
        text = re.sub(r"(?m)^\ufeff+", "", text)
    return text.removesuffix("\x1a")


def _decode(path: Path, data: bytes, notes: list[str]) -> str:
    encoding = next((name for mark, name in _BYTE_ORDER_MARKS if data.startswith(mark)), None)
    if encoding is None and data[:2000].count(0) > len(data[:2000]) / 4:
        encoding = "utf-16-le" if data[1::2].count(0) > data[::2].count(0) else "utf-16-be"
        notes.append(f"{path}: read as {encoding.upper()}.")
    try:
        return data.decode(encoding or "utf-8")
    except UnicodeDecodeError as error:
        if encoding is None and (text := _as_windows_1252(data)) is not None:
            notes.append(f"{path}: not UTF-8, so read as Windows-1252.")
            return text
        line = data.count(b"\n", 0, error.start) + 1
        name = (encoding or "utf-8").upper()
        raise InputError(
            f"{path}, line {line}: not valid {name}. Save the whole file as UTF-8."
        ) from None


def _as_windows_1252(data: bytes) -> str | None:
    """Decode Windows-1252.

    Return None if the bytes look like damaged UTF-8 or another script's code page.
    """
    holds_utf8 = not data.decode("utf-8", errors="ignore").isascii()
    # Western text has its accents here and there; other scripts have them in long runs.
    if holds_utf8 or re.search(rb"[\x80-\xff]{5}", data):
        return None
    try:
        return data.decode("cp1252")
    except UnicodeDecodeError:
        return None
