"""The variances of published studies, for a power analysis that has no pilot."""

from typing import NamedTuple

from .power import StandardDeviations


class Preset(NamedTuple):
    title: str
    description: str
    spread: StandardDeviations


PRESETS = {
    "bansal2021": Preset(
        "Bansal et al. 2021",
        "book reviews with advice, from 91 people and 50 items",
        StandardDeviations(annotator=0.044, residual=0.242, score=0.92),
    ),
    "he2023": Preset(
        "He et al. 2023",
        "logic questions after advice, from 249 people and 16 items",
        StandardDeviations(annotator=0.112, residual=0.423, score=0.55),
    ),
    "feldhus2023": Preset(
        "Feldhus et al. 2023",
        "simulating a film review model, from 10 people and 80 items",
        StandardDeviations(annotator=0.053, residual=0.236, score=0.91),
    ),
}


def preset_notes(name: str, gain: float) -> list[str]:
    """Return what a reader must know of a preset, when it is used to plan for this gain."""
    title, description, spread = PRESETS[name]
    notes = [
        f"The variances are those of {title}: {description}. That study cannot show how gains "
        "differ between items or between people, so those two are the defaults."
    ]
    if spread.score + gain > 1:
        notes.append(
            f"Its scores lie near {spread.score:.0%}, which leaves no room for a gain of "
            f"{100 * gain:.3g} points. Lower scores vary more, and need more people."
        )
    return notes
