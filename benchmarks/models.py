"""Train each study's model as a user would, and give its figures, time and memory.

    .venv/bin/python -m benchmarks.models OUT benchmarks/studies/*.toml

The models stay in OUT. The peer is plain transformers, reading the training texts once in batches
of 32: it is timed on a sample, in the same run.
"""

import json
import os
import random
import subprocess
import sys
import time
from pathlib import Path

import torch
import transformers

from ml.study.loading import LoadedStudy, load_study
from tests.support.installation import ROOT

_SAMPLE = 96
_BATCH = 32


def main(out: Path, paths: list[Path]) -> None:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    # Every model is trained first, while this process is small: a child's peak memory starts from
    # its parent's size.
    results = [_train(path, out / path.stem) for path in paths]
    for path, (figures, seconds, peak) in zip(paths, results, strict=True):
        study = load_study(path)
        line = f"{path}: {seconds:.0f} s, at most {peak:.2f} GiB"
        if study.model.model_dump()["backbone"] != "gru":
            line += f", {seconds / _plain_pass(study):.2f} times one plain pass"
        print(line, {name: round(v, 4) for name, v in figures.items() if isinstance(v, float)})


def _train(path: Path, out: Path) -> tuple[dict[str, object], float, float]:
    command = [sys.executable, ROOT / "manage.py", "model", "train", path, "--out", out, "--json"]
    started = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{path} did not train.")
    print(output.decode(), end="", file=sys.stderr)
    return json.loads(output), time.monotonic() - started, usage.ru_maxrss / 2**20


@torch.no_grad()
def _plain_pass(study: LoadedStudy) -> float:
    name = study.model.model_dump()["backbone"]
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModel.from_pretrained(name, dtype=torch.float32)
    encoder = model.get_encoder() if model.config.is_encoder_decoder else model
    sample = random.Random(0).choices([example.texts for example in study.train], k=_SAMPLE)
    started = time.monotonic()
    for start in range(0, _SAMPLE, _BATCH):
        columns = map(list, zip(*sample[start : start + _BATCH], strict=True))
        encoder(**tokenizer(*columns, padding=True, truncation=True, return_tensors="pt"))
    return (time.monotonic() - started) * len(study.train) / _SAMPLE


if __name__ == "__main__":
    main(Path(sys.argv[1]), [Path(argument) for argument in sys.argv[2:]])
