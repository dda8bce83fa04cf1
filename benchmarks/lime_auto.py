"""Our LIME at `precision=auto` against the library: speed, and distance between their weights.

    .venv/bin/python -m benchmarks.lime_auto MODEL FILE [ROWS]

The library runs at the reference settings, with our batched predictor, once with our seed and once
with another. Distances are in units of the distance between those two runs.
"""

import random
import sys
import time
from pathlib import Path

import numpy as np
from lime.lime_text import LimeTextExplainer

from ml.data.reading import read_entries
from ml.explain.lime import Lime
from ml.models.base import Classifier
from ml.models.saving import load_model


def library_weights(model: Classifier, text: str, target: int, seed: int) -> np.ndarray:
    explainer = LimeTextExplainer(bow=False, split_expression=str.split, random_state=seed)
    explanation = explainer.explain_instance(
        text,
        lambda samples: model.predict([(sample,) for sample in samples]),
        labels=[target],
        num_features=len(text.split()),
    )
    return np.array([weight for _, weight in sorted(explanation.local_exp[target])])


def main(source: str, path: str, rows: str = "3") -> None:
    model = load_model(source)
    print("words  model runs  times faster  from the same seed  from another seed")
    for entry in random.Random(0).sample(read_entries(Path(path), notes=[]), int(rows)):
        started = time.perf_counter()
        ours = Lime().explain(model, entry.texts)
        between = time.perf_counter()
        same, other = (library_weights(model, entry.texts[0], ours["target"], s) for s in (0, 1))
        speed = (time.perf_counter() - between) / 2 / (between - started)
        unit = np.linalg.norm(same - other)
        near, far = (np.linalg.norm(ours["scores"] - weights) / unit for weights in (same, other))
        runs = ours["settings"]["model_runs"]
        print(f"{len(same):5}  {runs:10}  {speed:12.1f}  {near:18.2f}  {far:17.2f}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
