"""Score MRD's selections against known rationales, beside MMI, two baselines and a peer.

    .venv/bin/python -m benchmarks.mrd benchmarks/studies/tweets.toml --seeds 0 1 2

`--shortcut` plants a word in every text, and reports how often each method selects it. The method
`pyhighlights` needs that package, which is not a dependency: install it elsewhere, and add that
folder to PYTHONPATH. Each run prints one line, with F1 for each half of the items too.
"""

import argparse
import random
import time
import tomllib
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import regex
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import Pipeline, make_pipeline

from ml.data.examples import Example, accuracy
from ml.data.words import split_words
from ml.models.base import Selection
from ml.models.mrd import MRD
from ml.models.mrd.selections import overlap, selected_share
from ml.models.runs import Task
from ml.progress import silent
from ml.settings import parse_settings
from ml.study.loading import load_study

Result = tuple[list[int], list[Selection]]
"""Each item's predicted class and selected words."""

_SHORTCUTS = ("cedar", "maple")
_AGREEMENT = 0.9


def ours(task: Task) -> Result:
    model = task.kind.build(task.labels, task.train, task.seed, silent)
    inputs = [item.texts for item in task.items]
    return model.predict(inputs).argmax(1).tolist(), model.select(inputs)


def mmi(task: Task) -> Result:
    return ours(replace(task, kind=task.kind.model_copy(update={"objective": "mmi"})))


def regression(task: Task) -> Result:
    """Select the words whose weights most favour a logistic regression's predicted class."""
    model = _regression().fit([e.texts[0] for e in task.train], [e.label for e in task.train])
    outputs = model.predict([item.texts[0] for item in task.items]).tolist()
    selections = []
    for item, output in zip(task.items, outputs, strict=True):
        weights = model[0].transform(_words(item)) @ model[1].coef_[0]
        selections.append(_top(weights if output else -weights, task.kind.sparsity))
    return outputs, selections


def chance(task: Task) -> Result:
    rng = np.random.default_rng(task.seed)
    scores = [rng.random(len(_words(item))) for item in task.items]
    outputs = rng.integers(len(task.labels), size=len(scores)).tolist()
    return outputs, [_top(each, task.kind.sparsity) for each in scores]


def pyhighlights(task: Task) -> Result:
    from .mrd_peer import train_and_select

    return train_and_select(task)


METHODS: dict[str, Callable[[Task], Result]] = {
    "mrd": ours,
    "mmi": mmi,
    "regression": regression,
    "chance": chance,
    "pyhighlights": pyhighlights,
}


def with_shortcut(task: Task, follows: str) -> Task:
    """Plant a word in every text, which agrees with its label or with what its text suggests.

    A word that follows the text says nothing of the label that the other words do not. That is the
    paper's spurious feature. One that follows the label adds evidence of its own.
    """
    examples, rng = [*task.train, *task.items], random.Random(0)
    sides = [example.label for example in examples]
    if follows == "text":
        # A prediction for a row that the regression was fitted on would leak that row's label.
        sides = cross_val_predict(_regression(), [each.texts[0] for each in examples], sides)
    planted = [
        _inserted(example, _SHORTCUTS[side if rng.random() < _AGREEMENT else 1 - side], rng)
        for example, side in zip(examples, sides, strict=True)
    ]
    return replace(task, train=planted[: len(task.train)], items=planted[len(task.train) :])


def figures(items: Sequence[Example], result: Result, *, shortcut: bool) -> dict[str, float]:
    outputs, selections = result
    rationales, half = [item.rationale for item in items], len(items) // 2
    found = {"accuracy": accuracy(outputs, items), "selected": selected_share(selections)}
    found |= overlap(selections, rationales)._asdict()
    for name, part in [("first half", slice(half)), ("second half", slice(half, None))]:
        found[name] = overlap(selections[part], rationales[part]).f1
    if shortcut:
        found["shortcut selected"] = sum(
            any(chosen and word in _SHORTCUTS for word, chosen in zip(_words(i), s, strict=True))
            for i, s in zip(items, selections, strict=True)
        ) / len(items)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", type=Path, help="with one text, two classes and rationales")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS)[:-1])
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    parser.add_argument("--set", nargs="+", default=[], metavar="KEY=VALUE", help="as in [model]")
    parser.add_argument("--shortcut", choices=["label", "text"], help="what the word agrees with")
    options = parser.parse_args()
    task = load_study(options.study).task()
    changes = tomllib.loads("\n".join(options.set))
    task = replace(task, kind=parse_settings(MRD, task.kind.model_dump() | changes))
    if options.shortcut:
        task = with_shortcut(task, options.shortcut)
    for name in options.methods:
        for seed in options.seeds:
            started = time.process_time()
            result = METHODS[name](replace(task, seed=seed))
            seconds = time.process_time() - started
            found = figures(task.items, result, shortcut=bool(options.shortcut))
            line = ", ".join(f"{figure} {value:.3f}" for figure, value in found.items())
            print(f"{name}, seed {seed}: {line}, {seconds:.0f} s of processor time", flush=True)


def _regression() -> Pipeline:
    counts = CountVectorizer(analyzer=_terms, binary=True)
    return make_pipeline(counts, LogisticRegression(max_iter=1000))


def _terms(text: str) -> list[str]:
    return regex.findall(r"\w+(?:[`']\w+)*", text.lower())


def _words(example: Example) -> list[str]:
    return [word.text for word in split_words(example.texts)]


def _top(scores: np.ndarray, share: float) -> Selection:
    ranks = (-scores).argsort(kind="stable").argsort()
    return (ranks < max(1, round(share * len(scores)))).tolist()


def _inserted(example: Example, word: str, rng: random.Random) -> Example:
    words, flags = _words(example), example.rationale
    place = rng.randint(0, len(words))
    return replace(
        example,
        texts=(" ".join([*words[:place], word, *words[place:]]),),
        rationale=flags and (*flags[:place], False, *flags[place:]),
    )


if __name__ == "__main__":
    main()
