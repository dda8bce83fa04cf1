"""A study file and its data, held in memory until they are saved or sent."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomli_w

from ..data.files import File, NamedFile
from ..errors import InputError
from ..models.base import ModelKind
from ..study.loading import load_text
from ..study.plan import Plan, make_plan

STUDY_FILE = "study.toml"
ITEMS_FILE = "items.jsonl"


@dataclass(frozen=True)
class StudyFiles:
    """A study file's values, and the data files that it names. It is their `FileResolver`."""

    document: dict[str, Any]
    data: Mapping[str, bytes]

    def text(self) -> str:
        return tomli_w.dumps(self.document, multiline_strings=True)

    def contents(self) -> dict[str, bytes]:
        return {**self.data, STUDY_FILE: self.text().encode()}

    def plan(self) -> Plan:
        """Return the study's plan, after every check that does not need to run a model."""
        return make_plan(load_text(self.text(), Path(STUDY_FILE), self, []))

    def file(self, name: str) -> File:
        if name not in self.data:
            raise InputError(
                f"{name}: a study from Python reads no files. Give explanations to add_condition, "
                "and everything else as columns of the items."
            )
        return NamedFile(name, lambda: self.data[name])

    def located(self, kind: ModelKind) -> ModelKind:
        return kind.located(Path.cwd())

    def renamed(self, names: Mapping[str, str]) -> "StudyFiles":
        """Return the same study with other names for its data files."""

        def rename(value: Any, key: str = "") -> Any:
            if isinstance(value, dict):
                return {k: rename(each, k) for k, each in value.items()}
            if isinstance(value, list):
                return [rename(each, key) for each in value]
            return names.get(value, value) if key in ("file", "show") else value

        return StudyFiles(rename(self.document), {names[n]: each for n, each in self.data.items()})
