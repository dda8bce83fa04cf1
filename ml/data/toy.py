"""A synthetic corpus in which the right rationale is known."""

import random
from dataclasses import asdict, dataclass
from pathlib import Path

from ..errors import InputError
from ..folders import writing_to
from .examples import Example
from .writing import csv_bytes

_STUDY = """\
# Synthetic texts of {words} words. A cause of {span} words decides each label, and a shortcut of
# {span} words agrees with it {agreement:.0%} of the time. The rationale marks the cause.
slug = "toy"
title = "A synthetic task with a cause and a shortcut"

[labels]
0 = "A"
1 = "B"

[train]
file = "train.csv"
text = "text"
label = "label"

[items]
file = "items.csv"
text = "text"
label = "label"
rationale = "rationale"

[model]
kind = "mrd"
backbone = "gru"
embeddings = "learned" # The words are made up, so no pretrained model knows them.
sparsity = {sparsity:g}

[design]
conditions = ["ne", "mrd"]
"""
_ITEMS = 500


@dataclass(frozen=True)
class Toy:
    """A generator of synthetic texts.

    Each is filler, a cause that decides its label, and a shortcut that mostly agrees.
    """

    words: int = 20
    span: int = 3
    agreement: float = 0.9
    filler_words: int = 200
    planted_words: int = 10
    """The vocabulary size of the cause, and of the shortcut, in each class."""

    def examples(self, count: int, seed: int) -> list[Example]:
        rng = random.Random(seed)
        return [self._example(row, rng) for row in range(1, count + 1)]

    def write(self, folder: Path, count: int, seed: int) -> Path:
        """Write `count` training texts, some items and their study file, and return its path."""
        if taken := [n for n in ("study.toml", "train.csv", "items.csv") if (folder / n).exists()]:
            raise InputError(f"{folder / taken[0]}: already exists. Choose another folder.")
        rows = [
            (e.texts[0], e.label, " ".join(str(int(flag)) for flag in e.rationale or ()))
            for e in self.examples(count + _ITEMS, seed)
        ]
        with writing_to(folder):
            for name, part in [("train.csv", rows[:count]), ("items.csv", rows[count:])]:
                (folder / name).write_bytes(csv_bytes(["text", "label", "rationale"], part))
            study = _STUDY.format(**asdict(self), sparsity=self.span / self.words)
            (folder / "study.toml").write_text(study, encoding="utf-8")
        return folder / "study.toml"

    def _example(self, row: int, rng: random.Random) -> Example:
        label = rng.randrange(2)
        suggested = label if rng.random() < self.agreement else 1 - label
        pieces = [
            [f"w{rng.randrange(self.filler_words)}"] for _ in range(self.words - 2 * self.span)
        ]
        for stem in (f"cause{'AB'[label]}", f"shortcut{'AB'[suggested]}"):
            planted = [f"{stem}{rng.randrange(self.planted_words)}" for _ in range(self.span)]
            pieces.insert(rng.randint(0, len(pieces)), planted)
        words = [word for piece in pieces for word in piece]
        rationale = tuple(word.startswith("cause") for word in words)
        return Example(row, (" ".join(words),), label, rationale=rationale)
