"""What an annotator can be asked, and what can be shown beside the text."""

from dataclasses import dataclass

QUESTIONS = ("simulatability", "accuracy")


@dataclass(frozen=True)
class Condition:
    title: str
    shows: str
    """As a paper's methods would say it."""
    method: str | None = None
    shows_output: bool = False
    file: str | None = None
    """Of explanations that were made elsewhere."""


CONDITIONS = {
    "ne": Condition("NE", "no explanation"),
    "random": Condition("Random", "prototypes drawn at random", "random"),
    "pe": Condition("PE", "the nearest prototypes", "pe"),
    "pe_output": Condition("PE+Output", "the nearest prototypes and the output", "pe", True),
    "lime": Condition("LIME", "words shaded by LIME", "lime"),
    "ig": Condition("IG", "words shaded by Integrated Gradients", "ig"),
    "gb": Condition("GB", "words shaded by Guided Backprop", "gb"),
    "mrd": Condition("MRD", "the words that an MRD model selects", "mrd"),
}


def condition_title(name: str) -> str:
    return CONDITIONS[name].title if name in CONDITIONS else name


def condition_order(name: str) -> tuple[int, str]:
    """Ours in their order, and then others by name."""
    return _order(name, list(CONDITIONS))


def cell_order(cell: tuple[str, str]) -> tuple[tuple[int, str], tuple[int, str]]:
    return _order(cell[0], list(QUESTIONS)), condition_order(cell[1])


def _order(name: str, known: list[str]) -> tuple[int, str]:
    return [*known, name.casefold()].index(name.casefold()), name
