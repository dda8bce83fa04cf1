"""The GRU MRD of `pyhighlights`, with its own defaults, on our tokens and embeddings."""

from collections.abc import Sequence
from pathlib import Path

import lightning
import pyhighlights
import torch
import transformers
from cinnamon.registry import Registry
from pyhighlights.components.models.data import InputData
from pyhighlights.configurations.keys import GRU_MRD

from ml.data.examples import Example
from ml.data.words import split_words
from ml.models.base import Selection
from ml.models.mrd.embeddings import pretrained_table
from ml.models.runs import Task
from ml.models.training.loop import chunks

_EPOCHS = 4


def train_and_select(task: Task) -> tuple[list[int], list[Selection]]:
    """Train on the rows that ours trains on, and return the last epoch's outputs and selections."""
    settings = task.kind
    tokenizer = transformers.AutoTokenizer.from_pretrained(settings.embeddings)

    def batch(examples: Sequence[Example]) -> InputData:
        words = [[word.text for word in split_words(example.texts)] for example in examples]
        encoded = tokenizer(words, is_split_into_words=True, padding=True, return_tensors="pt")
        owners = [[-1 if w is None else w for w in each.word_ids] for each in encoded.encodings]
        counts = torch.tensor([len(each) for each in words])
        mask = (torch.arange(counts.max()) < counts.unsqueeze(1)).float()
        return InputData(
            features=encoded["input_ids"],
            mask=mask,
            sample_ids=torch.arange(len(examples)),
            y_true=torch.tensor([example.label for example in examples]),
            highlight_true=torch.full(mask.shape, -1),
            word_ids=torch.tensor(owners),
            attention_mask=encoded["attention_mask"],
        )

    Registry.build(directory=Path(pyhighlights.__file__).parent)
    lightning.seed_everything(task.seed, verbose=False)
    model, table = Registry.from_key(GRU_MRD), pretrained_table(settings.embeddings)
    # Its registered GRU reads 128 dimensions, so it gets the table's first principal components.
    width = model.predictor_backbone.embedding.embedding_dim
    model.load_embeddings(table @ torch.linalg.eigh(table.T @ table).eigenvectors[:, -width:])
    for loss in model.shared_losses:
        if loss.name == "sparsity":
            loss.loss.threshold = settings.sparsity
    fitting = [task.train[position] for position in settings.split(task.train, task.seed)[0]]
    loader = torch.utils.data.DataLoader(
        fitting, settings.batch_size, shuffle=True, collate_fn=batch
    )
    lightning.Trainer(accelerator="cpu", max_epochs=settings.epochs or _EPOCHS, barebones=True).fit(
        model, loader
    )
    model.eval().requires_grad_(False)
    outputs, selections = [], []
    for positions in chunks(range(len(task.items)), settings.batch_size):
        data = batch([task.items[position] for position in positions])
        outputs += model.predict_full(data).argmax(1).tolist()
        rows = zip(model(data).highlight_mask[:, 0].bool(), data.mask.bool(), strict=True)
        selections += [chosen[is_word].tolist() for chosen, is_word in rows]
    return outputs, selections
