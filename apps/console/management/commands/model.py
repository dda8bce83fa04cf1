from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from django.conf import settings

from apps.classifiers.reports import report_write
from apps.console import base
from apps.console.endpoint import add_estimate_option, announce, estimate_result
from apps.console.options.numbers import comma_separated, int_between, proportion
from apps.console.stages import stage
from apps.server.database import prepare_database
from ml.data.toy import Toy
from ml.errors import errors_about
from ml.folders import check_writable
from ml.models.protolm.sweep import EXPERIMENTS, plan_sweep
from ml.models.reports.overview import model_report
from ml.models.runs import (
    Run,
    mean_figures,
    read_runs,
    run_warnings,
    train_run,
    train_seeds,
    with_rival,
)
from ml.models.saving import check_destination
from ml.study.endpoint_calls import at_endpoint, evaluation_calls
from ml.study.loading import load_study

_SWEEP_SEEDS = 3
_SEED_LIMIT = 2**32


class Command(base.ConsoleCommand):
    help = "Train a study file's model and analyse it, without building a study."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        training = actions.add_parser("train", help="train, save, and evaluate on all of [items]")
        report = actions.add_parser(
            "report",
            help="write a trained model's report, as a web page with CSV tables and figures",
        )
        sweep = actions.add_parser("sweep", help="vary Proto-lm's lambda0, N and K over seeds")
        toy = actions.add_parser(
            "toy", help="write a synthetic data set with a known causal feature and a spurious one"
        )

        for action, default in [
            (training, "the study file's seed"),
            (sweep, "the study file's seed and the next two"),
        ]:
            action.add_argument("file", type=Path, metavar="STUDY.toml")
            action.add_argument(
                "--seeds",
                type=comma_separated(int_between(0, _SEED_LIMIT - 1)),
                metavar="S,S,…",
                help=f"the seeds to train with, such as 0,1,2 (default: {default})",
            )
        for action in (training, sweep, toy):
            action.add_argument("--out", type=Path, required=True, metavar="DIR")
        add_estimate_option(training)
        report.add_argument(
            "folder", type=Path, metavar="DIR", help="a folder that `model train` wrote"
        )
        report.add_argument(
            "--out", type=Path, metavar="OUT", help="the folder to write to; default: DIR/report"
        )
        report.add_argument(
            "--no-rival",
            action="store_true",
            help="for MRD: do not train the maximum mutual information (MMI) baseline",
        )
        for experiment in EXPERIMENTS:
            sweep.add_argument(
                f"--{experiment}",
                type=comma_separated(
                    proportion if experiment == "lambda0" else int_between(1, 10**6)
                ),
                nargs="?",
                const=[],
                metavar="V,V,…",
                help="run this experiment, with these values or its own (default: run all three)",
            )
        toy.add_argument("--rows", type=int_between(20, 10**6), default=3000, help="default: 3000")
        toy.add_argument("--agreement", type=proportion, default=Toy.agreement, help="default: 0.9")
        toy.add_argument("--seed", type=int_between(0, _SEED_LIMIT - 1), default=0)
        for action in (training, report, sweep, toy):
            base.add_json_option(action)

    def handle(self, *args: Any, action: str, json: bool, **options: Any) -> None:
        result, lines = getattr(self, f"_{action}")(**options)
        self.print_result("\n".join(lines), result, as_json=json)

    def _train(
        self, file: Path, out: Path, seeds: list[int] | None, **options: Any
    ) -> tuple[Any, list[str]]:
        study = load_study(file, settings.LIBRARY)
        if at_endpoint(study):
            # The database keeps the replies that were paid for, and counts the calls.
            prepare_database()
        task, calls = study.task(), evaluation_calls(study, seeds or ())
        if options["estimate"]:
            message, data = estimate_result(calls)
            return data, [message]
        check_destination(out, several=bool(seeds))
        announce(self, calls)
        with errors_about(file):
            runs = train_seeds(task, seeds, out, stage) if seeds else [train_run(task, out, stage)]
        self.log_notes(study.notes)
        if (out / "report").exists():
            self.log_notes(
                [f"{out / 'report'} is older than this model. Run `model report` again."]
            )
        self.log_warnings(run_warnings(runs))
        lines = [
            f"{name}: {mean:.3f}" + (f" ({_values_by_seed(runs, name)})" if len(runs) > 1 else "")
            for name, mean in mean_figures(runs).items()
        ]
        return _summary(runs, by_seed=bool(seeds)), lines

    def _report(
        self, folder: Path, out: Path | None, no_rival: bool, **options: Any
    ) -> tuple[Any, list[str]]:
        runs = read_runs(folder)
        check_writable(out := out or folder / "report")
        if not no_rival:
            with errors_about(folder):
                runs = [with_rival(run, stage) for run in runs]
        files = [str(path) for path in report_write(model_report(runs), out)]
        self.log_warnings(run_warnings(runs))
        return _summary(runs, by_seed=len(runs) > 1) | {"files": files}, files

    def _sweep(
        self, file: Path, out: Path, seeds: list[int] | None, **options: Any
    ) -> tuple[Any, list[str]]:
        study = load_study(file, settings.LIBRARY)
        check_writable(out)
        task = study.task()
        requested = {name: options[name] for name in EXPERIMENTS if options[name] is not None}
        seeds = seeds or [(task.seed + step) % _SEED_LIMIT for step in range(_SWEEP_SEEDS)]
        with errors_about(file):
            variants = plan_sweep(task, requested or dict.fromkeys(EXPERIMENTS))
            # These import torch and matplotlib, so they are imported only once the input is
            # checked.
            from ml.models.protolm.sweep_report import summarised, sweep_report
            from ml.models.protolm.sweeping import run_sweep

            results = run_sweep(task, variants, seeds, out, stage)
        files = [str(path) for path in report_write(sweep_report(task, results), out)]
        self.log_notes(study.notes)
        return {"results": summarised(results), "files": files}, files

    def _toy(
        self, out: Path, rows: int, agreement: float, seed: int, **options: Any
    ) -> tuple[Any, list[str]]:
        study = str(Toy(agreement=agreement).write(out, rows, seed))
        return {"study": study}, [study]


def _summary(runs: Sequence[Run], *, by_seed: bool) -> dict[str, Any]:
    seeds = [{"seed": run.task.seed} | run.evaluation.figures for run in runs]
    rest = {"rows": len(runs[0].task.items), "warnings": run_warnings(runs)}
    return {**mean_figures(runs), **rest, **({"seeds": seeds} if by_seed else {})}


def _values_by_seed(runs: Sequence[Run], name: str) -> str:
    return ", ".join(f"seed {run.task.seed}: {run.evaluation.figures[name]:.3f}" for run in runs)
