"""What an annotator can be asked, and what can be shown beside the text."""

from dataclasses import dataclass

QUESTIONS = ("simulatability", "accuracy")


@dataclass(frozen=True)
class Condition:
    title: str
    method: str | None = None
    shows_output: bool = False


CONDITIONS = {
    "ne": Condition("NE"),
    "random": Condition("Random", "random"),
    "pe": Condition("PE", "pe"),
    "pe_output": Condition("PE+Output", "pe", shows_output=True),
    "lime": Condition("LIME", "lime"),
    "ig": Condition("IG", "ig"),
    "gb": Condition("GB", "gb"),
    "mrd": Condition("MRD", "mrd"),
}
