"""`secondguess`, with a LIME that a test can hold in the middle of a job, or make fail.

Both are asked for with files in the folder FAULTS. A worker takes a file `hold-WHERE-N`, renames it
to `held-PID` and waits until that is gone. It fails on the text in the file `poison`.
"""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

from django.db.models import QuerySet

from manage import main
from ml.explain.lime import Lime

FAULTS, run, bulk_create = Path(os.environ["FAULTS"]), Lime.run, QuerySet.bulk_create


def wait_if_held(where):
    held = FAULTS / f"held-{os.getpid()}"
    for hold in FAULTS.glob(f"hold-{where}-*"):
        with suppress(FileNotFoundError):
            hold.rename(held)
            break
    while held.exists():
        time.sleep(0.05)


def faulty_run(self, model, inputs, targets, progress):
    if (FAULTS / "poison").exists() and ((FAULTS / "poison").read_text(),) in inputs:
        raise RuntimeError("poisoned")
    wait_if_held("working")
    return run(self, model, inputs, targets, progress)


def faulty_bulk_create(self, *arguments, **options):
    stored = bulk_create(self, *arguments, **options)
    if self.model.__name__ == "Explanation":
        wait_if_held("committing")
    return stored


Lime.run, QuerySet.bulk_create = faulty_run, faulty_bulk_create
main()
