"""Word methods against the words that people selected, with their faithfulness and their cost.

    .venv/bin/python -m benchmarks.rationales TWEETS.csv METHOD... [--rows 300] [--model NAME]

The file has the columns `text`, `label` and `rationale`. Its first rows that the model classifies
rightly are scored. `--set key=value` goes to every method, and `--set gb.signed=true` to one. The
method `attention` is a Proto-lm's attention on each word. Seconds are processor time, so set
OMP_NUM_THREADS=1.
"""

import argparse
import json
import time
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import sem
from sklearn.metrics import average_precision_score

from ml.api import explain_all, load_model
from ml.data.entries import read_entries
from ml.data.examples import Example, make_examples
from ml.explain.faithfulness import MEASURES, faithfulness_of

MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
Scores = list[list[float | None]]


def rightly_classified(model: Any, path: Path, count: int) -> list[Example]:
    entries = read_entries(path, text=["text"], label="label", rationale="rationale", notes=[])
    marked = [e for e in make_examples(entries, model.labels) if any(e.rationale or ())]
    right: list[Example] = []
    while marked and (missing := count - len(right)):
        part, marked = marked[:missing], marked[missing:]
        outputs = model.predict([example.texts for example in part]).argmax(1)
        right += [e for e, output in zip(part, outputs, strict=True) if output == e.label]
    return right


def word_scores(model: Any, examples: list[Example], method: str, assignments: list[str]) -> Scores:
    inputs = [example.texts for example in examples]
    if method == "attention":
        return [list(model.attention(texts)) for texts in inputs]
    pairs = (each.removeprefix(f"{method}.").split("=", 1) for each in assignments)
    settings = {key: parsed(value) for key, value in pairs if "." not in key}
    return [line["scores"] for line in explain_all(model, inputs, method, **settings)]


def parsed(value: str) -> Any:
    try:
        return json.loads(value)
    except ValueError:
        return value


def average_precisions(examples: list[Example], scores: Scores) -> list[float]:
    """Return each text's average precision. Unread words rank last."""
    return [
        average_precision_score(example.rationale, [-1e9 if s is None else s for s in its])
        for example, its in zip(examples, scores, strict=True)
    ]


def with_error(values: Any) -> str:
    return f"{np.mean(values):6.3f} ± {sem(values):.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("methods", nargs="+")
    parser.add_argument("--rows", type=int, default=300)
    parser.add_argument("--model", default=MODEL, help="a name, or a saved model's folder")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    arguments = parser.parse_args()
    model = load_model(arguments.model)
    examples = rightly_classified(model, arguments.file, arguments.rows)
    inputs, targets = [e.texts for e in examples], [e.label for e in examples]
    # The weights are hashed once, and that is no method's cost.
    print(f"{len(examples)} texts, model {model.hash[:12]}. Means ± their standard errors.")
    print(f"{'':14}{'av. precision':>16}{'comprehensive':>16}{'sufficiency':>16}{'s an item':>11}")
    for method in arguments.methods:
        started = time.process_time()
        scores = word_scores(model, examples, method, arguments.set)
        seconds = (time.process_time() - started) / len(examples)
        measured = faithfulness_of(model, inputs, targets, scores)
        columns = [[its[measure] for its in measured if its] for measure in MEASURES]
        figures = map(with_error, [average_precisions(examples, scores), *columns[:2]])
        print(f"{method:14}", *figures, f"{seconds:9.3f}", sep="  ", flush=True)
    rng = np.random.default_rng(0)
    draws = ([rng.random(len(its)).tolist() for its in scores] for _ in range(5))
    chance = np.mean([average_precisions(examples, draw) for draw in draws], axis=0)
    print(f"{'random words':14}", *map(with_error, [chance, *columns[2:]]), sep="  ")


if __name__ == "__main__":
    main()
