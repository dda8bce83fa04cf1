"""Time and memory of importing a file, compared with pandas only reading it.

python -m benchmarks.importing [--rows 100000,1000000] [--formats csv,jsonl,parquet,xlsx]
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

_WORDS = 20
_PEERS = {
    "csv": "read_csv(path)",
    "jsonl": "read_json(path, lines=True)",
    "parquet": "read_parquet(path)",
    "xlsx": "read_excel(path)",
}


def write(path: Path, rows: int) -> None:
    """Write a file of random sentences, no two alike."""
    import pandas

    rng = random.Random(0)
    words = ["".join(rng.choices("etaoinshrdlu", k=rng.randint(2, 8))) for _ in range(20_000)]
    texts = [" ".join(rng.choices(words, k=_WORDS)) + ", café." for _ in range(rows)]
    table = pandas.DataFrame({"text": texts, "label": rng.choices(["good", "bad"], k=rows)})
    if path.suffix == ".jsonl":
        table.to_json(path, orient="records", lines=True)
    else:
        writer = {".csv": table.to_csv, ".parquet": table.to_parquet, ".xlsx": table.to_excel}
        writer[path.suffix](path, index=False)


def take_in(path: Path, rows: int, *, storing: bool) -> None:
    """Import a file as an upload does, or with `storing` into the database as a build does."""
    import django

    django.setup()
    from django.core.files import File

    from apps.accounts.projects import project_create
    from apps.corpora.services import corpus_store
    from apps.corpora.uploads import upload_create
    from apps.jobs.running import job_run
    from ml.data.entries import read_entries
    from ml.data.examples import make_examples
    from ml.data.labels import Labels

    with path.open("rb") as file:
        upload = upload_create(project=project_create(name="P", owner=None), file=File(file))
    if storing:
        labels = Labels.found_in(["good", "bad"])
        examples = make_examples(read_entries(upload.file, label="label", notes=[]), labels)
        found = corpus_store(examples=examples, labels=labels).examples.count()
    else:
        job_run(upload.job.pk)
        upload.refresh_from_db()
        found = upload.summary["rows"]
    if found != rows:
        sys.exit(f"{found} rows were read.")


def measure(*arguments: str) -> tuple[float, float]:
    """Run Python in a new process, and return its seconds and peak megabytes."""
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen([sys.executable, *arguments]).pid, 0)
    if status:
        sys.exit(f"{arguments} failed.")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", default="100000,1000000")
    parser.add_argument("--formats", default=",".join(_PEERS))
    options = parser.parse_args()
    lead = "import gc; gc.set_threshold(100_000); from benchmarks.importing import *; "
    for rows in map(int, options.rows.split(",")):
        for name in options.formats.split(","):
            with tempfile.TemporaryDirectory() as folder:
                os.environ.update(SECONDGUESS_HOME=folder, DJANGO_SETTINGS_MODULE="config.settings")
                path = Path(folder) / f"made-up.{name}"
                given = f"Path({str(path)!r}), {rows}"
                measure("manage.py", "migrate", "--verbosity=0")
                measure("-c", f"{lead}write({given})")
                peer = measure("-c", f"import pandas; path = {str(path)!r}; pandas.{_PEERS[name]}")
                for storing in (False, True):
                    seconds, memory = measure("-c", f"{lead}take_in({given}, storing={storing})")
                    print(
                        f"{rows:,} rows of {name}, {'stored' if storing else 'uploaded'}: "
                        f"{seconds:.1f} s and {memory:.0f} MB, which is {seconds / peer[0]:.1f} "
                        f"and {memory / peer[1]:.1f} times the peer's",
                        flush=True,
                    )


if __name__ == "__main__":
    main()
