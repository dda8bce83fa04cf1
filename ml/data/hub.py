"""Data sets on the Hugging Face Hub, and local copies of them. This needs the `hub` extra."""

import io
import os
import re
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from ..errors import InputError, first_line, quoted
from .limits import check_bytes, check_table

PREFIX = "hub:"
NAME = re.compile(r"\w[\w.-]{0,95}(/\w[\w.-]{0,95})?", re.ASCII)
"""The pattern of a Hub model or data set name. No matching name can escape a folder."""
_SITE = r"(?:https?://)?(?:www\.)?(?:huggingface\.co|hf\.co)/"
_DATA_SET_ADDRESS = re.compile(
    rf"{_SITE}datasets/([\w.-]+/[\w.-]+)(?:/viewer/([\w.-]+)(?:/([\w.-]+))?)?(?:[/?#].*)?", re.I
)
_MODEL_ADDRESS = re.compile(
    rf"{_SITE}(?!(?:datasets|spaces)/)([\w.-]+(?:/(?!tree/|blob/)[\w.-]+)?)"
    r"(?:/(?:tree|blob|commit)/([^/?#]+))?(?:[/?#].*)?",
    re.I,
)


class Name(NamedTuple):
    repository: str
    subset: str | None = None
    split: str | None = None

    @classmethod
    def parse(cls, text: str) -> "Name":
        repository, *rest = text.removeprefix(PREFIX).split(":")
        if len(rest) > 2 or not all(re.fullmatch(r"[\w.-]+", part) for part in rest):
            raise InputError(
                f"{text[:200]}: should be hub:OWNER/NAME:SPLIT, or …/NAME:SUBSET:SPLIT."
            )
        return cls(repository, *[None, None, *rest][-2:])

    def __str__(self) -> str:
        return PREFIX + ":".join(filter(None, self))


def data_set_at(address: str) -> Name | None:
    """Return the data set whose page on the Hub has this address, or None if it is no such page."""
    found = _DATA_SET_ADDRESS.fullmatch(address)
    return Name(*found.groups()) if found else None


def model_at(address: str) -> str | None:
    """Return the name, and any revision, of the model whose page on the Hub has this address."""
    if not (found := _MODEL_ADDRESS.fullmatch(address)):
        return None
    name, revision = found.groups()
    return name if revision in (None, "main") else f"{name}@{unquote(revision)}"


def as_parquet(text: str, folder: Path, library: Path | None = None) -> bytes:
    """Return one split of a data set as Parquet, from `folder`, `library` or else the Hub."""
    name = Name.parse(text)
    local = folder / os.path.expanduser(name.repository)
    if library and not local.is_dir():
        local = library / name.repository
    is_local = bool(name.repository) and local.is_dir()
    # Without an owner, a name such as "csv" would have the library read the working folder.
    is_on_the_hub = "/" in name.repository and NAME.fullmatch(name.repository)
    if not is_local and (not is_on_the_hub or Path(name.repository).exists()):
        raise InputError(f"{text}: is neither a Hub name, as OWNER/NAME, nor a copy of one.")
    try:
        import datasets
    except ImportError:
        raise InputError(f"{text}: the Hub needs the hub extra: pip install '.[hub]'") from None
    datasets.disable_progress_bars()
    datasets.logging.set_verbosity_error()
    try:
        source = str(local.resolve()) if is_local else name.repository
        builder = datasets.load_dataset_builder(source, name.subset)
        _check(Path(text), builder, None if is_local else name.repository)
        builder.download_and_prepare()
        splits = builder.as_dataset()
    except InputError:
        raise
    # The network, the files and the card each fail with their own library's errors.
    except Exception as error:
        raise InputError(f"{text}: could not be loaded: {first_line(error)}") from None
    split = name.split or (next(iter(splits)) if len(splits) == 1 else None)
    if split not in splits:
        raise InputError(f"{text}: name one of its splits, which are {quoted(splits)}.")
    check_table(Path(text), *splits[split].shape)
    check_bytes(Path(text), splits[split].data.nbytes, unpacked=True)
    splits[split].to_parquet(packed := io.BytesIO())
    return packed.getvalue()


def _check(path: Path, builder: Any, repository: str | None) -> None:
    """Check a data set's size and file locations before anything is downloaded."""
    check_bytes(path, builder.info.download_size or 0, limit=2**30)
    files = [str(file) for its in (builder.config.data_files or {}).values() for file in its]
    # A card can point at any address, and so at this machine's own files.
    own = f"hf://datasets/{repository}@".lower()
    if repository and not all(file.lower().startswith(own) for file in files):
        raise InputError(f"{path}: its card points to files outside the data set.")
