"""Our LIME and IG against the `lime` library and Captum, on real texts, in one run.

    .venv/bin/python -m benchmarks.explain lime SENTENCES.tsv REVIEWS.tsv [--rows 10,1] [--mask M]
    .venv/bin/python -m benchmarks.explain encoder SENTENCES.tsv [--rows 6] [--model FOLDER]
    .venv/bin/python -m benchmarks.explain ig SENTENCES.tsv REVIEWS.tsv [--rows 30,3]
    .venv/bin/python -m benchmarks.explain memory SENTENCES.tsv [--rows 100,1600]

Texts are a seeded sample of each file. The peers get the plain `transformers` model.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import torch
import transformers
from captum.attr import LayerIntegratedGradients
from lime.lime_text import LimeTextExplainer

from ml.api import explain, explain_all, load_model
from ml.data.entries import read_entries
from ml.data.writing import csv_bytes
from ml.models.hardware import device
from tests.support.installation import ROOT

MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
BATCH = 16
"""The library's fastest batch size of 16, 32 and 128, since small batches have less padding."""
AUTO_SEEDS = (0, 1)
STEPS = (8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512)


class Peers:
    def __init__(self, source: str, device: torch.device) -> None:
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(source)
        self.model = transformers.AutoModelForSequenceClassification.from_pretrained(source)
        self.model.to(device).eval().requires_grad_(False)

    def encode(self, texts: list[str]) -> Any:
        inputs = self.tokenizer(texts, padding=True, truncation=True, return_tensors="pt")
        return inputs.to(self.model.device)

    @torch.inference_mode()
    def predict(self, texts: list[str]) -> np.ndarray:
        batches = (self.encode(texts[i : i + BATCH]) for i in range(0, len(texts), BATCH))
        return torch.cat([self.model(**b).logits.softmax(-1) for b in batches]).cpu().numpy()

    def lime(self, text: str, target: int, samples: int, mask: str) -> np.ndarray:
        word = self.tokenizer.unk_token if mask == "token" else None
        explainer = LimeTextExplainer(
            bow=False, split_expression=str.split, mask_string=word, random_state=0
        )
        explanation = explainer.explain_instance(
            text, self.predict, [target], num_features=len(text.split()), num_samples=samples
        )
        return np.array([weight for _, weight in sorted(explanation.local_exp[target])])

    def ig_error(self, text: str, target: int, steps: int) -> float:
        ids = self.encode([text])["input_ids"]
        baseline = ids.clone()
        baseline[:, 1:-1] = self.tokenizer.pad_token_id

        def log_odds(ids: torch.Tensor) -> torch.Tensor:
            logits = self.model(ids).logits
            return logits[:, target] - logits[:, 1 - target]

        captum = LayerIntegratedGradients(log_odds, self.model.get_input_embeddings())
        size = max(1, 1536 // ids.shape[1])
        scores, gap = captum.attribute(
            ids, baseline, n_steps=steps, internal_batch_size=size, return_convergence_delta=True
        )
        return abs(float(gap / (scores.sum() - gap)))


def timed(function: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, float]:
    # On one thread, processor time is the same as elapsed time, but other work cannot add to it.
    is_one_core = torch.get_num_threads() == 1 and device().type == "cpu"
    clock = time.process_time if is_one_core else time.perf_counter
    started = clock()
    return function(*arguments, **options), clock() - started


def compare_lime(model: Any, peers: Peers, texts: list[str], samples: int, mask: str) -> None:
    """Print the speed and accuracy of our LIME beside the library's.

    The library's second seed comes from our `fp32`, which the tests show to be the same.
    Distances are in units of the distance between the two seeds.
    """
    print("words  library s  fp32 times  auto times  runs  same seed  other seed")
    rows = []
    for text in texts:
        ours = partial(explain, model, text, "lime", samples=samples, mask=mask)
        second, exact_seconds = timed(ours, precision="fp32", seed=1)
        first, library_seconds = timed(peers.lime, text, second["target"], samples, mask)
        seeds = np.array([first, second["scores"]])
        autos, seconds = zip(*(timed(ours, seed=seed) for seed in AUTO_SEEDS), strict=True)
        distances = np.array([np.linalg.norm(seeds - auto["scores"], axis=1) for auto in autos])
        distances /= np.linalg.norm(seeds[0] - seeds[1])
        row = [library_seconds, exact_seconds, fmean(seconds)]
        rows.append([*row, distances.diagonal().mean(), distances[::-1].diagonal().mean()])
        print(
            f"{len(first):5}  {row[0]:9.0f}  {row[0] / row[1]:10.2f}  "
            f"{row[0] / row[2]:10.1f}  "
            f"{fmean(auto['settings']['model_runs'] for auto in autos):4.0f}  "
            f"{rows[-1][3]:9.2f}  {rows[-1][4]:10.2f}",
            flush=True,
        )
    library, fp32, auto, same, other = np.mean(rows, 0)
    print(
        f"In all: fp32 {library / fp32:.2f} times faster; auto {library / auto:.1f} times, at "
        f"{same:.2f} from the same seed and {other:.2f} from the other"
    )


def compare_encoders(source: str, texts: list[str], mask: str) -> None:
    """Print what the lean encoder gains over the backbone's own, on LIME's samples and on IG."""
    lean, plain = load_model(source), load_model(source)
    plain.optimized_network = plain.network
    for method, settings in {"lime": {"samples": 100, "mask": mask}, "ig": {}}.items():
        runs = [partial(explain, model, method=method, **settings) for model in (lean, plain)]
        seconds = [[timed(run, text=text)[1] for run in runs] for text in ["A first text.", *texts]]
        with_it, without = np.sum(seconds[1:], 0)
        print(f"{method}: {without / with_it:.2f} times faster with the lean encoder", flush=True)


def compare_ig(model: Any, peers: Peers, texts: list[str]) -> None:
    """Print the speed and accuracy of our IG beside Captum's.

    Captum is timed only at the fewest `STEPS` that reach 1%, as if it knew them beforehand.
    """
    results, seconds = timed(lambda: list(explain_all(model, texts, "ig")))
    theirs = []
    for text, result in zip(texts, results, strict=True):
        for steps in STEPS:
            error, took = timed(peers.ig_error, text, result["target"], steps)
            if error <= 0.01:
                break
        theirs.append((steps, error, took))
    ours = [(r["settings"]["steps"], r["settings"]["completeness_error"]) for r in results]
    total = sum(took for _, _, took in theirs)
    for name, rows, took in [("Captum", theirs, total), ("Ours", ours, seconds)]:
        steps, errors, *_ = zip(*rows, strict=True)
        print(
            f"{name}: {took / len(texts):.2f} s and {fmean(steps):.0f} steps a text, completeness "
            f"error {fmean(errors):.2%} on average and {max(errors):.2%} at most"
        )
    print(f"{total / seconds:.2f} times faster", flush=True)


def measure_memory(source: str, texts: list[str], counts: list[int]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for count in counts:
            path = Path(folder) / "texts.csv"
            path.write_bytes(csv_bytes(["text"], ([text] for text in islice(cycle(texts), count))))
            command = [ROOT / "manage.py", "explain", "--model", source, "--method", "gb", path]
            process = subprocess.Popen([sys.executable, *command], stdout=subprocess.DEVNULL)
            _, status, usage = os.wait4(process.pid, 0)
            if status:
                sys.exit("`secondguess explain` failed.")
            print(f"{count} rows: at most {usage.ru_maxrss / 2**20:.2f} GiB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["lime", "encoder", "ig", "memory"])
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--rows", help="how many texts of each file, between commas")
    parser.add_argument("--longest", type=int, default=400, help="leave out texts of more words")
    parser.add_argument("--samples", type=int, default=5000)
    parser.add_argument("--mask", choices=["library", "token"], default="token")
    parser.add_argument("--model", default=MODEL)
    options = parser.parse_args()
    defaults = {"lime": "10,1", "encoder": "6", "ig": "30,3", "memory": "100,1600"}
    counts = [int(count) for count in (options.rows or defaults[options.part]).split(",")]

    def texts_of(path: Path) -> list[str]:
        texts = [entry.texts[0] for entry in read_entries(path, notes=[])]
        random.Random(0).shuffle(texts)
        return [text for text in texts if len(text.split()) <= options.longest]

    if options.part == "memory":
        measure_memory(options.model, texts_of(options.files[0]), counts)
        return
    model = load_model(options.model)
    if options.part == "encoder":
        compare_encoders(options.model, texts_of(options.files[0])[: counts[0]], options.mask)
        return
    peers = Peers(options.model, model.device)
    # Both sides run once first, so that neither is timed while it warms up.
    explain(model, "A first text.", "lime", samples=20)
    peers.ig_error("A first text.", 0, 8)
    for path, count in zip(options.files, counts, strict=False):
        texts = texts_of(path)[:count]
        print(f"{path.name}: {count} texts of {fmean(len(t.split()) for t in texts):.0f} words")
        if options.part == "lime":
            compare_lime(model, peers, texts, options.samples, options.mask)
        else:
            compare_ig(model, peers, texts)


if __name__ == "__main__":
    main()
