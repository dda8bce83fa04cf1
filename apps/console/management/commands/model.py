from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from apps.console import base
from apps.console.stages import stage
from ml.data.examples import accuracy
from ml.models.saving import check_destination, save_model
from ml.study.loading import about, load_study


class Command(base.Command):
    help = "Train a study file's model, without a database."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        training = actions.add_parser("train", help="train, save, and evaluate on all of [items]")
        training.add_argument("file", type=Path, metavar="STUDY.toml")
        training.add_argument("--out", type=Path, required=True, metavar="DIR")
        base.add_json(training)

    def handle(self, *args: Any, file: Path, out: Path, json: bool, **options: Any) -> None:
        study = load_study(file)
        check_destination(out)
        kind = study.model
        with about(file), stage("Training the model") as progress:
            model = kind.build(study.labels, study.train, study.file.seed, progress)
            save_model(model, kind, out)
        self.say_notes(study.notes)
        with stage("Evaluating") as progress:
            outputs = model.predict([item.texts for item in study.items], progress).argmax(1)
            figures = {"accuracy": accuracy(outputs.tolist(), study.items)}
            figures |= kind.diagnose(model, study.train, study.items)
        if json:
            self.emit(figures | {"rows": len(study.items)})
        else:
            self.stdout.write("\n".join(f"{name}: {value:.3f}" for name, value in figures.items()))
