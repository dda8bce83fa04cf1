"""The study templates in `study_templates`: listing them, and writing one into a folder.

A template is a folder with a study.toml, whose first line is a comment that sums it up. It shares
another folder's data by a path that starts with `../`, and the written study gets its own copy.
"""

import os
import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from ..errors import InputError, quoted, suggestion
from ..folders import writing_to

STUDY_FILE = "study.toml"
TEMPLATES_FOLDER = Path(__file__).resolve().parents[2] / "study_templates"

_SHARED_PATH = re.compile(r'(?<=")\.\./[^"]+(?=")')
_SLUG_LINE = re.compile(r'^slug = "[^"]*"', re.MULTILINE)
_MAX_SLUG_LENGTH = 80


@dataclass(frozen=True)
class StudyTemplate:
    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def summary(self) -> str:
        """One sentence on what people do in the study."""
        return self._source().partition("\n")[0].removeprefix("# ")

    @property
    def origin(self) -> str:
        """The sentence on the published design that the template follows."""
        paragraph = self._source().split("\n#\n")[1].partition("# Differences:")[0]
        return " ".join(paragraph.replace("#", "").split())

    def files(self, slug: str) -> dict[str, bytes]:
        """Return the contents of a new study's files by name, starting with the study file."""
        source = self._source()
        own = [path for path in sorted(self.folder.glob("[!.]*")) if path.name != STUDY_FILE]
        shared = [self.folder / path for path in _SHARED_PATH.findall(source)]
        source = _SHARED_PATH.sub(lambda path: PurePosixPath(path[0]).name, source)
        source = _SLUG_LINE.sub(lambda _: f'slug = "{slug}"', source, count=1)
        data = {path.name: path.read_bytes() for path in [*own, *shared]}
        return {STUDY_FILE: source.encode(), **data}

    def slug_for(self, folder: Path) -> str:
        """Return the folder's name as a slug, or the template's name if none of it can be used."""
        slug = re.sub(r"[^A-Za-z0-9_-]+", "-", folder.resolve().name).lstrip("-_")
        return slug[:_MAX_SLUG_LENGTH] or self.name

    def write(self, folder: Path) -> list[Path]:
        """Write a new study, and return its files. If any of them exists, nothing is written."""
        with writing_to(folder):
            files = self.files(self.slug_for(folder))
            if existing := [name for name in files if os.path.lexists(folder / name)]:
                raise InputError(
                    f"{folder}: already has {quoted(existing)}, so nothing was written. Choose "
                    "another folder."
                )
            for name, content in files.items():
                with (folder / name).open("xb") as file:
                    file.write(content)
        return [folder / name for name in files]

    def _source(self) -> str:
        return (self.folder / STUDY_FILE).read_text("utf-8")


def list_templates() -> list[StudyTemplate]:
    return [StudyTemplate(path.parent) for path in sorted(TEMPLATES_FOLDER.glob(f"*/{STUDY_FILE}"))]


def get_template(name: str) -> StudyTemplate:
    templates = {template.name: template for template in list_templates()}
    if name not in templates:
        raise InputError(f"There is no template {name!r}. {suggestion(name, templates)}")
    return templates[name]
