"""Finding the files and models that a study file names."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from ..data import hub
from ..data.files import File, NamedFile
from ..models.base import ModelKind


class FileResolver(Protocol):
    def file(self, name: str) -> File: ...

    def located(self, kind: ModelKind) -> ModelKind:
        """Return the model's settings, with a backbone that is a Hub name or an absolute path."""


@dataclass(frozen=True)
class FolderResolver:
    """Resolves names against the study file's folder. A path may lead anywhere."""

    path: Path
    library: Path | None = None
    """A second folder that may hold copies of Hub data sets."""

    def file(self, name: str) -> File:
        if name.startswith(hub.PREFIX):
            return NamedFile(name, lambda: hub.as_parquet(name, self.path, self.library))
        return self.path / os.path.expanduser(name)

    def located(self, kind: ModelKind) -> ModelKind:
        return kind.located(self.path)
