"""A backup's manifest, which lists its contents."""

import zipfile
from pathlib import Path

from django.db.migrations.loader import MigrationLoader
from pydantic import BaseModel, ValidationError

from ml.errors import InputError

from .tables import MigrationKey

FORMAT = 1
MANIFEST = "manifest.json"
SECRET_KEY_FILE = "secret_key"


class Manifest(BaseModel):
    format: int
    migrations: list[MigrationKey]
    rows: dict[str, int]
    """The number of rows in each table, keyed by the table's file name."""
    files: list[str]
    made_at: str
    versions: dict[str, str]


def read_manifest(path: Path, archive: zipfile.ZipFile) -> Manifest:
    try:
        manifest = Manifest.model_validate_json(archive.read(MANIFEST))
    except ValidationError:
        raise InputError(
            f"{path}: is not a backup. For a bundle, use `secondguess study import`."
        ) from None
    known = MigrationLoader(None).graph.nodes
    if manifest.format > FORMAT or not all(node in known for node in manifest.migrations):
        raise InputError(f"{path}: was made by a newer secondguess. Upgrade to restore it.")
    return manifest
