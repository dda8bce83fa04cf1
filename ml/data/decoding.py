"""Decoding a file's bytes as text."""

import codecs
import re
from pathlib import Path
from typing import NamedTuple

import chardet

from ..errors import InputError

WINDOWS_CODE_PAGES = {
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp1257": "Baltic",
    "cp1258": "Vietnamese",
    "cp874": "Thai",
    "cp932": "Japanese",
    "gb18030": "Simplified Chinese",
    "cp950": "Traditional Chinese",
    "cp949": "Korean",
}
_UNICODE = ["ascii", "utf-8", "utf-8-sig"]
_UNICODE += [f"utf-{bits}{order}" for bits in (16, 32) for order in ("", "-le", "-be")]
_NOT_FOR_FILES = {"idna", "punycode", "raw-unicode-escape", "undefined", "unicode-escape", "utf-7"}


class Encoding(NamedTuple):
    """The encoding that the user stated for a file, if any, and the option that states it."""

    name: str | None = None
    option: str | None = None


UNSTATED = Encoding()


def checked_encoding(name: str) -> str:
    """Return the name if it is that of a text encoding. Raise ValueError otherwise."""
    try:
        if codecs.lookup(name).name in _NOT_FOR_FILES or not "a".encode(name):
            raise LookupError
    except (LookupError, ValueError):
        raise ValueError(
            f"{name[:40]!r} is not a known encoding, such as utf-8, windows-1250 or mac-roman."
        ) from None
    return name


def decode_text(path: Path, data: bytes, notes: list[str], encoding: Encoding = UNSTATED) -> str:
    """Return a file's text with `\\n` line endings. Any encoding but Unicode is noted."""
    name = encoding.name or _detect(data)
    title = re.sub(r"^CP(?=125)", "Windows-", codecs.lookup(name).name.upper())
    remedy = "the file as UTF-8" + f", or state its encoding with {encoding.option}" * bool(
        encoding.option
    )
    try:
        text = data.decode(name)
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(name, "ignore").count("\n") + 1
        raise InputError(f"{path}, line {line}: not valid {title}. Save {remedy}.") from None
    text = _with_plain_line_endings(text)
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{path}, line {line}: holds a NUL character, which text cannot hold.")
    if not title.startswith("UTF") and not text.isascii():
        notes.append(
            f"{path}: read as {title}, so {_sample(text)}. If that is wrong, save {remedy}."
        )
    return text


def _detect(data: bytes) -> str:
    candidates = [*_UNICODE, *WINDOWS_CODE_PAGES]
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=candidates)
    return found["encoding"] or "utf-8"


def _with_plain_line_endings(text: str) -> str:
    if "\r\r" in text:
        text = re.sub(r"(?<!\r)\r+\n", "\n", text)
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    # Files joined end to end have a byte-order mark wherever one of them began.
    if "\ufeff" in text:
        text = re.sub(r"(?m)^\ufeff+", "", text)
    return text.removesuffix("\x1a")


def _sample(text: str) -> str:
    """Quote the line around the first character that depends on the encoding."""
    at = next(re.finditer(r"[^\x00-\x7f]", text)).start()
    start, number = max(text.rfind("\n", 0, at) + 1, at - 30), text.count("\n", 0, at) + 1
    line = text[start : start + 80].partition("\n")[0]
    return f"line {number} has {line!r}"
