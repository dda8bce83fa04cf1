"""Checkpoints on disk, as safetensors, so that training resumes where it was stopped."""

import json
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from ...errors import InputError

Tensors = dict[str, torch.Tensor]


class Checkpoints:
    """One run's checkpoint files, by name. If the folder is None, nothing is stored."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder

    def read(self, name: str) -> tuple[Tensors, Any] | None:
        """Return the tensors and facts given to `write`, or None if missing or damaged."""
        if self._folder is None:
            return None
        try:
            with safe_open(self._folder / f"{name}.safetensors", "pt") as file:
                tensors = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
                return tensors, json.loads(file.metadata()["facts"])
        except (OSError, SafetensorError, ValueError):
            return None

    def write(self, name: str, tensors: Mapping[str, torch.Tensor], facts: Any = None) -> None:
        """Write a checkpoint atomically, so that a crash leaves the previous one intact."""
        if self._folder is None:
            return
        partial = self._folder / f"{uuid.uuid4().hex}.partial"
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            flat = {key: tensor.detach().cpu().contiguous() for key, tensor in tensors.items()}
            save_file(flat, partial, {"facts": json.dumps(facts)})
            partial.replace(self._folder / f"{name}.safetensors")
        except (OSError, SafetensorError) as error:
            raise InputError(
                f"{self._folder}: a checkpoint cannot be written ({error}). Free some space and "
                "run the command again to resume."
            ) from None
        finally:
            partial.unlink(missing_ok=True)
