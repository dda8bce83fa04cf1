"""Our differences and p-values beside lme4's, on the answers of published studies.

python -m benchmarks.mixed_models FILE [FILE ...]

Each file is anything that `secondguess score` reads. The mixed models are those of the exported
analysis.R, so this needs R with lme4. Differences are in percentage points, and no p is corrected.
"""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from scipy.stats import norm, t

from ml.results.mixed_model import r_script

_MANAGE = Path(__file__).parents[1] / "manage.py"
_HEADER = [
    *("Metric", "Comparison", "Ours", "p", "df", "p as z", "Ours, pooled", "p"),
    *("lme4", "p", "Fit", "p, intercepts only"),
]

Rows = dict[tuple[str, ...], dict[str, Any]]


def by_pair(rows: list[dict[str, Any]]) -> Rows:
    return {(row["question"], row["metric"], row["a"], row["b"]): row for row in rows}


def our_comparisons(path: Path, *options: str | Path) -> Rows:
    command = [sys.executable, _MANAGE, "score", path, "--json", *options]
    printed = subprocess.run(command, check=True, capture_output=True).stdout
    return by_pair(json.loads(printed)["comparisons"])


def lme4_comparisons(folder: Path, *, random_slopes: bool) -> Rows:
    script = r_script()
    if not random_slopes:
        script = script.replace(b"random_slopes <- TRUE", b"random_slopes <- FALSE")
    (folder / "analysis.R").write_bytes(script)
    subprocess.run(["Rscript", folder / "analysis.R"], check=True, stdout=subprocess.DEVNULL)
    with (folder / "lme4_comparisons.csv").open(encoding="utf-8", newline="") as file:
        return by_pair(list(csv.DictReader(file)))


def difference_and_p(row: dict[str, Any]) -> list[str]:
    return [f"{100 * float(row['difference']):+.1f}", f"{float(row['p']):.4f}"]


def p_as_z(row: dict[str, Any]) -> float:
    """Return the p that our t statistic would have with infinite degrees of freedom, as lme4's."""
    return float(2 * norm.sf(t.isf(row["p"] / 2, row["df"])))


def fit_status(row: dict[str, Any]) -> str:
    if row["converged"] != "true":
        return "not converged"
    return "singular" if row["singular"] == "true" else "regular"


def print_table(path: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        ours = our_comparisons(path, "--out", name)
        slopes = lme4_comparisons(Path(name), random_slopes=True)
        intercepts = lme4_comparisons(Path(name), random_slopes=False)
    pooled = our_comparisons(path, "--weight", "answers")
    rows = [
        [
            *(row["metric"], f"{row['b']} − {row['a']}"),
            *difference_and_p(ours[pair]),
            *(f"{ours[pair]['df']:.1f}", f"{p_as_z(ours[pair]):.4f}"),
            *difference_and_p(pooled[pair]),
            *difference_and_p(row),
            fit_status(row),
            difference_and_p(intercepts[pair])[1],
        ]
        for pair, row in slopes.items()
        if row["p"]
    ]
    print(f"\n{path.name}\n")
    for cells in [_HEADER, ["---"] * len(_HEADER), *rows]:
        print(f"| {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE")
    for path in parser.parse_args().files:
        print_table(path)


if __name__ == "__main__":
    main()
