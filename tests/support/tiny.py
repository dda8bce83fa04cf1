"""Tiny seeded models and data. One planted word decides each text's label."""

import json
import random

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors

from ml.data.examples import Example
from ml.data.labels import Labels
from ml.study.items import StudyItem

LABELS = Labels(("0", "1"), ("Cold", "Hot"))
KEYWORDS = ["snow", "fire", "mist"]
FILLER = "the a film story was very and of it this scene cast long short new old".split()  # noqa: SIM905
_VOCABULARY = ["[CLS]", "[PAD]", "[SEP]", "[UNK]", "##s", "##ing", ".", *KEYWORDS, *FILLER]
_SIZES = {"vocab_size": len(_VOCABULARY), "pad_token_id": 1, "max_position_embeddings": 34}
_BERT = {
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 64,
}
_FAMILIES = {
    "bert": _BERT,
    "roberta": _BERT | {"type_vocab_size": 1},
    "distilbert": {"dim": 32, "n_layers": 2, "n_heads": 2, "hidden_dim": 64},
    "bart": {"d_model": 32, "bos_token_id": 0, "eos_token_id": 2, "decoder_start_token_id": 2}
    | {
        f"{side}_{key}": value
        for side in ("encoder", "decoder")
        for key, value in {"layers": 1, "attention_heads": 2, "ffn_dim": 64}.items()
    },
}
BACKBONES = list(_FAMILIES)
"""The families that are trained on. The rest are only explained."""
_FAMILIES |= {
    "albert": _BERT | {"embedding_size": 16},
    "deberta-v2": _BERT | {"pooler_hidden_size": 32, "relative_attention": True},
    "electra": _BERT | {"embedding_size": 16},
    "gpt2": {"n_embd": 32, "n_layer": 2, "n_head": 2, "bos_token_id": 0, "eos_token_id": 2},
    "gpt_neox": _BERT,
    "llama": _BERT,
    "longformer": _BERT | {"attention_window": 8},
    "modernbert": _BERT
    | {"cls_token_id": 0, "sep_token_id": 2, "bos_token_id": 0, "eos_token_id": 2},
    "mpnet": _BERT,
    "t5": {"d_model": 32, "d_kv": 16, "d_ff": 64, "num_layers": 1, "num_heads": 2}
    | {"eos_token_id": 2, "decoder_start_token_id": 1},
    "xlnet": {"d_model": 32, "n_layer": 2, "n_head": 2, "d_head": 16, "d_inner": 64}
    | {"max_position_embeddings": None},
}
FAMILIES = list(_FAMILIES)
_FAMILIES["qwen3"] = _BERT | {"num_key_value_heads": 2, "head_dim": 16}
OFFLINE_MRD = {"kind": "mrd", "embeddings": "learned"}
MRD = OFFLINE_MRD | {"epochs": 30, "hidden_size": 16, "learning_rate": 0.02, "sparsity": 0.2}
"""Settings with which a GRU learns to classify the planted words in a second."""


def examples(count, seed=0, classes=2, pairs=False):
    """Distinct texts, with the classes in turn."""
    rng, made = random.Random(seed), {}
    while len(made) < count:
        label = len(made) % classes
        words = rng.choices(FILLER, k=rng.randint(3, 6))
        words.insert(rng.randint(0, len(words)), KEYWORDS[label])
        first = [" ".join(rng.choices(FILLER, k=3))] if pairs else []
        made.setdefault((*first, " ".join(words)), label)
    return [Example(row, texts, label) for row, (texts, label) in enumerate(made.items(), 1)]


def save_model(folder, family="bert", *, steps=0, head=True, special_tokens=True, **config):
    """Save a random model, or with `steps` one trained on the planted words.

    Without `special_tokens`, its tokenizer adds none to a text, as GPT-2's and Qwen's do not.
    """
    torch.manual_seed(0)
    config = {k: v for k, v in (_SIZES | _FAMILIES[family] | config).items() if v is not None}
    settings = transformers.AutoConfig.for_model(family, **config)
    auto = transformers.AutoModelForSequenceClassification if head else transformers.AutoModel
    model, tokenizer = auto.from_config(settings), _tokenizer(segments=family == "bert")
    if not special_tokens:
        tokenizer.backend_tokenizer.post_processor = processors.ByteLevel()
    optimiser = torch.optim.Adam(model.parameters(), 3e-3)
    for step in range(steps):
        batch = examples(32, seed=1000 + step)
        inputs = tokenizer([e.texts[0] for e in batch], padding=True, return_tensors="pt")
        optimiser.zero_grad()
        model(**inputs, labels=torch.tensor([e.label for e in batch])).loss.backward()
        optimiser.step()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def save_language_model(folder, auto, family, **config):
    """A random one, of the class that `transformers.AutoModelFor…` gives."""
    torch.manual_seed(0)
    sizes = {"vocab_size": len(_VOCABULARY) + 1, "max_position_embeddings": 400} | config
    config = transformers.AutoConfig.for_model(family, **_SIZES | _FAMILIES[family] | sizes)
    getattr(transformers, f"AutoModelFor{auto}").from_config(config).save_pretrained(folder)
    tokenizer = _tokenizer(segments=False)
    tokenizer.backend_tokenizer.decoder = decoders.WordPiece()
    tokenizer.add_special_tokens({"mask_token": "[MASK]"})
    tokenizer.save_pretrained(folder)
    return str(folder)


