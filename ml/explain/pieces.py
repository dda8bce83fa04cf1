"""Decoding a tokenizer's pieces: their markers, their bytes and their special tokens."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import groupby

_SPECIAL = re.compile(r"\[(CLS|SEP|PAD)\]|</?s>|<(pad|cls|sep|bos|eos)>|<\|\w+\|>")
_UNKNOWN = re.compile(r"\[UNK\]|<unk>|<UNK>")
_SPACE_MARKER = re.compile(r"^[ĠĊ]+|</w>$")
_SENTENCEPIECE_SPACE = re.compile("▁")
_CONTINUATION_MARKER = re.compile(r"^##|@@$")
_FALLBACK_BYTE = re.compile(r"<0x([0-9A-F]{2})>")
REPLACEMENT = "\N{REPLACEMENT CHARACTER}"

# GPT-2 writes a printable byte as its Latin-1 character, and the others from U+0100 on.
_PRINTABLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_BYTE_OF = {chr(byte): byte for byte in _PRINTABLE} | {
    chr(0x100 + place): byte for place, byte in enumerate(sorted({*range(256)} - {*_PRINTABLE}))
}

Chunk = tuple[list[int], str]
"""Some text, after the indices of the pieces that it came from."""


class PartKind(Enum):
    TEXT = auto()
    SPACE = auto()
    SPECIAL = auto()
    """A token such as `[CLS]`, or the empty string that SHAP gives for one."""
    UNKNOWN = auto()
    """A token such as `[UNK]`, which stands for text that the tokenizer cannot spell."""
    FRAGMENT = auto()
    """Text that was lost because the bytes of its characters were decoded separately."""


@dataclass(slots=True)
class PiecePart:
    """A stretch of text that one piece stands for, or that several stand for together."""

    pieces: list[int]
    kind: PartKind
    spellings: list[str]
    """The ways in which the text may have it, the likeliest first."""
    follows_space: bool


def is_special(piece: str) -> bool:
    """Return whether the piece is a token that a tokenizer adds to the text, such as `[CLS]`."""
    return not piece or bool(_SPECIAL.fullmatch(piece.strip()))


def decodings(pieces: Sequence[str]) -> Iterator[list[PiecePart]]:
    """Yield the pieces' parts as they are written, and then with each notation for bytes."""
    written = [([index], piece) for index, piece in enumerate(pieces)]
    yield _parts(written)
    for to_bytes in (_byte_level, _byte_fallback):
        if (encoded := [*map(to_bytes, pieces)]) != [*map(_utf8, pieces)]:
            yield _parts(_decoded(pieces, encoded))
    if any(REPLACEMENT in piece for piece in pieces):
        yield _parts([*_split_at_fragments(written)], has_fragments=True)


def _utf8(piece: str) -> bytes:
    return piece.encode(errors="replace")


def _byte_level(piece: str) -> bytes:
    return bytes(map(_BYTE_OF.__getitem__, piece)) if {*piece} <= _BYTE_OF.keys() else _utf8(piece)


def _byte_fallback(piece: str) -> bytes:
    return bytes.fromhex(found[1]) if (found := _FALLBACK_BYTE.fullmatch(piece)) else _utf8(piece)


def _decoded(pieces: Sequence[str], encoded: list[bytes]) -> list[Chunk]:
    """Decode the pieces' bytes. A character that several pieces share is a chunk of its own."""
    # A piece that is not valid among its neighbours is plain text, such as a word left unread.
    for indices, character in list(_characters(encoded)):
        if "\udc80" <= character <= "\udcff":
            encoded[indices[0]] = _utf8(pieces[indices[0]])
    chunks = [
        (indices, "".join(character for _, character in run))
        for indices, run in groupby(_characters(encoded), lambda each: each[0])
    ]
    empty = [([index], "") for index, piece in enumerate(pieces) if not piece]
    return sorted(chunks + empty, key=lambda chunk: chunk[0][0])


def _characters(encoded: Sequence[bytes]) -> Iterator[Chunk]:
    owners, start = [index for index, data in enumerate(encoded) for _ in data], 0
    for character in b"".join(encoded).decode(errors="surrogateescape"):
        end = start + len(character.encode(errors="surrogateescape"))
        yield sorted({*owners[start:end]}), character
        start = end


def _split_at_fragments(chunks: Iterable[Chunk]) -> Iterator[Chunk]:
    for indices, text in chunks:
        for each in re.findall(f"{REPLACEMENT}|[^{REPLACEMENT}]+", text) or [""]:
            yield [*indices], each


def _parts(chunks: Sequence[Chunk], *, has_fragments: bool = False) -> list[PiecePart]:
    parts, follows_space = list[PiecePart](), True
    marker = _SENTENCEPIECE_SPACE if any("▁" in text for _, text in chunks) else _SPACE_MARKER
    for indices, text in chunks:
        spaced = marker.sub(" ", text)
        follows_space |= spaced[:1].isspace()
        kind = _kind(spaced, has_fragments)
        if kind is PartKind.FRAGMENT and not follows_space and parts[-1].kind is kind:
            parts[-1].pieces += indices
            continue
        # The text itself may have the characters that serve as markers.
        spellings = dict.fromkeys([spaced, text, _CONTINUATION_MARKER.sub("", text)])
        parts.append(PiecePart(indices, kind, [*spellings], follows_space))
        follows_space = kind is PartKind.SPECIAL or spaced[-1:].isspace()
    return parts


def _kind(text: str, has_fragments: bool) -> PartKind:
    if is_special(text):
        return PartKind.SPECIAL
    if text.isspace():
        return PartKind.SPACE
    if _UNKNOWN.fullmatch(text.strip()):
        return PartKind.UNKNOWN
    return PartKind.FRAGMENT if has_fragments and text == REPLACEMENT else PartKind.TEXT
