"""A saved model: one flat folder of safetensors and JSON, with a manifest."""

import json
from pathlib import Path

from ..data.labels import Labels
from ..errors import InputError
from ..folders import check_writable
from .base import Classifier, ModelKind
from .huggingface import HuggingFace
from .registry import parse_model
from .sources import with_revision

FORMAT = 1
MANIFEST = "secondguess.json"
SEEDS = "seeds.json"
"""The name of the file that marks a folder as holding a model for each of several seeds."""
_UNFINISHED = "secondguess.unfinished"


def check_destination(folder: Path, *, several: bool = False) -> None:
    """Refuse a folder in which saving one model, or `several`, would harm or mix with others."""
    check_writable(folder)
    if (folder / (MANIFEST if several else SEEDS)).exists():
        held = "a single model" if several else "the models of several seeds"
        raise InputError(f"{folder}: already holds {held}. Choose another folder.")
    is_ours = any((folder / name).exists() for name in (MANIFEST, _UNFINISHED))
    if (folder / "config.json").exists() and not is_ours:
        raise InputError(f"{folder}: holds another model, which saving would overwrite.")


def save_model(model: Classifier, kind: ModelKind, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _UNFINISHED).touch()
    # The manifest is written last, so a folder that has one is complete.
    (folder / MANIFEST).unlink(missing_ok=True)
    model.save(folder)
    manifest = {"format": FORMAT, "model": kind.model_dump(), "labels": model.labels.pairs()}
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=2), encoding="utf-8")
    (folder / _UNFINISHED).unlink()


def load_model(source: str | Path, revision: str | None = None) -> Classifier:
    """Open a folder written by `model train`, or any Hugging Face classifier by folder or name.

    `revision` is a branch, tag or commit of a model on the Hub.
    """
    source = with_revision(str(source), revision)
    path = Path(source) / MANIFEST
    if (Path(source) / SEEDS).is_file():
        raise InputError(f"{source}: has a model for each seed. Name one of its seed-N folders.")
    if not path.is_file() and (path.parent / _UNFINISHED).exists():
        raise InputError(f"{source}: saving it was interrupted. Run `model train` again.")
    if not path.is_file():
        return HuggingFace(backbone=str(source)).open(labels=None)
    kind, labels = _read_manifest(path)
    return kind.load(path.parent, labels)


def saved_kind(source: str | Path) -> ModelKind | None:
    """Return the settings of a model that `model train` saved, without loading the model."""
    path = Path(source) / MANIFEST
    return _read_manifest(path)[0] if path.is_file() else None


def _read_manifest(path: Path) -> tuple[ModelKind, Labels]:
    try:
        manifest = json.loads(path.read_text(encoding="utf-8"))
        if manifest["format"] > FORMAT:
            raise InputError(f"{path}: saved by a newer secondguess. Upgrade to open it.")
        return parse_model(manifest["model"]).as_in_format1(), Labels.from_pairs(manifest["labels"])
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path}: the manifest is damaged ({error!r}).") from None
