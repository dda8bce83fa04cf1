"""Tiny random models and an easy task, made on the spot so that nothing is downloaded."""

import random
from pathlib import Path
from typing import Any

import tokenizers
import torch
import transformers

from ..data.examples import Example
from ..data.labels import Labels
from ..models.base import ModelKind
from ..models.huggingface import HuggingFace
from ..models.llm import LLM
from ..models.mrd import MRD
from ..models.protolm import ProtoLM

LABELS = Labels(("0", "1"), ("very cold", "very hot"))
"""The classes. Names of two tokens make a language model use its cache."""

_CLASS_WORDS = (("snow", "ice", "frost"), ("fire", "sun", "steam"))
_FILLER = ("the", "a", "day", "was", "all", "and")
_VOCABULARY = [
    *("[PAD]", "[UNK]", "[CLS]", "[SEP]", "cold", "very", "hot"),
    *_CLASS_WORDS[0],
    *_CLASS_WORDS[1],
    *_FILLER,
]
_WIDE_ENOUGH_FOR_HALF_PRECISION = 256


def examples(count: int, seed: int) -> list[Example]:
    """Return texts of three to five words, of which three give the class away."""
    rng, made = random.Random(seed), []
    for row in range(count):
        words = [*_CLASS_WORDS[row % 2], *rng.sample(_FILLER, row % 3)]
        made.append(Example(row + 1, (" ".join(rng.sample(words, len(words))),), row % 2))
    return made


def model_kinds(folder: Path) -> dict[str, ModelKind]:
    """Write random backbones in a folder, and return the settings of each model to check."""
    transformers.logging.disable_progress_bar()
    auto = transformers.AutoModelForSequenceClassification
    encoder = _save(folder / "encoder", transformers.AutoModel, "bert", 32, layers=1)
    classifier = _save(folder / "classifier", auto, "bert", _WIDE_ENOUGH_FOR_HALF_PRECISION)
    writer = _save(folder / "writer", transformers.AutoModelForCausalLM, "llama", 32, layers=1)
    # With these, training ends near the same result whatever random numbers a device draws.
    training: dict[str, Any] = {"epochs": 2, "batch_size": 11, "validation": 0.2}
    protolm: dict[str, Any] = {"backbone": encoder, "prototypes": 8, "settling_steps": 2}
    fine_tuned: dict[str, Any] = {"finetune": True, "backbone_learning_rate": 1e-3}
    return {
        "Proto-lm, frozen": ProtoLM(**training, **protolm),
        "Proto-lm, fine-tuned": ProtoLM(**training, **protolm, **fine_tuned),
        "MRD, GRU": MRD(
            **training, sparsity=0.3, learning_rate=0.06, hidden_size=8, embeddings=encoder
        ),
        "MRD, Transformer": MRD(
            **training, **fine_tuned, sparsity=0.3, learning_rate=0.1, backbone=encoder
        ),
        "Hugging Face classifier": HuggingFace(backbone=classifier),
        "Language model": LLM(backbone=writer, prompt="{text} {options}", max_tokens=2),
    }


def _save(folder: Path, auto_class: Any, family: str, width: int, layers: int = 2) -> str:
    config = transformers.AutoConfig.for_model(
        family,
        vocab_size=len(_VOCABULARY),
        hidden_size=width,
        intermediate_size=width,
        num_hidden_layers=layers,
        num_attention_heads=2,
        max_position_embeddings=256,
        pad_token_id=0,
        eos_token_id=3,
        # Weights of this size make the outputs depend on the words.
        initializer_range=0.8 * width**-0.5,
        # Each device draws its own random numbers, so dropout would make two trainings differ.
        hidden_dropout_prob=0.0,
        attention_probs_dropout_prob=0.0,
    )
    torch.manual_seed(0)
    auto_class.from_config(config).save_pretrained(folder)
    numbers = {token: number for number, token in enumerate(_VOCABULARY)}
    core = tokenizers.Tokenizer(tokenizers.models.WordLevel(numbers, "[UNK]"))
    core.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    if family == "bert":
        core.post_processor = tokenizers.processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=core, pad_token="[PAD]", unk_token="[UNK]"
    ).save_pretrained(folder)
    return str(folder)
