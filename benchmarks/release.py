"""The explanations of a study, by an earlier release and by this checkout, in one run.

    .venv/bin/python -m benchmarks.release CHECKOUT OUT STUDY.toml [--items 10] [--rows 1000]

Each version trains its own model into OUT, and explains the same items with their faithfulness, as
a build does. Times are processor seconds on one thread, which is how two workers share two cores.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tomllib
from pathlib import Path
from statistics import fmean
from typing import Any

import tomli_w

from ml.study.loading import load_study
from tests.support.installation import ROOT

METHODS = ("pe", "random", "gb", "ig", "lime")
_EXPLAIN = """
import json, sys, time
from ml.api import explain_all, load_model
folder, inputs, methods = json.load(sys.stdin)
model, inputs, results = load_model(folder), [tuple(texts) for texts in inputs], {}
list(explain_all(model, inputs[:1], "gb"))
for method, settings in methods.items():
    started = time.process_time()
    lines = list(explain_all(model, inputs, method, faithfulness=True, **settings))
    results[method] = {"seconds": time.process_time() - started, "lines": lines}
json.dump(results, sys.stdout)
"""


def measure(checkout: Path, study: dict[str, Any], inputs: list[Any], out: Path) -> dict[str, Any]:
    out.mkdir(parents=True)
    (out / "study.toml").write_text(tomli_w.dumps(study))
    threads = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"], "1")
    env = os.environ | threads | {"PYTHONPATH": str(checkout), "SECONDGUESS_HOME": str(out)}

    def run(*arguments: str | Path, given: str = "") -> str:
        command = [sys.executable, *arguments]
        return subprocess.check_output(command, cwd=checkout, env=env, input=given, text=True)

    run("manage.py", "model", "train", out / "study.toml", "--out", out / "model")
    methods = {name: study.get("explain", {}).get(name, {}) for name in METHODS}
    results = run("-c", _EXPLAIN, given=json.dumps([str(out / "model"), inputs, methods]))
    (out / "results.json").write_text(results)
    return json.loads(results)


def describe(name: str, results: dict[str, Any]) -> None:
    for method, result in results.items():
        lines, figures = result["lines"], [f"{result['seconds']:.1f} s"]
        for table, key in [
            ("settings", "model_runs"),
            ("faithfulness", "comprehensiveness"),
            ("faithfulness", "sufficiency"),
        ]:
            if key in lines[0].get(table, {}):
                figures.append(f"{key} {fmean(line[table][key] for line in lines):.3f}")
        print(f"{name}, {method}: {', '.join(figures)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("checkout", "out", "study"):
        parser.add_argument(name, type=lambda path: Path(path).resolve())
    parser.add_argument("--items", type=int, default=10)
    parser.add_argument("--rows", type=int, default=1000, help="how many rows to train on")
    options = parser.parse_args()
    study = tomllib.loads(options.study.read_text())
    for table, rows in {"train": options.rows, "items": 100}.items():
        study[table] |= {"file": str(options.study.parent / study[table]["file"]), "rows": rows}
    items = random.Random(0).sample(load_study(options.study).items, options.items)
    inputs = [item.texts for item in items]
    print(f"{len(inputs)} items of {fmean(len(' '.join(t).split()) for t in inputs):.0f} words")

    as_released = {name: table for name, table in study.items() if name != "explain"}
    describe("Release", old := measure(options.checkout, as_released, inputs, options.out / "old"))
    describe("This one", new := measure(ROOT, study, inputs, options.out / "new"))
    for title, methods in {"LIME": ["lime"], "All explanations": METHODS}.items():
        before, after = (sum(each[name]["seconds"] for name in methods) for each in (old, new))
        print(f"{title}: {before / after:.2f} times faster")


if __name__ == "__main__":
    main()
