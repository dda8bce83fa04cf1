"""The size of a Transformer, read from its configuration without importing torch."""

import json
import logging
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

_CONFIG = "config.json"
_USUAL_MAX_TOKENS = 512
_SECONDS_TO_WAIT = 3


@dataclass(frozen=True)
class NetworkSize:
    layers: int
    width: int
    feed_forward_weights: int
    """The number of weights in one layer's feed-forward block."""
    max_tokens: int = _USUAL_MAX_TOKENS

    def flops(self, tokens: float) -> float:
        """Return the floating-point operations of one forward pass over a text of this length."""
        per_token = 4 * self.width**2 + self.feed_forward_weights + 2 * self.width * tokens
        return 2 * self.layers * per_token * tokens

    @classmethod
    def from_config(cls, config: Any) -> Self | None:
        """Return the size in the contents of a config.json, or None if they do not give it."""
        if not isinstance(config, Mapping):
            return None

        def first(*keys: str) -> int:
            values = (config.get(key) for key in keys)
            return next((v for v in values if isinstance(v, int) and 0 < v < 10**8), 0)

        layers = first("num_hidden_layers", "n_layers", "n_layer", "encoder_layers", "num_layers")
        if not (layers and (width := first("hidden_size", "dim", "d_model", "n_embd"))):
            return cls.from_config(config.get("text_config"))
        inner = first("intermediate_size", "hidden_dim", "encoder_ffn_dim", "d_ff", "d_inner")
        is_gated = config.get("hidden_act") == "silu" or config.get("is_gated_act") is True
        weights = (2 + is_gated) * width * (inner or 4 * width)
        limit = first("max_position_embeddings", "n_positions") or _USUAL_MAX_TOKENS
        return cls(layers, width, weights, limit)


BERT_BASE = NetworkSize(12, 768, 2 * 768 * 3072)


def backbone_size(source: str, *, may_download: bool = False) -> NetworkSize | None:
    """Return the size of a model in a folder or on the Hub, or None if it cannot be read.

    Unless `may_download` is set, a model on the Hub is looked for only in this machine's cache.
    """
    # The network and the files each fail with their own errors, which loading the model reports.
    with suppress(Exception):
        return NetworkSize.from_config(json.loads(_config_path(source, may_download).read_bytes()))
    return None


def _config_path(source: str, may_download: bool) -> Path:
    if Path(source).is_absolute():
        return Path(source) / _CONFIG
    from huggingface_hub import (
        get_hf_file_metadata,
        hf_hub_download,
        hf_hub_url,
        try_to_load_from_cache,
    )
    from huggingface_hub.utils import disable_progress_bars

    name, revision = source.partition("@")[0], source.partition("@")[2] or None
    if isinstance(cached := try_to_load_from_cache(name, _CONFIG, revision=revision), str):
        return Path(cached)
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    disable_progress_bars()
    if may_download:
        # A download retries for minutes if the Hub does not answer, and this raises at once.
        get_hf_file_metadata(hf_hub_url(name, _CONFIG, revision=revision), timeout=_SECONDS_TO_WAIT)
    return Path(
        hf_hub_download(name, _CONFIG, revision=revision, local_files_only=not may_download)
    )
