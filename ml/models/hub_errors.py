"""Advice for a Hugging Face model that could not be loaded."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import transformers
from huggingface_hub import errors, is_offline_mode

from ..errors import first_line

_PICKLES = ("pytorch_model.bin", "pytorch_model.bin.index.json")
_SAFETENSORS = ("model.safetensors", "model.safetensors.index.json")


def loading_failure(name: str, revision: str | None, error: Exception) -> str:
    """Return sentences that say why a model could not be loaded, and what to do."""
    causes = tuple(_causes(error))

    def was(kind: type[Exception]) -> bool:
        return any(isinstance(cause, kind) for cause in causes)

    def has(*files: str) -> bool:
        cached_only = is_offline_mode() or was(errors.LocalEntryNotFoundError)
        # The Hub's client has its own errors for each way in which the network can fail.
        with suppress(Exception):
            return any(
                transformers.utils.has_file(name, file, revision, local_files_only=cached_only)
                for file in files
            )
        return False

    token = "set HF_TOKEN to a token of that account on each machine that runs models"
    if was(errors.GatedRepoError):
        return f"It is gated. Accept its terms at https://huggingface.co/{name}, and {token}."
    if was(errors.RevisionNotFoundError):
        return (
            f"It has no revision {revision!r}. Its branches, tags and commits are at "
            f"https://huggingface.co/{name}/tree/main."
        )
    if was(errors.RepositoryNotFoundError):
        return (
            "There is no such folder, and no such public model on the Hub. Check the name. If the "
            f"model is private to an account, {token}."
        )
    if has("adapter_config.json") and not has(*_SAFETENSORS):
        return (
            "It is a PEFT adapter, which holds only changes to another model. Load it with peft, "
            "call merge_and_unload(), save the result and its tokenizer with save_pretrained, and "
            "name that folder."
        )
    if has(*_PICKLES) and not has(*_SAFETENSORS):
        return (
            "Its weights are only in pytorch_model.bin, which is not read because a pickle can "
            "run code. If you trust it, load it with transformers, save it and its tokenizer with "
            "save_pretrained, and name that folder."
        ) + (
            " If its page on the Hub has a pull request that adds safetensors, you can instead "
            f"name that revision, as in {name}@refs/pr/1."
        ) * (not Path(name).is_dir())
    if Path(name).is_dir():
        advice = (
            "The folder should hold a tokenizer and safetensors, as save_pretrained writes them."
        )
    else:
        advice = "Check the name and the network, and that the model has weights as safetensors."
    return f"{first_line(error)} {advice}"


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__
