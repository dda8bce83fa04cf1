"""The variances of published studies, for a power analysis that has no pilot."""

from typing import NamedTuple

from .power import StandardDeviations


class Preset(NamedTuple):
    description: str
    spread: StandardDeviations


PRESETS = {
    "bansal2021": Preset(
        "book reviews with advice, 91 people and 50 items (Bansal et al. 2021)",
        StandardDeviations(annotator=0.044, residual=0.242, score=0.92),
    ),
    "he2023": Preset(
        "logic questions after advice, 249 people and 16 items (He et al. 2023)",
        StandardDeviations(annotator=0.112, residual=0.423, score=0.55),
    ),
    "feldhus2023": Preset(
        "simulating a film review model, 10 people and 80 items (Feldhus et al. 2023)",
        StandardDeviations(annotator=0.053, residual=0.236, score=0.91),
    ),
}


def preset_notes(name: str, gain: float) -> list[str]:
    """Return what a reader must know of a preset, when it is used to plan for this gain."""
    description, spread = PRESETS[name]
    notes = [
        f"The variances are those of {description}. That study cannot show how gains differ "
        "between items or between people, so those two are the defaults."
    ]
    if spread.score + gain > 1:
        notes.append(
            f"Its scores lie near {spread.score:.0%}, which leaves no room for a gain of "
            f"{100 * gain:.3g} points. Lower scores vary more, and need more people."
        )
    return notes
