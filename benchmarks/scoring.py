"""Time and memory of `secondguess score`, beside reading the same file with the csv module.

python -m benchmarks.scoring [--answers 100000,1000000]
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from ml.conditions import CONDITIONS, QUESTIONS
from ml.data.responses import COLUMNS

ITEMS = 50
_PEER = "import csv, sys; rows = list(csv.DictReader(open(sys.argv[1], newline='')))"


def write_answers(path: Path, answers: int) -> None:
    """Write a file of simulated answers with the columns of responses.csv."""
    rng, names = np.random.default_rng(0), ["Negative", "Positive"]
    cells = [(question, condition) for question in QUESTIONS for condition in CONDITIONS]
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(COLUMNS)
        for person in range(answers // ITEMS):
            for position, item in enumerate(rng.permutation(ITEMS).tolist(), 1):
                labels = [item + (rng.random() < 0.25), item, item + (item < 5)]
                who = [f"a{person:012x}", item, *cells[person % len(cells)]]
                rest = [position, round(rng.lognormal(2, 0.5), 3), "false", "", "true", "", "true"]
                writer.writerow([*who, *(names[label % 2] for label in labels), *rest])


def measure(*arguments: str) -> tuple[float, float]:
    """Return the median seconds and the peak megabytes of three runs."""
    runs = []
    for _ in range(3):
        start = time.perf_counter()
        process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"{arguments} failed.")
        runs.append((time.perf_counter() - start, usage.ru_maxrss / 1024))
    return sorted(runs)[1][0], max(memory for _, memory in runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--answers", default="100000,1000000")
    manage = str(Path(__file__).resolve().parents[1] / "manage.py")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["SECONDGUESS_HOME"], path = folder, Path(folder) / "simulated.csv"
        for answers in map(int, parser.parse_args().answers.split(",")):
            write_answers(path, answers)
            seconds, memory = measure(manage, "score", str(path), "--json")
            peer_seconds, peer_memory = measure("-c", _PEER, str(path))
            print(
                f"{answers:,} answers: {seconds:.1f} s and {memory:.0f} MB, which is "
                f"{seconds / peer_seconds:.1f} and {memory / peer_memory:.1f} times the peer's"
            )


if __name__ == "__main__":
    main()