def _tokenizer(segments):
    core = Tokenizer(models.WordPiece({t: i for i, t in enumerate(_VOCABULARY)}, unk_token="[UNK]"))
    core.normalizer = normalizers.BertNormalizer()
    core.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    core.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 0))
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=core,
        pad_token="[PAD]",
        unk_token="[UNK]",
        cls_token="[CLS]",
        sep_token="[SEP]",
        model_input_names=["input_ids", "attention_mask", *["token_type_ids"] * segments],
    )


def items():
    """Eight items, the first two of which are labelled against their word, so a model errs."""
    return [
        Example(e.row, e.texts, 1 - e.label if e.row <= 2 else e.label) for e in examples(8, seed=7)
    ]


def study_items(count, classes=2):
    return [StudyItem(e.row, e.texts, e.label) for e in examples(count, classes=classes)]


def table(rows):
    return "text,label\n" + "".join(f"{e.texts[0]},{e.label}\n" for e in rows)


def reasons(rows):
    """JSON Lines of a model that goes by the planted word, and says so."""
    words = [next(word for word in e.texts[0].split() if word in KEYWORDS) for e in rows]
    lines = ({"output": KEYWORDS.index(w), "explanation": f"It says <b>{w}</b>."} for w in words)
    return "\n".join(map(json.dumps, lines))


def write_study(folder, backbone=None, **changes):
    """Write a study file and its data; with no backbone, for an external model.

    A change is merged into the table of its name, or replaces a top-level value. None removes.
    A new `kind` of model keeps only the backbone.
    """
    folder.mkdir(parents=True, exist_ok=True)
    for name, rows in [("train.csv", examples(60)), ("items.csv", items())]:
        lines = [f"{e.texts[0]},{e.label},{(e.row - 1) % 2}\n" for e in rows]
        (folder / name).write_text("text,label,predicted\n" + "".join(lines))
    columns = {"text": "text", "label": "label"}
    document = {
        "slug": "tiny",
        "title": "A tiny study",
        "labels": dict(LABELS.pairs()),
        "items": {"file": "items.csv", **columns, "output": None if backbone else "predicted"},
        "model": {"kind": "external"},
        "design": {"items": 4, "annotators": 1},
    }
    if backbone:
        document |= {
            "train": {"file": "train.csv", **columns},
            "model": {"kind": "protolm", "backbone": backbone, "epochs": 5, "settling_steps": 20},
            "explain.lime": {"samples": 200},
        }
    if "kind" in changes.get("model", {}):
        document["model"] = {"backbone": backbone}
    for key, value in changes.items():
        document[key] = document.get(key, {}) | value if isinstance(value, dict) else value

    def lines(table):
        return "".join(f"{_toml(k)} = {_toml(v)}\n" for k, v in table.items() if v is not None)

    tables = [f"[{k}]\n{lines(v)}" for k, v in document.items() if isinstance(v, dict)]
    top = {k: v for k, v in document.items() if not isinstance(v, dict)}
    path = folder / "study.toml"
    path.write_text("\n".join([lines(top), *tables]), encoding="utf-8")
    return path


def _toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_toml(k)} = {_toml(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    return json.dumps(value, ensure_ascii=False)


COMPREHENSION = {"question": "Whose *choice* counts?", "choices": ["Mine", "Its"], "answer": "Its"}
EVERY_PAGE = {
    "pages": {"comments": True},
    "practice": {"items": [1], "feedback": {"1": "It says *snow*."}},
    "checks": {"comprehension": [COMPREHENSION], "attention": 1},
}
"""Changes that give a study every kind of page."""
