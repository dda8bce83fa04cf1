"""The action `study links`, which issues personal links or writes earlier ones again."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from apps.recruiting import personal_links
from apps.recruiting.models import LinkBatch
from apps.studies.models import Study
from ml.errors import InputError
from ml.folders import writing_to

from ..base import ACTOR, CommandResult, ConsoleCommand, origin
from ..options.numbers import int_between

_ALL_BATCHES = -1


def add_options(action: ArgumentParser) -> None:
    count, which = int_between(1, personal_links.MAX_LINKS), action.add_mutually_exclusive_group()
    which.add_argument(
        "--count", type=count, help="the number of new links; default: one for each seat"
    )
    which.add_argument(
        "--ids", nargs="+", metavar="ID", help="issue links for these participant ids"
    )
    which.add_argument(
        "--again",
        nargs="?",
        const=_ALL_BATCHES,
        type=int_between(1, 1_000_000),
        metavar="BATCH",
        help="write one earlier batch again, or all of them, without issuing new links",
    )
    which.add_argument(
        "--numbered",
        type=count,
        metavar="N",
        help="recover the links SLUG-001 to SLUG-N, which release 0.1.0 issued",
    )
    action.add_argument("--out", type=Path, required=True, metavar="FILE")


def run_action(command: ConsoleCommand, study: Study, options: dict[str, Any]) -> CommandResult:
    path, number, warnings = options["out"], options["again"], []
    if number == _ALL_BATCHES:
        number, ids = None, personal_links.ids_in(personal_links.batches_of(study))
        if not ids:
            raise InputError("No links are stored. For those of release 0.1.0, use --numbered.")
    elif number:
        ids = personal_links.batch_get(study, number).ids
    else:
        batch = _issue(study, options)
        number, ids = personal_links.batch_number(study, batch), batch.ids
        command.log(f"Stored {len(ids):,} link(s) as batch {number}.")
        command.log_warnings(warnings := personal_links.repeat_warnings(study, batch))
    try:
        with writing_to(path.parent):
            path.touch(mode=0o600)
            path.write_bytes(personal_links.links_csv(study, ids, origin()))
    except InputError as error:
        again = f"secondguess study links {study.slug} --out FILE --again {number or ''}".strip()
        raise InputError(f"{error} The links are stored. To write them, run: {again}") from None
    return str(path), {"files": [str(path)], "batch": number, "warnings": warnings}


def _issue(study: Study, options: dict[str, Any]) -> LinkBatch:
    if options["ids"]:
        ids = personal_links.parse_ids("\n".join(options["ids"]))
    elif options["numbered"]:
        ids = personal_links.numbered_ids(study, options["numbered"])
    else:
        return personal_links.links_issue(study, options["count"] or study.seats.count(), by=ACTOR)
    return personal_links.links_issue_for(study, ids, by=ACTOR)
