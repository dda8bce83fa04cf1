"""The explanations of a study, by an earlier release and by this checkout, in one run.

    .venv/bin/python -m benchmarks.release CHECKOUT OUT STUDY.toml [--items 10] [--masks M ...]
    .venv/bin/python -m benchmarks.release CHECKOUT OUT STUDY.toml --build [--workers]

The release trains the model into OUT, so that faithfulness can be compared. Both versions explain
the same items as a build does, taking turns so that they meet the same load on the machine. Times
are processor seconds on one thread, which is how two workers share two cores.

With `--build`, each version instead builds the whole study from nothing, on every core, by the
clock. The release gets the study file without its `[explain]` table. With `--workers`, which needs
`.ci/with-services`, two Celery workers share the cores.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import time
import tomllib
from collections import defaultdict
from contextlib import ExitStack
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import Any

import tomli_w

from ml.data.words import Texts
from ml.study.loading import load_study
from tests.support.installation import ROOT, Installation, scratch_database

OTHER_METHODS = ("pe", "random", "gb", "ig")
_EXPLAIN = """
import json, sys, time
from ml.api import explain, load_model
model = load_model(sys.argv[1])
for request in sys.stdin:
    texts, method, settings = json.loads(request)
    started = time.process_time()
    line = explain(model, tuple(texts), method, faithfulness=True, **settings)
    print(json.dumps(line | {"seconds": time.process_time() - started}), flush=True)
"""
_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"], "1")


def start(checkout: Path, home: Path, *arguments: str | Path) -> subprocess.Popen[str]:
    env = os.environ | _ONE_THREAD | {"PYTHONPATH": str(checkout), "SECONDGUESS_HOME": str(home)}
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, *arguments], cwd=checkout, env=env, **pipes)


def ask(process: Any, texts: Texts, method: str, **settings: Any) -> dict[str, Any]:
    print(json.dumps([texts, method, settings]), file=process.stdin, flush=True)
    return json.loads(process.stdout.readline())


def copy_of(path: Path, out: Path, *, for_release: bool, **rows: int) -> Path:
    """Write a study file into `out`, with at most these `rows` of `train` and `items`."""
    study = tomllib.loads(path.read_text())
    if for_release:
        study.pop("explain", None)
    for name in ("train", "items"):
        study[name]["file"] = str(path.parent / study[name]["file"])
    for name, count in rows.items():
        study[name]["rows"] = count
    out.mkdir(parents=True, exist_ok=True)
    (out / "study.toml").write_text(tomli_w.dumps(study))
    return out / "study.toml"


def train(checkout: Path, path: Path, rows: int, out: Path) -> None:
    study = copy_of(path, out, for_release=True, train=rows, items=100)
    with start(checkout, out, "manage.py", "model", "train", study, "--out", out / "model") as run:
        if run.wait():
            sys.exit("The release did not train the model.")


def build_seconds(checkout: Path, path: Path, folder: Path, *, workers: bool) -> float:
    study = copy_of(path, folder, for_release=checkout != ROOT)
    program = [sys.executable, checkout / "manage.py"]
    site = Installation(folder, program, PYTHONPATH=str(checkout), SECONDGUESS_DEVICE="cpu")
    with ExitStack() as stack:
        if workers:
            url = stack.enter_context(scratch_database(os.environ["TEST_DATABASE_URL"]))
            site.env |= {"DATABASE_URL": url, "REDIS_URL": os.environ["TEST_REDIS_URL"]}
            stack.enter_context(site.running("worker", "--device", "cpu,cpu"))
        started = time.monotonic()
        subprocess.run([*program, "study", "build", study], cwd=folder, env=site.env, check=True)
        return time.monotonic() - started


def describe(name: str, lines: list[dict[str, Any]]) -> float:
    seconds = sum(line["seconds"] for line in lines)
    figures = [
        f"{key} {fmean(line[table][key] for line in lines):.3f}"
        for table, key in [
            ("settings", "model_runs"),
            ("faithfulness", "comprehensiveness"),
            ("faithfulness", "sufficiency"),
        ]
        if key in lines[0].get(table, {})
    ]
    print(f"{name}: {seconds:.1f} s", *figures, sep=", ")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("checkout", "out", "study"):
        parser.add_argument(name, type=lambda path: Path(path).resolve())
    parser.add_argument("--items", type=int, default=10)
    parser.add_argument("--rows", type=int, default=1000, help="how many rows to train on")
    parser.add_argument("--masks", nargs="+", default=["token", "delete"])
    parser.add_argument("--build", action="store_true")
    parser.add_argument("--workers", action="store_true")
    options = parser.parse_args()
    if options.build:
        now, then = (
            build_seconds(checkout, options.study, options.out / name, workers=options.workers)
            for name, checkout in [("now", ROOT), ("release", options.checkout)]
        )
        print(f"Built in {now:.0f} s, and by the release in {then:.0f} s: {then / now:.2f} times")
        return
    if not (model := options.out / "model").exists():
        train(options.checkout, options.study, options.rows, options.out)
    inputs = [
        i.texts for i in random.Random(0).sample(load_study(options.study).items, options.items)
    ]
    print(f"{len(inputs)} items of {fmean(len(' '.join(t).split()) for t in inputs):.0f} words")

    lines = defaultdict(list)
    with (
        start(options.checkout, options.out, "-c", _EXPLAIN, model) as old,
        start(ROOT, options.out, "-c", _EXPLAIN, model) as new,
    ):
        for process, method in product([old, new], ["gb", "lime"]):
            ask(process, ("To warm", "up")[: len(inputs[0])], method)
        for texts in inputs:
            for method in OTHER_METHODS:
                lines[f"Release, {method}"].append(ask(old, texts, method))
                lines[f"Now, {method}"].append(ask(new, texts, method))
            lines["Release, lime"].append(ask(old, texts, "lime"))
            for mask in options.masks:
                lines[f"Now, lime, {mask}"].append(ask(new, texts, "lime", mask=mask))
    seconds = {name: describe(name, its) for name, its in lines.items()}
    before, after = (sum(seconds[f"{v}, {m}"] for m in OTHER_METHODS) for v in ("Release", "Now"))
    for mask in options.masks:
        then, now = seconds["Release, lime"], seconds[f"Now, lime, {mask}"]
        whole = (before + then) / (after + now)
        print(f"With {mask}: LIME is {then / now:.2f} times faster, and all methods {whole:.2f}")


if __name__ == "__main__":
    main()
