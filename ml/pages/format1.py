"""Translating between blocks and the cards of format 1, in which a card was one dictionary.

A migration and the reader of old bundles rely on `blocks_of_card` and `blocks_of_guide`, so what
they return must never change.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from ..hashing import digest
from .blocks.base import Block, dump_block
from .phrases import Phrases

Stored = dict[str, Any]
"""A block as JSON values."""

_RETIRED_PHRASES = {
    "f3eba448", "45e7685f", "ecb81061", "dd031b71", "04450407", "5b2cee8f", "41a5108e",
    "e014f170", "946c9b2a", "13dc087c", "00143280", "53101f53", "d16fb715", "185d18b2",
    "33d88f83",
}  # fmt: skip
"""The digests of format 1's default phrases that have since been reworded."""


def without_retired_phrases(phrases: Phrases) -> dict[str, str]:
    """Drop the old defaults that a copy of an old study's file spells out."""
    return {key: text for key, text in phrases.items() if digest(text)[:8] not in _RETIRED_PHRASES}


def blocks_of_card(card: Mapping[str, Any], say: Phrases) -> list[Stored]:
    item: Stored = {"kind": "item"}
    if card.get("shaded"):
        item = {"kind": "words", "has_signs": True}
    if card.get("spans"):
        item = {"kind": "spans"}
    blocks = [item | {"texts": card["texts"]}]
    if card.get("examples"):
        blocks.append({"kind": "examples", "examples": card["examples"], "has_key": False})
    if card.get("explanation"):
        blocks.append({"kind": "text", "text": card["explanation"]})
    for key, kind in [("decision", "output"), ("truth", "gold")]:
        if key in card:
            blocks.append({"kind": kind, "choice": card[key]})
    if "edit" in card:
        blocks.insert(0, {"kind": "heading", "text": say["original"], "style": "label"})
        blocks.append({"kind": "edit", "texts": card["edit"]})
    return blocks


def blocks_of_guide(guide: Mapping[str, Any], say: Phrases) -> list[Stored]:
    blocks = paragraphs(guide["reading"])
    if sample := guide.get("sample"):
        inner = blocks_of_card(sample["card"], say)
        blocks.append({"kind": "worked_example", "caption": sample["caption"], "blocks": inner})
    return blocks


def paragraphs(texts: Sequence[str], kind: str = "paragraph") -> list[Stored]:
    return [{"kind": kind, "text": text} for text in texts]


def card_of_blocks(blocks: Sequence[Block]) -> dict[str, Any]:
    """Return a card as the HTTP API gives it: its blocks, and the keys that format 1 had."""
    card: dict[str, Any] = {}
    stored = [dump_block(block) for block in blocks]
    for block in reversed(stored):
        match block:
            case {"kind": "item", "texts": texts}:
                card["texts"] = texts
            case {"kind": "words" | "importance" | "classes" | "spans" as kind, "texts": texts}:
                is_cut = any(mark == "unread" for pieces in texts for _, mark in pieces)
                card |= {"texts": texts, "spans" if kind == "spans" else "shaded": True}
                card["cut"] = is_cut
            case {"kind": "examples", "examples": examples}:
                card["examples"] = [
                    {"texts": e["texts"], "label": e.get("label")} for e in examples
                ]
            case {"kind": "text", "text": text}:
                card["explanation"] = text
            case {"kind": "output" | "gold" as kind, "choice": choice}:
                card["decision" if kind == "output" else "truth"] = choice
            case {"kind": "edit", "texts": texts}:
                card["edit"] = texts
    return card | {"blocks": stored}
