"""The gallery's entry for each study template, as `study_templates/gallery.toml` gives it."""

import tomllib
from functools import cache
from typing import Any, Literal

from ..settings import Settings
from .templates import STUDY_FILE, TEMPLATES_FOLDER, StudyTemplate

Input = Literal[
    "text",
    "second",
    "answer_a",
    "answer_b",
    "options",
    "label",
    "classes",
    "output",
    "confidence",
    "pair",
    "role",
    "word",
    "explanations",
    "reasons",
    "about_a",
    "about_b",
    "tutorial",
]
"""Something that a researcher supplies to use a template on her own data: mostly, a column."""


class GalleryEntry(Settings):
    name: str
    title: str
    group: str
    asks: str
    """The research question that the template answers."""
    task: str
    """What annotators do."""
    notice: str = ""
    """What the first build downloads."""
    needs: list[Input]
    accepts: list[Input] = []
    fewest_explanations: int = 1
    most_explanations: int = 10
    models: list[str] = ["protolm", "mrd", "huggingface", "llm", "external"]
    """The kinds of existing model that the template can use."""
    conditions: dict[str, dict[str, Any]] = {}
    """The patterns of the conditions for other data. Without any, the template's own are kept."""
    keeps: list[str] = []
    drops: list[str] = []
    sets: dict[str, Any] = {}

    @property
    def template(self) -> StudyTemplate:
        return StudyTemplate(TEMPLATES_FOLDER / self.name)

    @property
    def inputs(self) -> list[Input]:
        return [*self.needs, *self.accepts]

    def sample_document(self) -> dict[str, Any]:
        return tomllib.loads(self.template.files(self.name)[STUDY_FILE].decode())


@cache
def gallery() -> dict[str, GalleryEntry]:
    """Return the entries by the template's name, in the order in which they are shown."""
    tables = tomllib.loads((TEMPLATES_FOLDER / "gallery.toml").read_text("utf-8"))
    return {name: GalleryEntry(name=name, **table) for name, table in tables.items()}
