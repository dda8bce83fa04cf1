"""Fetching Hugging Face models and tokenizers. A source is a folder, NAME or NAME@REVISION."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

import torch
import transformers
from transformers.integrations import hub_kernels

from ..errors import InputError, quoted
from .hardware import free_device_memory
from .hub_errors import loading_failure
from .sources import check_revision, split_revision
from .tokens import Tokenizer


def load_encoder(source: str) -> Any:
    """Load a model without its head. Only the encoder of an encoder-decoder is ever run."""
    model, missing = _load(transformers.AutoModel, source)
    # BERT's pooler is never run, so its weights may be missing.
    if needed := [name for name in missing if "pooler" not in name]:
        raise InputError(f"The model {source!r} lacks the weights {quoted(needed, limit=3)}.")
    return model


def load_classifier(source: str) -> Any | None:
    """Load a sequence classifier. Return None if the checkpoint has no trained head."""
    model, missing = _load(transformers.AutoModelForSequenceClassification, source)
    return None if missing else model


def load_masked_model(source: str) -> tuple[Any, Any]:
    """Load a masked language model and its tokenizer."""
    (model, missing), tokenizer = (
        _load(transformers.AutoModelForMaskedLM, source),
        _tokenizer(source),
    )
    if missing or not tokenizer.mask_token:
        raise InputError(
            f"The model {source!r} was not trained to fill in masked words. Name one that was, "
            "such as distilbert/distilbert-base-uncased."
        )
    return model, tokenizer


def load_generative_model(source: str, dtype: torch.dtype | str) -> tuple[Any, Any]:
    """Load a generative language model and its tokenizer. The dtype "auto" is the checkpoint's."""
    config = _from_pretrained(transformers.AutoConfig, source)
    kind = "AutoModelForSeq2SeqLM" if config.is_encoder_decoder else "AutoModelForCausalLM"
    model, missing = _load(getattr(transformers, kind), source, dtype)
    # Encoders such as BERT load as causal models, but were trained only to fill in masked words.
    is_encoder = type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING and not (
        config.is_encoder_decoder or getattr(config, "is_decoder", True)
    )
    if missing or is_encoder:
        raise InputError(
            f"The model {source!r} was not trained to write text. Name one that follows "
            "instructions, such as google/flan-t5-base."
        )
    tokenizer = _tokenizer(source)
    if isinstance(tokenizer.chat_template, dict):
        # Further templates would be saved in a subfolder, and a saved model is flat.
        tokenizer.chat_template = tokenizer.chat_template.get("default")
    return model, tokenizer


def hub_revision(source: str) -> str | None:
    """Return the commit at which a model was fetched, or None for a folder."""
    if Path(source).is_dir():
        return None
    with _fetching(source) as (name, revision):
        config = transformers.utils.cached_file(
            name, "config.json", revision=revision, local_files_only=True
        )
    return transformers.utils.extract_commit_hash(config, None)


def load_tokenizer(source: str, model: Any, max_length: int | None) -> Tokenizer:
    return Tokenizer(_tokenizer(source), model, max_length)


def _tokenizer(source: str) -> Any:
    tokenizer = _from_pretrained(transformers.AutoTokenizer, source)
    # Without its files, transformers makes a tokenizer that reads every word as unknown.
    if not tokenizer.is_fast or len(tokenizer) <= len(tokenizer.all_special_ids):
        raise InputError(f"The model {source!r} has no usable tokenizer (tokenizer.json).")
    return tokenizer


def _load(
    auto_class: Any, source: str, dtype: torch.dtype | str = torch.float32
) -> tuple[Any, list[str]]:
    free_device_memory()
    model, report = _from_pretrained(
        auto_class,
        source,
        dtype=dtype,
        # Any other format is a pickle, which can run code.
        use_safetensors=True,
        use_kernels=False,
        # A model's configuration could otherwise name a kernel, or attention that needs Triton.
        attn_implementation=None,
        experts_implementation=None,
        output_loading_info=True,
    )
    return model.eval(), list(report["missing_keys"])


def _from_pretrained(auto_class: Any, source: str, **options: Any) -> Any:
    with _fetching(source) as (name, revision):
        return auto_class.from_pretrained(
            name, revision=revision, trust_remote_code=False, **options
        )


@contextmanager
def _fetching(source: str) -> Iterator[tuple[str, str | None]]:
    """Yield a source's name and revision, and turn any failure to load it into advice."""
    name, revision = split_revision(source)
    check_revision(name, revision)
    # Otherwise transformers asks a public service to convert a pickle, and loads the unmerged pull
    # request.
    os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
    # A kernel is code from the Hub. Most layers that want one obey this variable, and use torch
    # instead. RWKV, YOSO, MRA and some quantisers ignore it, so their way to the Hub is closed too.
    os.environ["USE_HUB_KERNELS"] = "NO"
    hub_kernels.get_kernel_hub = _refuse_kernel
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield name, revision
    # The network, the files and the configuration each fail with their own library's errors.
    except Exception as error:
        cause = loading_failure(name, revision, error)
        raise InputError(f"The model {source!r} could not be loaded: {cause}") from None


def _refuse_kernel(name: str, **options: Any) -> NoReturn:
    raise InputError(f"It needs the kernel {name!r}, and code from the Hub is never run.")
