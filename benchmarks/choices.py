"""Time of scoring a local language model's choices, compared with a plain loop.

python -m benchmarks.choices STUDY... [--items 100] [--examples 0]

The loop runs the model once for each item and choice. secondguess also scores each choice's other
spellings, such as `positive` for `Positive`. The loop is not timed on those, only checked.
"""

import argparse
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.special import softmax

from ml.models.llm import LLM
from ml.models.llm.classifier import PromptedClassifier
from ml.models.llm.local import LocalModel
from ml.study.loading import load_study


@torch.inference_mode()
def log_probability(network: Any, prompt: list[int], reply: list[int]) -> float:
    """Score one reply with one pass of the model, without a batch or a cache."""
    if network.config.is_encoder_decoder:
        logits = network(input_ids=torch.tensor([prompt]), labels=torch.tensor([reply])).logits
    else:
        ids = torch.tensor([prompt + reply[:-1]])
        logits = network(input_ids=ids, logits_to_keep=len(reply), use_cache=False).logits
    return float(logits[0].log_softmax(-1)[range(len(reply)), reply].sum())


def plain_loop(model: PromptedClassifier, inputs: list[Any]) -> tuple[list[np.ndarray], float]:
    """Return each item's probabilities, and the seconds spent on one spelling of each choice."""
    local, rows, seconds = model.model, [], 0.0
    assert isinstance(local, LocalModel)
    for texts in inputs:
        (prompt, replies), positions = local.tokenized(model.prompt(texts))
        scores = []
        for index, reply in enumerate(replies):
            began = time.perf_counter()
            scores.append(log_probability(local.network, prompt, reply))
            seconds += (time.perf_counter() - began) * (positions.index(positions[index]) == index)
        rows.append(np.bincount(positions, softmax(scores)))
    return rows, seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="+", type=Path)
    parser.add_argument("--items", type=int, default=100)
    parser.add_argument("--examples", type=int, default=0, help="taken from the last rows")
    options = parser.parse_args()
    for path in options.studies:
        study = load_study(path)
        kind = study.model
        assert isinstance(kind, LLM)
        rows = study.labelled_examples()
        examples = [(row.texts, row.label) for row in rows[len(rows) - options.examples :]]
        inputs = [row.texts for row in rows[: len(rows) - options.examples][: options.items]]
        model = PromptedClassifier(kind.open(), kind, study.labels, examples)
        model.answers(inputs[:2])
        began = time.perf_counter()
        answers = model.answers(inputs)
        ours = time.perf_counter() - began
        expected, theirs = plain_loop(model, inputs)
        found = [np.array(answer.probabilities) for answer in answers]
        same = sum(a.argmax() == b.argmax() for a, b in zip(found, expected, strict=True))
        gap = max(abs(a - b).max() for a, b in zip(found, expected, strict=True))
        print(
            f"{path.stem}: {ours:.1f} s, and the loop {theirs:.1f} s: {theirs / ours:.1f} times as "
            f"fast. {same} of {len(inputs)} answers agree, and probabilities within {gap:.0e}."
        )


if __name__ == "__main__":
    main()
